"""A task's proof: one shell command that fails until the task is done."""

from runtime.base import shell


def cannot_fail(command: str) -> bool:
    """Whether it judges nothing, or hides the verdict of all that does."""
    return bool(command.strip()) and not shell.can_fail(command)


def is_kept(old: str, new: str) -> bool:
    """A proof may gain a further command, and nothing else."""
    if not old or new == old:
        return True
    if not new.startswith(f"{old} && "):
        return False
    script = shell.parse(new)
    kept = [each for each in script.pipelines if each.stages[0].start < len(old)]
    added = script.pipelines[len(kept) :]
    joints = [each.then for each in (*kept[-1:], *added)]
    return script.is_exact and joints == ["&&"] * len(added) + [";"]
