"""A task's proof: one shell command that fails until the task is done."""

from runtime.base import shell
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import summary


def cannot_fail(command: str) -> bool:
    """Whether it judges nothing, or hides the verdict of all that does."""
    return bool(command.strip()) and not shell.can_fail(command)


def fault(result: CheckResult) -> str | None:
    """A runner that found no test to run has proved nothing, whatever its exit code."""
    if result.passed and (result.cases is None or result.having("passed")):
        return None
    return f"its proof `{result.command}` {'ran no test' if result.passed else f'failed ({summary(result)})'}"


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
