"""The review that is open, kept up to date. What it calls is slow to load, so it loads off the UI thread."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from textual.reactive import var

from runtime.actions.review.values import Diff, File
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.trace.feed import Feed
from screens.part import Part
from screens.sources.pulse import Change
from screens.sources.run_files import LARGEST_PATCH
from widgets.patch import DiffLine, parse, shown_lines
from widgets.review.view import Shown

if TYPE_CHECKING:
    from runtime.base.secrets import Masker
    from runtime.git.repo import Repo

LIVE_SECONDS = 1  # between looks at the files of a run that is under way
FIRST_PART = 30_000  # characters of a long patch that are shown before the rest is read
_USERS_FILES = ("review.json", "run_verdict.json", "steering.jsonl", "run.json")  # no event tells of these


class Sought(NamedTuple):
    run_id: str
    phase: str | None = None
    wholes: frozenset[str] = frozenset()  # the files of which more than the patch is shown
    checked: Diff | None = None  # a branch, in place of a run


class ReviewPart(Part):
    shown: var[Shown | None] = var(None)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.sought: Sought | None = None
        self._reader = _Reader(project)
        self._version: object = None
        self._read_at = 0.0
        self._failure: Exception | None = None

    @property
    def wanted(self) -> object:
        return self.sought

    def open(self, sought: Sought | None) -> None:
        self.sought, self.shown, self.problem = sought, None, ""
        self._reader, self._version = _Reader(self.project), None

    def forget(self) -> None:
        self._version = None

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        if not (sought := self.sought):
            return
        files = (self.project.sessions / sought.run_id / name for name in _USERS_FILES)
        version, reader = (
            (sought, [file.exists() and file.stat().st_mtime_ns for file in files]),
            self._reader,
        )
        if trace and sought.run_id in trace[1].live:
            is_due = time.monotonic() - self._read_at >= LIVE_SECONDS
        else:
            is_due = bool(trace and trace[1].touches(sought.run_id))
        if is_due or version != self._version:
            self._version, self._failure, steps = version, None, reader.read(sought)
            try:
                while (shown := await asyncio.to_thread(next, steps, None)) and reader is self._reader:
                    self.shown = shown
            except (ImpError, OSError) as error:
                self._failure = error
            self._read_at = time.monotonic()
        if self._failure and reader is self._reader:
            raise self._failure


@dataclass
class _Reader:
    """Reads the patch again only when its trees have changed."""

    project: Project
    repo: "Repo | None" = None
    mask: "Masker | None" = None
    last: Shown | None = None
    wholes: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def read(self, sought: Sought) -> Iterator[Shown]:
        from runtime.actions import history
        from runtime.actions.review.reading import read_review
        from runtime.git.repo import Repo

        repo = self.repo = self.repo or Repo(self.project)
        review = sought.checked or read_review(repo, sought.run_id, sought.phase)
        if not review.trees:
            yield Shown(review, "", {}, {})
            return
        if self.last and self.mask and self.last.review.trees == review.trees:
            mask, patch, sections = self.mask, self.last.patch, self.last.sections
        else:
            mask, patch = history.masker(repo), repo.trees.patch(*review.trees)
            if len(patch) > LARGEST_PATCH:
                command = "git diff" if sought.checked else f"imp diff {sought.run_id}"
                raise ImpError(f"This diff is over 5 MB, the limit here. `{command}` prints it.")
            if len(patch) > 2 * FIRST_PART and not self.last:
                start = history.masked(patch[: patch.rfind("\n", 0, FIRST_PART) + 1], mask)
                yield Shown(review, "", _sections(start, review.files), {})
            leaks = history.leaks_between(repo, *review.trees, review.committed)
            patch = history.marked(history.masked(patch, mask), leaks)
            sections, self.mask = _sections(patch, review.files), mask
        noted = {note.place.path for note in review.notes if note.place.line}
        self.wholes = {
            (file.path, file.version): self.wholes.get((file.path, file.version))
            or shown_lines(history.masked_lines(repo, mask, review.trees[1], file.path))
            for file in review.files
            if file.path in sought.wholes or file.path in noted
        }
        self.last = Shown(review, patch, sections, {path: lines for (path, _), lines in self.wholes.items()})
        yield self.last


def _sections(patch: str, files: Sequence[File]) -> dict[str, list[DiffLine]]:
    """By their order, since a patch quotes odd names."""
    groups = groupby((line for line in parse(patch) if line.path), lambda line: line.path)
    return {
        file.path: list(lines) if path == file.path else [line._replace(path=file.path) for line in lines]
        for file, (path, lines) in zip(files, groups, strict=False)
    }
