"""A task's proof: one shell command that fails until the task is done."""

import re

_IDLE = r"(?:(?:/usr)?(?:/bin/)?(?:true|echo|printf|sleep|pwd|date)\b[^|;&]*|:|exit 0|cd [^|;&]*)"
# Only commands that judge nothing, or one of them last, where it hides the verdict.
_CANNOT_FAIL = re.compile(rf"{_IDLE}(?:\s*&&\s*{_IDLE})*|.*(?:\|\||(?<!\\);)\s*{_IDLE}|.*(?<![&>])&|#.*")


def cannot_fail(command: str) -> bool:
    unquoted = re.sub(r"""'[^']*'|"(?:\\.|[^"\\])*\"""", "x", command)
    return _CANNOT_FAIL.fullmatch(unquoted.strip(" ();")) is not None


def is_kept(old: str, new: str) -> bool:
    """A proof may gain a further command, and nothing else."""
    return (
        not old or new == old or (new.startswith(f"{old} && ") and not re.search(r"\|\||;", new[len(old) :]))
    )
