"""What the trace can tell about many runs at once: who did the work, and what sent it back."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from runtime.trace import queries
from runtime.trace.queries import _NEWEST_FIRST, _SPEND, Query, Row
from runtime.trace.rows import RunRow, is_race

_IDS = "fda_id IN (SELECT value FROM json_each(?1))"
_REPAIR = re.compile(r"(?:^|\W)(?:fix|revise|prove|continue)(?:_|$)")

# The last result of each check in each phase.
_CHECKS = f"""SELECT e.fda_id, e.phase_id, substr(e.name, 9) AS name, p.name AS phase,
    max(e.rowid) AS position, p.status = 'fail' AS refused,
    json_extract(e.payload_json, '$.passed') AS passed, json_extract(e.payload_json, '$.summary') AS summary,
    json_extract(e.payload_json, '$.command') AS command
    FROM events e LEFT JOIN phases p USING (phase_id)
    WHERE e.{_IDS} AND e.type = 'tool_call' AND e.name GLOB 'quality:*' AND json_valid(e.payload_json)
    AND coalesce(json_extract(e.payload_json, '$.about'), '') = ''
    GROUP BY e.fda_id, e.phase_id, e.name ORDER BY position"""
# impactus stores a red test phase as a success, and logs the truth.
_LOGGED_RED = f"""SELECT phase_id FROM events WHERE {_IDS} AND type = 'log'
    AND json_valid(payload_json) AND json_type(payload_json, '$.passed') = 'false'"""
_GATES = f"""SELECT g.fda_id, g.phase_id, g.gate AS name, p.name AS phase, g.violations_json AS said
    FROM gate_results g LEFT JOIN phases p USING (phase_id) WHERE g.{_IDS} AND NOT g.passed ORDER BY g.id"""
_REVIEWS = f"""SELECT v.fda_id, v.phase_id, 'review' AS name, p.name AS phase,
    json_extract(v.payload_json, '$.blocking') AS said FROM envelopes v LEFT JOIN phases p USING (phase_id)
    WHERE v.{_IDS} AND v.valid AND json_valid(v.payload_json)
    AND json_type(v.payload_json, '$.approved') = 'false' ORDER BY v.rowid"""


class Catch(NamedTuple):
    """A gate, a check or the reviewer sent the work back."""

    by: str
    phase: str
    said: str


class Lead(NamedTuple):
    """The first builder to answer, or else the first agent."""

    agent: str
    engine: str
    model: str


@dataclass
class Played:
    run: RunRow
    lead: Lead | None = None  # None where no agent answered
    catches: list[Catch] = field(default_factory=list)
    repairs: int = 0
    has_passed_in_race: bool = False  # even if another entrant was taken
    checks: dict[str, bool] = field(default_factory=dict)  # how each last ended on the run's own work

    @property
    def is_accepted(self) -> bool:
        """Work that waits on a branch has passed everything too."""
        return (
            self.run["status"] == "success" or self.run["outcome"] == "not_landed" or self.has_passed_in_race
        )

    @property
    def is_first_try(self) -> bool:
        return self.is_accepted and not self.catches and not self.repairs


def played(limit: int, since: str = "") -> Query[list[Played]]:
    """The latest runs that have ended, newest first. `since` is a time as the trace writes it."""
    live = [run["fda_id"] for run in (yield from queries.live_runs())]
    rows = yield (
        f"SELECT fda_id FROM sessions s WHERE NOT {_IDS} AND started_at >= ?2 {_NEWEST_FIRST} LIMIT ?3",
        (json.dumps(live), since, limit),
    )
    runs = {run["fda_id"]: run for run in (yield from queries.runs_by_id([row["fda_id"] for row in rows]))}
    in_order = (runs[row["fda_id"]] for row in rows)
    return (yield from play([run for run in in_order if not is_race(run)]))  # its entrants did the work


def play(runs: Sequence[RunRow]) -> Query[list[Played]]:
    found = {run["fda_id"]: Played(run) for run in runs}
    ids = (json.dumps(list(found)),)
    for event in (
        yield from queries.events_of_type([run["fda_id"] for run in runs if run["race"]], "parked")
    ):
        found[event["fda_id"]].has_passed_in_race = True
    # A prompt that was answered comes before one whose engine died.
    spent = yield (
        f"""SELECT spend.fda_id, agent, engine, model FROM ({_SPEND}) spend
        JOIN events e ON e.rowid = position WHERE spend.{_IDS}
        ORDER BY agent != 'builder', e.type != 'agent_end', position""",
        ids,
    )
    for row in reversed(spent):
        found[row["fda_id"]].lead = Lead(row["agent"], row["engine"], row["model"])
    for row in (yield f"SELECT fda_id, name FROM phases WHERE {_IDS} AND kind = 'agent'", ids):
        found[row["fda_id"]].repairs += bool(_REPAIR.search(row["name"] or ""))
    refusals = yield _GATES, ids
    gated, red = {row["phase_id"] for row in refusals}, {row["phase_id"] for row in (yield _LOGGED_RED, ids)}
    for row in (yield _CHECKS, ids):
        if row["phase"] != "baseline":
            found[row["fda_id"]].checks[row["name"]] = bool(row["passed"])
            is_refused = row["refused"] or row["phase_id"] in red
            if is_refused and not row["passed"] and row["phase_id"] not in gated and row["name"] != "setup":
                refusals.append({**row, "said": f"{row['command']}: {row['summary'] or 'failed'}"})
    refusals += [row for row in (yield _REVIEWS, ids) if row["phase_id"] not in gated]
    for row in refusals:
        found[row["fda_id"]].catches.append(Catch(row["name"], row["phase"] or "", _said(row)))
    return list(found.values())


def failed_tools(run_ids: Sequence[str]) -> Query[list[Row]]:
    """`fda_id`, `name` and `times` of the agents' tool calls that failed, the most frequent first."""
    return (
        yield (
            f"""SELECT fda_id, name, count(*) AS times FROM events WHERE {_IDS} AND type = 'tool_call'
            AND json_valid(payload_json) AND json_type(payload_json, '$.ok') = 'false'
            GROUP BY fda_id, name ORDER BY times DESC, name""",
            (json.dumps(list(run_ids)),),
        )
    )


def _said(row: Row) -> str:
    return "; ".join(map(str, queries._decode(row["said"], [row["said"] or ""])))
