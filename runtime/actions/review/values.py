"""What a review shows. It is quick to load, so that widgets can use it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from runtime.git.hunks import Hunk
from runtime.trace.describe import Tone
from runtime.trace.rows import PhaseRow, RunRow

NOTE_MARKS: dict[str, tuple[str, Tone]] = {
    "fault": ("✗", "bad"),
    "concern": ("!", "warn"),
    "comment": ("»", "phase"),
    "sent": ("»", "quiet"),
    "praise": ("✓", "good"),
    "unproven": ("○", "warn"),
}
EVIDENCE_MARKS: dict[str, tuple[str, Tone]] = {
    "proven": ("✓", "good"),
    "unproven": NOTE_MARKS["unproven"],
    "untried": ("·", "quiet"),
}
_QUOTED = 80  # characters of a line
_COMMENT = re.compile(r"([^\n]+?):(\d+)(?:-(\d+))?( \(removed\))? `([^\n]*?)`: (.*)", re.DOTALL)


class Place(NamedTuple):
    path: str = ""  # empty for the work as a whole
    line: int = 0  # 0 for the file as a whole
    last: int = 0  # of a range
    is_removed: bool = False  # so the numbers are those of the old file
    quote: str = ""  # of the first line, whose number may change

    def __str__(self) -> str:
        lines = f":{self.line}" * bool(self.line) + f"-{self.last}" * (self.last > self.line)
        return f"{self.path}{lines}{' (removed)' * self.is_removed}"

    def comment(self, words: str) -> str:
        """As the agent gets it."""
        quote = f" `{self.quote}`" if self.line else ""
        return f"{self}{quote}: {words}" if self.path else words


class Note(NamedTuple):
    """A remark on the work: the user's, the reviewer's or a check's."""

    kind: Literal["comment", "sent", "fault", "concern", "praise", "unproven"]
    author: str
    text: str
    place: Place = Place()
    stored: str = ""  # a comment as the verdict has it


def quote(line: str) -> str:
    return line.expandtabs(4).strip()[:_QUOTED]


def read_comment(stored: str, paths: Sequence[str]) -> tuple[Place, str]:
    """The reverse of `Place.comment`."""
    if (found := _COMMENT.fullmatch(stored)) and found[1] in paths:
        return Place(found[1], int(found[2]), int(found[3] or 0), bool(found[4]), found[5]), found[6]
    path = next((path for path in paths if stored.startswith(f"{path}: ")), "")
    return Place(path), stored.removeprefix(f"{path}: ") if path else stored


@dataclass(frozen=True)
class File:
    path: str  # from the repository's top, as the patch has it
    status: Literal["added", "deleted", "renamed", "changed"]
    added: int | None  # lines; None for a binary file
    deleted: int | None
    old_path: str
    version: str  # differs whenever its change does
    is_seen: bool = False
    is_dropped: bool = False
    dropped_hunks: Sequence[Hunk] = ()
    evidence: Mapping[int, str] = field(default_factory=dict)  # by line: proven, unproven or untried


@dataclass(frozen=True, kw_only=True)
class Diff:
    trees: tuple[str, str] | None  # before and after
    files: list[File]
    notes: list[Note] = field(default_factory=list)
    committed: str | None = None  # the tree of the commit that the work began on


@dataclass(frozen=True, kw_only=True)
class Review(Diff):
    run: RunRow
    message: str = ""
    target: str = ""  # the branch that it would land on
    phases: list[PhaseRow] = field(default_factory=list)  # those that changed a file
    is_held: bool = False  # it waits only because the user asked for that
    is_verified: bool = True  # false while a drop, or its undoing, has yet to be tried
    lands_other_work: bool = False  # what waits on its branch is not what is shown
