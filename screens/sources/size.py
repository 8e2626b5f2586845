"""How much the open run has changed, by git's count."""

import asyncio
from contextlib import suppress

from textual.reactive import var

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.trace.feed import Feed
from screens.part import Part
from screens.sources.pulse import Change

REST_SECONDS = 0.3  # a cursor that only passes over a run starts no git


class ChangeSize(Part):
    found: var[tuple[str, str]] = var(("", ""))  # the run, and its files and lines in words

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._asked: object = None
        self._counting: asyncio.Task[None] | None = None

    def ask(self, run_id: str, version: object) -> None:
        """`version` differs whenever the run's files may."""
        if (run_id, version) != self._asked:
            self._asked = run_id, version
            if self._counting:
                self._counting.cancel()
            self._counting = asyncio.create_task(self._count(run_id))

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        """It counts in the background, so that nothing else waits for git."""

    async def close(self) -> None:
        if self._counting:
            self._counting.cancel()

    async def _count(self, run_id: str) -> None:
        await asyncio.sleep(REST_SECONDS)
        if (self.project.sessions / run_id / "run.json").exists():
            with suppress(ImpError, OSError):  # the view of its changes tells why
                self.found = run_id, await asyncio.to_thread(_size, self.project, run_id)


def _size(project: Project, run_id: str) -> str:
    from runtime.git.repo import Repo  # slow to load
    from runtime.run.state import RunState

    if not ((state := RunState.load(project.sessions / run_id)) and state.work.start):
        return ""
    counted = Repo(project).trees.git(
        "diff-tree", "-r", "-M", "--numstat", state.work.start.tree, state.work.tree
    )
    rows = [line.split("\t") for line in counted.split("\n") if line]
    added, deleted = (sum(int(row[side]) for row in rows if row[side].isdecimal()) for side in (0, 1))
    return f"{text.count(len(rows), 'file')} +{added} −{deleted}" if rows else ""
