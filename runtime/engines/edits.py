"""A change to one file, in the same form whichever engine makes it."""

import difflib
import re
from collections.abc import Sequence
from typing import NamedTuple


class Edit(NamedTuple):
    path: str
    diff: str = ""  # lines that begin with a space, +, - or @@
    content: str | None = None  # all that the file will hold, where the engine writes it whole

    @classmethod
    def replacing(cls, path: str, *pairs: tuple[str, str]) -> "Edit":
        """Each pair is an old text and the new one."""
        return cls(path, "\n@@\n".join(diff(old, new) for old, new in pairs))

    @classmethod
    def writing(cls, path: str, content: str) -> "Edit":
        return cls(path, diff("", content), content)


def joined(edits: Sequence[Edit]) -> str:
    """As one diff. Of several, each is headed by its path."""
    return "\n".join(f"@@ {edit.path}\n" * (len(edits) > 1) + edit.diff for edit in edits)


def diff(old: str, new: str, context: int | None = None) -> str:
    """With no `context`, every line is shown, and no line numbers."""
    before, after = (re.split("\r?\n", words.removesuffix("\n")) if words else [] for words in (old, new))
    lines = list(difflib.unified_diff(before, after, n=context or len(before), lineterm=""))
    return "\n".join(lines[2 if context else 3 :])
