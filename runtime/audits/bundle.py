"""The evidence of `imp evolve`: what happened in some runs, masked and of bounded size."""

import re
from collections.abc import Sequence
from typing import Any

from runtime.audits.facts import Facts
from runtime.base import clock
from runtime.chat.transcripts.shown import clean
from runtime.chat.transcripts.telemetry import Telemetry
from runtime.trace import insights, queries
from runtime.trace.insights import Played
from runtime.trace.reader import read
from runtime.trace.rows import EventRow, RunRow, ending
from runtime.trace.spent import Spent
from runtime.trace.words import of_run

MOST_RUNS = 50
MOST_COMMANDS = 50
_EVENTS = ("engine_error", "engine_relay", "engine_fallback", "log", "landed")


class Collector:
    """One run is given in more detail than each of many."""

    def __init__(self, facts: Facts, runs: Sequence[Played]) -> None:
        self._facts, self._runs, self._db = facts, runs, facts.project.db
        self.longest, self.most = (2000, 60) if len(runs) == 1 else (240, 6)
        self.gaps: list[str] = []

    def runs(self) -> list[dict[str, Any]]:
        ids = [each.id for each in self._runs]
        events = read(self._db, queries.events_of_type(ids, *_EVENTS))
        tools = read(self._db, insights.failed_tools(ids))
        return [
            self._run(
                each,
                run,
                [event for event in events if event["fda_id"] == each.id],
                [row for row in tools if row["fda_id"] == each.id],
            )
            for each, run in zip(self._runs, self._facts.runs(ids), strict=True)
        ]

    def bounded(self, run: dict[str, Any]) -> dict[str, Any]:
        """With its lists cut short, once they have been counted."""
        long = {name: rows for name, rows in run.items() if isinstance(rows, list) and len(rows) > self.most}
        cut = {name: rows[: self.most] for name, rows in long.items()}
        return {**run, **cut, "left_out": {name: len(rows) - self.most for name, rows in long.items()}}

    def commands(self, since: str) -> list[dict[str, Any]]:
        """What the user typed in Pi, which shows the steps that are repeated by hand."""
        typed, _ = Telemetry(self._facts.project, self._facts.mask).commands()
        if not typed:
            self.gaps.append("No command typed in Pi is on record.")
        recent = [command for command in typed if command.began >= clock.epoch(since)]
        if len(recent) > MOST_COMMANDS:
            self.gaps.append(f"Only the latest {MOST_COMMANDS} of {len(recent)} commands are given.")
        return [
            {
                "command": self._text(command.line),
                "started_at": clock.stamp(command.began),
                "state": command.state,
                "tokens": command.usage.tokens,
                "failed_steps": sum(step.failed for step in command.steps),
            }
            for command in recent[:MOST_COMMANDS]
        ]

    def _run(
        self, played: Played, run: RunRow, events: list[EventRow], tools: list[dict[str, Any]]
    ) -> dict[str, Any]:
        if not run["outcome"]:
            self.gaps.append(f"Run {run['fda_id']} is from before outcomes were recorded.")
        if run["total_tokens"] and not run["total_cost"]:
            self.gaps.append(f"The engine of run {run['fda_id']} reported no cost.")
        phases = read(self._db, queries.phases(run))
        lists = {
            "phases": [
                {"name": each["name"], "owner": each["owner"], "state": each["state"], "error": each["error"]}
                for each in phases
                if len(self._runs) == 1 or each["state"] != "success"
            ],
            "catches": [catch._asdict() for catch in read(self._db, insights.catches(run["fda_id"]))],
            "engine_errors": [
                {name: event["payload"].get(name) for name in ("kind", "coding_agent", "model", "message")}
                for event in events
                if event["type"] == "engine_error"
            ],
            "failed_tools": [{"call": row["name"], "times": row["times"]} for row in tools],
            "warnings": [
                {"topic": event["name"], "note": event["payload"].get("note")}
                for event in events
                if event["payload"].get("warning")
            ],
            "commits": [{"sha": sha} for sha in _commits(events)],
        }
        return {
            "id": run["fda_id"],
            "workflow": self._text(played.workflow),
            "request": self._text(run["request"]),
            "outcome": ending(run),
            "outcome_text": of_run(run),
            "reason": self._text(run["outcome_reason"]),
            "accepted": played.is_accepted,
            "first_try": played.is_first_try,
            "lead": played.lead and self._row(played.lead._asdict()),
            "started_at": run["started_at"],
            "seconds": run["ended_at"] and round(clock.elapsed(run["started_at"], run["ended_at"]), 1),
            **Spent.of(run)._asdict(),
            "repairs": played.repairs,
            "relayed": run["relayed"],
            **{name: [self._row(row) for row in rows] for name, rows in lists.items()},
        }

    def _row(self, row: dict[str, Any]) -> dict[str, Any]:
        return {name: value if isinstance(value, int) else self._text(value) for name, value in row.items()}

    def _text(self, value: object) -> str:
        return clean(str(value or ""), self._facts.mask, self.longest)


def _commits(events: list[EventRow]) -> list[str]:
    """impactus logs a commit, and may put a sentence in place of its hash."""
    shas = (str(event["payload"].get("sha")) for event in events)
    return list(dict.fromkeys(sha for sha in shas if re.fullmatch(r"[0-9a-f]{7,64}", sha)))
