"""Path patterns as the roster writes them: anchored at the project's root, with brackets taken literally."""

import re
from collections.abc import Iterable, Set

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Globs:
    """`dir/`, `*.md` (in the root only) and `**/*.md`. A pattern that names a folder covers all in it."""

    def __init__(self, patterns: Iterable[str]) -> None:
        choices = "|".join(_translate(pattern) for pattern in patterns) or "(?!)"
        self._regex = re.compile(f"(?:{choices})(?:/.*)?", re.DOTALL)

    def __contains__(self, path: str) -> bool:
        return self._regex.fullmatch(path) is not None


def is_within(path: str, paths: Set[str]) -> bool:
    """Whether `paths` holds this path or one of its folders."""
    while path and path not in paths:
        path = path.rpartition("/")[0]
    return bool(path)


def _translate(pattern: str) -> str:
    pattern = pattern.strip().removeprefix("./").strip("/")
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", "**" if pattern in ("", ".") else pattern)
    regex = "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
    # In a monorepo, a path outside the project starts with "../", and only such a pattern reaches it.
    return regex if pattern.startswith("../") else rf"(?!\.\./){regex}"
