"""The audits as a part of the store. A scan takes seconds, so they run beside the polling."""

import asyncio
import threading
from collections.abc import Callable

from textual.reactive import var

from runtime.audits.evolve import window_report
from runtime.audits.facts import Facts
from runtime.audits.findings import Report
from runtime.audits.health import health_report
from runtime.audits.launch.report import launch_report
from runtime.audits.scan_report import scan_report
from runtime.audits.wiki import wiki_report
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.trace.feed import Feed
from screens.part import Part
from screens.sources.pulse import Change

AUDITS: dict[str, Callable[[Facts], Report]] = {
    "health": health_report,
    "launch": launch_report,
    "scan": scan_report,
    "wiki": wiki_report,
    "evolve": lambda facts: window_report(facts, "7d"),
}

_PATIENCE = 0.1  # seconds that a poll waits for them

Reports = dict[str, Report | str]  # or why there is none


class Audits(Part):
    """They run again when the tab is opened, when a run begins or ends, and on request."""

    reports: var[Reports] = var(dict)
    is_busy = var(True)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.hurry: Callable[[], None] = lambda: None
        self._is_due = True
        self._worker: threading.Thread | None = None
        self._found: Reports = {}
        self._waits = 0

    @property
    def wanted(self) -> object:
        return self._waits

    def again(self) -> None:
        self._is_due = self.is_busy = True
        self.hurry()

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        self._is_due |= bool(trace and trace[1].history)
        if self._is_due and not self._worker:
            # A daemon, so that quitting never waits for a scan. It only reads.
            self._is_due, self._worker = False, threading.Thread(target=self._audit, daemon=True)
            self._worker.start()
        if self._worker:
            await asyncio.to_thread(self._worker.join, _PATIENCE)
            if not self._worker.is_alive():
                self._worker, self.reports = None, self._found
            self.is_busy = bool(self._worker or self._is_due)
            self._waits += 1
            self.hurry()

    def _audit(self) -> None:
        facts = Facts(self.project)
        self._found = {name: _attempt(audit, facts) for name, audit in AUDITS.items()}


def _attempt(audit: Callable[[Facts], Report], facts: Facts) -> Report | str:
    try:
        return audit(facts)
    except Exception as error:  # nothing above this thread would catch it
        return str(error) if isinstance(error, ImpError | OSError) else f"imp itself failed: {error!r}."
