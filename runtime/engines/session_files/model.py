"""The one model that every engine's transcript is read into."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from runtime.engines.events import EngineName, Usage

Program = EngineName  # one that has a history
# A summary stands for a compacted or abandoned part. Output is a line that a program printed.
# In a run, a phase heads an agent's turn, and a verdict is imp's own word, with its tone for a title.
Kind = Literal[
    "user", "assistant", "thinking", "tool", "summary", "notice", "error", "output", "phase", "verdict"
]
Pause = Callable[[], bool]  # asked between steps of long work, which then stops and can be taken up again


class Entry(NamedTuple):
    kind: Kind
    text: str = ""  # of a tool: its arguments
    title: str = ""  # a tool's name, or what a summary or a prompt is for
    target: str = ""  # a tool's command or path
    call: str = ""  # joins a tool call and its result
    result: str | None = None  # None until the tool has answered
    failed: bool = False
    at: float = 0  # epoch seconds, if known
    fork: str = ""  # such as "branch 2 of 3", if the conversation splits just before it
    diff: str = ""  # of a tool that edits
    output: str | None = None  # so far, of a tool that is known to be running

    def has(self, words: str) -> bool:
        words = words.lower()
        parts = self.title, self.target, self.text, self.diff, self.output or "", self.result or ""
        return any(words in part.lower() for part in parts)


class Session(NamedTuple):
    path: Path  # the file, or a run's folder
    origin: Program  # or "run"
    id: str
    title: str  # the first message, masked
    cwd: str
    modified: float
    size: int
    helpers: tuple[Path, ...] = ()  # subagents' files that lie among the sessions


class Lane(NamedTuple):
    """One agent's part of a transcript."""

    key: str
    name: str
    usage: Usage = Usage()
    began: float = 0
    ended: float = 0
    model: str = ""
    context: int = 0
    window: int = 0


class Branch(NamedTuple):
    number: int
    title: str  # the user's last message on it
    length: int


@dataclass(frozen=True, eq=False)
class Page:
    """What a viewer draws from: a transcript's length, and its entries in and near sight."""

    subject: object = None  # when it changes, the viewer starts afresh
    length: int = 0
    entries: Mapping[int, Entry] = field(default_factory=dict)  # by position
    search: str = ""
    hits: Sequence[int] = ()  # the positions that have the search, in order
    is_complete: bool = True  # False while there is more to read or to search

    @classmethod
    def of(cls, subject: object, entries: Sequence[Entry], search: str = "") -> "Page":
        """For a conversation that is all in memory."""
        hits = [position for position, entry in enumerate(entries) if search and entry.has(search)]
        return cls(subject, len(entries), dict(enumerate(entries)), search, hits)
