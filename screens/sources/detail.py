"""All that is known of the run that is open."""

import asyncio
import os
from pathlib import Path

from runtime.base.secrets import Masker
from runtime.project import Project
from runtime.trace import queries, spending
from runtime.trace.feed import Feed
from runtime.trace.rounds import Ledger
from runtime.trace.rows import EventRow, GateRow, ReportRow, RunRow
from runtime.trace.spent import Spent
from screens.sources.progress import ProgressSource
from screens.sources.pulse import Change
from widgets.run_lines import event_line
from widgets.spans import Line
from widgets.values import Check, Detail

SWITCHES = ("engine_error", "engine_fallback", "engine_relay", "engine_continuation", "wait_start")
LOG_TAIL_BYTES = 64_000
_CUT = Line("… earlier events are in the events.jsonl of this run's folder", "quiet")


class DetailSource(ProgressSource):
    backlog = 5000

    def __init__(self, project: Project, run_id: str) -> None:
        super().__init__(run_id)
        self._project = project
        self._detail: Detail | None = None
        self._spend: dict[str, Spent] = {}
        self._gates: list[GateRow] = []
        self._reports: list[ReportRow] = []
        self._unread_checks: list[EventRow] = []
        self._checks: list[Check] = []
        self._events: list[Line] = []
        self._switches: list[Line] = []
        self._hand_edits = 0
        self._rounds: list[EventRow] = []

    async def read(self, feed: Feed, change: Change) -> Detail | None:
        run = change.live.get(self.run_id)
        if self._detail and not change.touches(self.run_id) and run in (None, self._detail.progress.run):
            return self._detail
        found = [run] if run else await feed.read(queries.runs_by_id([self.run_id]))
        if not found:
            return None
        progress = await self.progress(feed, found[0], change.history)
        while self._unread_checks:
            self._checks = [*self._checks, await self._as_check(self._unread_checks.pop(0))]
        if len(self._events) > 2 * self.backlog:
            self._events = [_CUT, *self._events[-self.backlog :]]
        self._detail = Detail(
            progress,
            self._spend,
            self._gates,
            self._checks,
            self._events[:],
            self._switches,
            self._reports,
            self._hand_edits,
            Ledger.of(self._rounds),
        )
        return self._detail

    async def skipped(self, feed: Feed, until: int) -> None:
        if until:
            self._events.append(_CUT)
            for event in await feed.read(queries.notable_events(self.run_id, (*SWITCHES, "round"), until)):
                self._note(event, event_line(event))

    async def read_tables(self, feed: Feed, run: RunRow) -> None:
        await super().read_tables(feed, run)
        self._spend = await feed.read(spending.phase_spend(self.run_id))
        self._gates = await feed.read(queries.gates(self.run_id))
        self._reports = await feed.read(queries.reports(self.run_id))

    def take(self, event: EventRow, line: Line | None) -> None:
        super().take(event, line)
        self._hand_edits += event["name"] == "hand_edit"
        self._note(event, line)
        if line:
            self._events.append(line)

    def _note(self, event: EventRow, line: Line | None) -> None:
        if event["type"] == "tool_call" and (event["name"] or "").startswith("quality:"):
            self._unread_checks.append(event)
        elif event["type"] == "round":
            self._rounds.append(event)
        elif event["type"] in SWITCHES and line:
            self._switches = [*self._switches, line]

    async def _as_check(self, event: EventRow) -> Check:
        result = event["payload"]
        output = result.get("output_tail")
        if output is None and result.get("output_artifact"):
            output = await asyncio.to_thread(read_log, self._project, str(result["output_artifact"]))
        return Check(event["phase_id"], event["name"], result, str(output or ""))


def read_log(project: Project, name: str, most: int = LOG_TAIL_BYTES) -> str:
    """The end of a run's file. A trace can come with a cloned project, so it may not name just any file."""
    try:
        path = Path(os.path.realpath(project.root / name))
        if not path.is_relative_to(project.data.resolve()):
            return f"(not shown: {name} is outside the project's data folder)"
        if not path.is_file():
            return f"({name} is gone)"
        with path.open("rb") as file:
            skipped = file.seek(max(path.stat().st_size - most, 0))
            tail = Masker(project.root).text(file.read(most).decode(errors="replace"))  # impactus did not
    except (OSError, ValueError) as error:
        return f"({name} cannot be read: {error})"
    return f"[… the start is in {name} …]\n{tail}" if skipped else tail
