"""A branch at full size, with what `imp check` has found on its lines."""

import asyncio
from importlib import import_module

from runtime.actions.check.values import Report
from runtime.base import text
from runtime.base.errors import ImpError
from screens.review import words
from screens.review.reader import LAST_KEYS, READING_KEYS, DiffScreen
from screens.review.source import Sought
from screens.store import Store
from widgets.spans import Line


class CheckScreen(DiffScreen):
    """Closing it stops the check."""

    BINDINGS = [*READING_KEYS, *LAST_KEYS]

    def __init__(self, store: Store, report: Report | None = None) -> None:
        super().__init__(store, None)
        self._report, self._progress, self._failure = report, "", ""
        self._files.counts_seen = False

    def on_mount(self) -> None:
        self.run_worker(self._check())

    async def _check(self) -> None:
        def say(line: str) -> None:
            self._progress = line
            self._draw()

        try:
            action = await asyncio.to_thread(import_module, "runtime.actions.check.reading")  # slow to load
            self._report = self._report or await action.check_apart(self._project, say)
            diff = await asyncio.to_thread(action.as_diff, self._project, self._report)
        except (ImpError, OSError) as error:
            self._failure = str(error)
        else:
            self._part.open(Sought("", checked=diff))
            self._store.hurry()
        self._draw()

    def _header(self, width: int) -> list[Line]:
        if self._report:
            return words.check_header(self._report, self._diff, width)
        title = Line("✗ No result", "bad") if self._failure else Line("● Checking your branch", "strong")
        return [title, Line(lead=[(text.headline(self._progress, width) * (not self._failure), "quiet")])]

    def _empty(self) -> str:
        if self._failure:
            return f"✗ {self._failure}"
        if self._report:
            return "Reading…" if self._report.files else self._report.verdict[1]
        return "The diff opens once the gates have run."
