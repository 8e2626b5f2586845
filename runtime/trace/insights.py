"""What the trace can tell about many runs at once: who did the work, and what sent it back.

A report reads a thousand runs. So each question has an index, and words are read only to be shown.
"""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from runtime.trace import queries, schema
from runtime.trace.queries import Bare, Query, Row, indexed_by
from runtime.trace.rows import unprefixed
from runtime.trace.schema import field
from runtime.trace.spending import OF_RUNS, prompts
from runtime.trace.spent import Spent

_REPAIR = re.compile(rf"(?:^|\W)(?:{'|'.join(schema.REPAIRS)})(?:_|$)")

# SQLite lets any column hold NULL or text.
_SUMS = ", ".join(
    f"coalesce({name} + 0, 0)"
    for name in ("total_tokens", "total_cost", "estimated_cost", "uncounted", "unpriced")
)
_RUNS = f"SELECT fda_id, coalesce(fda_name, ''), status, outcome, waiting_branch, evidence, race, {_SUMS}"
_ID, _STATUS, _RACE = 0, 2, 6
# The last result of each check in each phase.
_CHECKS = f"""SELECT c.fda_id, substr(c.name, 9) AS name, max(position) AS position, passed
    FROM (SELECT fda_id, phase_id, name, rowid AS position, {field("passed")} AS passed
        FROM events {{}} WHERE {OF_RUNS} AND {schema.IS_CHECK} LIMIT -1) c LEFT JOIN phases p USING (phase_id)
    WHERE p.name IS NOT 'baseline' GROUP BY c.fda_id, c.phase_id, c.name ORDER BY position"""

_GATES = f"""SELECT fda_id, phase_id, gate AS name, 'gate_results' AS source, id AS position
    FROM gate_results {{}} WHERE {OF_RUNS} AND NOT passed ORDER BY +id"""
# Those that ended red in a phase that failed. impactus stores that as a success, and logs the truth.
_RED_CHECKS = f"""SELECT c.fda_id, c.phase_id, substr(c.name, 9) AS name, 'events' AS source, position
    FROM (SELECT fda_id, phase_id, name, rowid AS position FROM events {{}}
        WHERE {OF_RUNS} AND {schema.IS_RED_CHECK} AND name != 'quality:setup' LIMIT -1) c
    LEFT JOIN phases p USING (phase_id)
    WHERE p.name IS NOT 'baseline'
    AND (p.status = 'fail' OR EXISTS (SELECT 1 FROM events WHERE fda_id = c.fda_id AND type = 'log'
        AND phase_id IS c.phase_id AND json_valid(payload_json)
        AND json_type(payload_json, '$.passed') = 'false'))
    AND NOT EXISTS (SELECT 1 FROM events {{}} WHERE fda_id = c.fda_id AND phase_id IS c.phase_id
        AND name = c.name AND {schema.IS_CHECK} AND +rowid > position)
    ORDER BY position"""
_REVIEWS = f"""SELECT fda_id, phase_id, 'review' AS name, 'envelopes' AS source, rowid AS position
    FROM envelopes {{}} WHERE {OF_RUNS} AND {schema.IS_REJECTION} ORDER BY +rowid"""
_SAID = {  # by a refusal's source
    "gate_results": "violations_json",
    "events": f"""coalesce({field("command")}, name) || ': '
        || coalesce(nullif({field("summary")}, ''), 'failed')""",
    "envelopes": field("blocking"),
}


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


class Played(NamedTuple):
    id: str
    workflow: str
    outcome: str | None
    is_waiting: bool  # it asks, or holds work that has not landed
    evidence: str | None
    spent: Spent
    lead: Lead | None  # None where no agent answered
    caught_by: Sequence[str]  # the `by` of each catch
    repairs: int
    is_accepted: bool  # it passed everything, even if it waits on a branch or another entrant was taken

    @property
    def is_first_try(self) -> bool:
        return self.is_accepted and not self.caught_by and not self.repairs


def played(limit: int, since: str = "") -> Query[list[Played]]:
    """The latest runs that have ended, newest first. `since` is a time as the trace writes it."""
    live = json.dumps([run["fda_id"] for run in (yield from queries.live_runs())])
    runs = yield from _runs(
        f"NOT {OF_RUNS} AND started_at >= ? {queries.NEWEST_FIRST} LIMIT ?", live, since, limit
    )
    # A race's entrants did its work.
    return (yield from _play([run for run in runs if run[_ID] != run[_RACE]]))


def played_alone(run_id: str) -> Query[list[Played]]:
    return (yield from _play((yield from _runs("fda_id = ?", run_id))))


