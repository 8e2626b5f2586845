"""What the trace can tell about many runs at once: who did the work, and what sent it back."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from runtime.trace import queries, schema
from runtime.trace.queries import Query, Row
from runtime.trace.rows import RunRow, is_race
from runtime.trace.spending import OF_RUNS, prompts

_REPAIR = re.compile(r"(?:^|\W)(?:fix|revise|prove|continue)(?:_|$)")

# The last result of each check in each phase.
_CHECKS = f"""SELECT c.fda_id, c.phase_id, substr(c.name, 9) AS name, p.name AS phase,
    max(position) AS position, p.status = 'fail' AS refused, passed
    FROM (SELECT fda_id, phase_id, name, rowid AS position, {schema.field("passed")} AS passed
        FROM events {{}} WHERE {OF_RUNS} AND {schema.IS_CHECK} LIMIT -1) c LEFT JOIN phases p USING (phase_id)
    GROUP BY c.fda_id, c.phase_id, c.name ORDER BY position"""
_EVER_RED = f"""SELECT DISTINCT fda_id FROM events {{}}
    WHERE {OF_RUNS} AND {schema.IS_CHECK} AND {schema.field("passed")} IS NOT 1"""
_RESULTS = f"""SELECT {schema.field("command")} AS command, {schema.field("summary")} AS summary
    FROM events WHERE rowid IN (SELECT value FROM json_each(?)) ORDER BY rowid"""
# impactus stores a red test phase as a success, and logs the truth.
_LOGGED_RED = f"""SELECT phase_id FROM events WHERE {OF_RUNS} AND type = 'log'
    AND json_valid(payload_json) AND json_type(payload_json, '$.passed') = 'false'"""
_GATES = f"""SELECT g.fda_id, g.phase_id, g.gate AS name, p.name AS phase, g.violations_json AS said
    FROM gate_results g LEFT JOIN phases p USING (phase_id)
    WHERE g.{OF_RUNS} AND NOT g.passed ORDER BY g.id"""
_REVIEWS = f"""SELECT v.fda_id, v.phase_id, 'review' AS name, p.name AS phase,
    json_extract(v.payload_json, '$.blocking') AS said FROM envelopes v LEFT JOIN phases p USING (phase_id)
    WHERE v.{OF_RUNS} AND v.valid AND json_valid(v.payload_json)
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
    runs = yield from queries.ended_runs(limit, since)
    return (yield from play([run for run in runs if not is_race(run)]))  # its entrants did the work


def play(runs: Sequence[RunRow]) -> Query[list[Played]]:
    found = {run["fda_id"]: Played(run) for run in runs}
    ids = (json.dumps(list(found)),)
    for event in (
        yield from queries.events_of_type([run["fda_id"] for run in runs if run["race"]], "parked")
    ):
        found[event["fda_id"]].has_passed_in_race = True
    # A prompt that was answered comes before one whose engine died.
    spend = yield from prompts(OF_RUNS)
    spent = yield (
        f"""SELECT fda_id, agent, engine, model FROM {spend}
        ORDER BY agent != 'builder', type != 'agent_end', position""",
        ids,
    )
    for row in reversed(spent):
        found[row["fda_id"]].lead = Lead(row["agent"], row["engine"], row["model"])
    for row in (yield f"SELECT fda_id, name FROM phases WHERE {OF_RUNS} AND kind = 'agent'", ids):
        found[row["fda_id"]].repairs += bool(_REPAIR.search(row["name"] or ""))
    refusals = yield _GATES, ids
    gated = {row["phase_id"] for row in refusals}
    refusals += yield from _refused_checks(ids, gated)
    refusals += [row for row in (yield _REVIEWS, ids) if row["phase_id"] not in gated]
    for row in refusals:
        found[row["fda_id"]].catches.append(Catch(row["name"], row["phase"] or "", _said(row)))
    return list(found.values())


def checks(run_ids: Sequence[str]) -> Query[dict[str, dict[str, bool]]]:
    """For each run, how each check last ended on its own work."""
    found: dict[str, dict[str, bool]] = {id: {} for id in run_ids}
    for row in (yield from _last_results((json.dumps(list(run_ids)),))):
        found[row["fda_id"]][row["name"]] = bool(row["passed"])
    return found


def failed_tools(run_ids: Sequence[str]) -> Query[list[Row]]:
    """`fda_id`, `name` and `times` of the agents' tool calls that failed, the most frequent first."""
    return (
        yield (
            f"""SELECT fda_id, name, count(*) AS times FROM events WHERE {OF_RUNS} AND type = 'tool_call'
            AND json_valid(payload_json) AND json_type(payload_json, '$.ok') = 'false'
            GROUP BY fda_id, name ORDER BY times DESC, name""",
            (json.dumps(list(run_ids)),),
        )
    )


def _last_results(ids: tuple[str]) -> Query[list[Row]]:
    rows = yield _CHECKS.format((yield from queries.indexed_by("idx_events_checks"))), ids
    return [row for row in rows if row["phase"] != "baseline"]


def _refused_checks(ids: tuple[str], gated: set[str]) -> Query[list[Row]]:
    """The checks that sent work back, outside the phases in which a gate did."""
    rows = yield _EVER_RED.format((yield from queries.indexed_by("idx_events_checks"))), ids
    ids = (json.dumps([row["fda_id"] for row in rows]),)  # most runs need no closer look
    red = {row["phase_id"] for row in (yield _LOGGED_RED, ids)}
    failed = [
        row
        for row in (yield from _last_results(ids))
        if not row["passed"] and row["phase_id"] not in gated and row["name"] != "setup"
        if row["refused"] or row["phase_id"] in red
    ]
    results = yield _RESULTS, (json.dumps([row["position"] for row in failed]),)
    return [
        {**row, "said": f"{result['command']}: {result['summary'] or 'failed'}"}
        for row, result in zip(failed, results, strict=True)
    ]


def _said(row: Row) -> str:
    return "; ".join(map(str, queries._decode(row["said"], [row["said"] or ""])))