def catches(run_id: str) -> Query[list[Catch]]:
    found = []
    for refusal in (yield from _refusals((json.dumps([run_id]),))):
        (row,) = yield (
            f"""SELECT {_SAID[refusal["source"]]} AS said,
            (SELECT name FROM phases WHERE phase_id = ?) AS phase FROM {refusal["source"]} WHERE rowid = ?""",
            (refusal["phase_id"], refusal["position"]),
        )
        said = queries._decode(row["said"], [row["said"] or ""])
        found.append(Catch(refusal["name"], row["phase"] or "", "; ".join(map(str, said))))
    return found


def checks(run_ids: Sequence[str]) -> Query[dict[str, dict[str, bool]]]:
    """For each run, how each check last ended on its own work."""
    found: dict[str, dict[str, bool]] = {id: {} for id in run_ids}
    for row in (
        yield _CHECKS.format((yield from indexed_by("idx_events_checks"))), (json.dumps(list(found)),)
    ):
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


def _runs(where: str, *parameters: object) -> Query[list[tuple[Any, ...]]]:
    absent = schema.ADDED["sessions"].keys() - (yield from queries.session_columns())
    table = f"(SELECT rowid, *{''.join(f', NULL AS {name}' for name in absent)} FROM sessions)"
    return cast(list[tuple[Any, ...]], (yield Bare(f"{_RUNS} FROM {table} s WHERE {where}", parameters)))


def _play(runs: list[tuple[Any, ...]]) -> Query[list[Played]]:
    ids = (json.dumps(sorted(run[_ID] for run in runs)),)  # in the order of the indexes
    # One that was killed has ended, though it is stored as running.
    unended = yield from queries.runs_by_id([run[_ID] for run in runs if run[_STATUS] == "running"])
    endings = {run["fda_id"]: (run["status"], run["outcome"]) for run in unended}
    entrants = [run[_ID] for run in runs if run[_RACE]]
    parked = {event["fda_id"] for event in (yield from queries.events_of_type(entrants, "parked"))}
    leads, repairs = (yield from _leads(ids)), (yield from _repairs(ids))
    caught_by: dict[str, list[str]] = {}
    for row in (yield from _refusals(ids)):
        caught_by.setdefault(row["fda_id"], []).append(row["name"])
    found = []
    for id, name, status, outcome, branch, evidence, _, *spent in runs:
        status, outcome = endings.get(id) or (status, outcome)
        found.append(
            Played(
                id,
                unprefixed(name),
                outcome,
                bool(branch) or outcome == "blocked",
                evidence,
                Spent._make(spent),
                leads.get(id),
                caught_by.get(id, ()),
                repairs.get(id, 0),
                status == "success" or outcome == "not_landed" or id in parked,
            )
        )
    return found


def _leads(ids: tuple[str]) -> Query[dict[str, Lead]]:
    """A prompt that was answered comes before one whose engine died. The few leads are read once each."""
    spend = yield from prompts("fda_id = run.value", apart=False)
    rows = yield (
        f"""SELECT json_group_array(value) AS runs, lead FROM (SELECT value,
            (SELECT json_array(agent, engine || '', model || '') FROM {spend}
            ORDER BY agent != 'builder', type != 'agent_end', position LIMIT 1) AS lead
        FROM json_each(?) run LIMIT -1)
        WHERE lead IS NOT NULL GROUP BY lead""",
        ids,
    )
    found: dict[str, Lead] = {}
    for row in rows:
        found |= dict.fromkeys(json.loads(row["runs"]), Lead(*json.loads(row["lead"])))
    return found


def _repairs(ids: tuple[str]) -> Query[dict[str, int]]:
    index = yield from indexed_by("idx_phases_repairs")
    rows = yield f"SELECT fda_id, name FROM phases {index} WHERE {OF_RUNS} AND {schema.MAY_REPAIR}", ids
    return Counter(row["fda_id"] for row in rows if _REPAIR.search(row["name"]))


def _refusals(ids: tuple[str]) -> Query[list[Row]]:
    """Where a gate refused, a red check or a rejection in the same phase is no second catch."""
    gates = yield _GATES.format((yield from indexed_by("idx_gate_results_failed"))), ids
    indexes = (yield from indexed_by("idx_events_red")), (yield from indexed_by("idx_events_checks"))
    others = yield _RED_CHECKS.format(*indexes), ids
    others += yield _REVIEWS.format((yield from indexed_by("idx_envelopes_rejections"))), ids
    gated = {row["phase_id"] for row in gates}
    return gates + [row for row in others if row["phase_id"] not in gated]
