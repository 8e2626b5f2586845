"""Reading runs, with their phases and events, from the trace.

A query yields `(sql, parameters)` and is sent the rows, so the same function serves the commands
(`reader.read`, blocking) and the cockpit (`Feed`, async). All work on impactus's unmigrated files too.
"""

import json
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, TypeVar, cast

from runtime.base import clock
from runtime.base.errors import ImpError
from runtime.trace.rows import (
    PAUSES,
    AgentRow,
    Doubts,
    EventRow,
    GateRow,
    PhaseRow,
    ProcessRow,
    ReportRow,
    RunRow,
)
from runtime.trace.schema import ADDED
from runtime.trace.spent import NUMBER

T = TypeVar("T")
Row = dict[str, Any]
Query = Generator[tuple[str, Sequence[Any]], list[Row], T]

_RUNS = """SELECT s.*, (SELECT count(*) FROM events e WHERE e.fda_id = s.fda_id
    AND e.type IN ('engine_fallback', 'engine_relay')) AS relayed FROM sessions s"""
NEWEST_FIRST = "ORDER BY s.started_at DESC, s.rowid DESC"
_SEARCHED = ("fda_id", "fda_name", "status", "outcome", "commit_sha", "request")
_STATES = {
    "running": "status = 'running'",
    "accepted": "status = 'success'",
    "failed": "status = 'fail' AND coalesce(outcome, '') NOT IN ('blocked', 'not_landed', 'discarded')",
    "asking": "outcome = 'blocked' OR status = 'running' AND waits_for IS NOT NULL",
    "not landed": "status != 'running' AND waiting_branch IS NOT NULL",
}
_EVENTS = "SELECT rowid, fda_id, phase_id, type, name, payload_json, tokens, started_at FROM events"
_DOUBTS = tuple(Doubts.__annotations__)


class Bare(NamedTuple):
    """A step whose many rows `reader.read` sends as tuples, which take a third of the time of dicts."""

    sql: str
    parameters: Sequence[Any]


def runs(limit: int = 20, offset: int = 0) -> Query[list[RunRow]]:
    rows = yield f"{_RUNS} {NEWEST_FIRST} LIMIT ? OFFSET ?", (limit, offset)
    return (yield from _as_runs(rows))


def live_runs() -> Query[list[RunRow]]:
    rows = yield f"{_RUNS} WHERE s.status = 'running' {NEWEST_FIRST}", ()
    return [row for row in (yield from _as_runs(rows)) if row["status"] == "running"]


def exists(run_id: str) -> Query[bool]:
    return bool((yield "SELECT 1 FROM sessions WHERE fda_id = ?", (run_id,)))


def run(run_id: str) -> Query[RunRow]:
    """One run, by its id or by a start that no other id has."""
    rows = yield (
        f"{_RUNS} WHERE s.fda_id >= ? AND s.fda_id < ? ORDER BY s.fda_id LIMIT 2",
        (run_id, run_id + "\U0010ffff" if run_id else ""),
    )
    if not rows:
        raise ImpError(f"There is no run {run_id!r} in this project. `imp runs` lists them.")
    if len(rows) > 1 and rows[0]["fda_id"] != run_id:
        raise ImpError(f"More than one run starts with {run_id!r}. Type more of the id.")
    return (yield from _as_runs(rows[:1]))[0]


def run_ids(search: str = "", state: str = "") -> Query[list[str]]:
    """Newest first, the runs in this state that have every word in one of the searched columns."""
    if not (search.strip() or state):
        return [row["fda_id"] for row in (yield f"SELECT fda_id FROM sessions s {NEWEST_FIRST}", ())]
    absent = ADDED["sessions"].keys() - (yield from session_columns())
    found = " OR ".join(f"lower({name}) GLOB word.value" for name in _SEARCHED)
    rows = yield (
        f"""SELECT fda_id{"".join(f", NULL AS {name}" for name in absent)} FROM sessions s
        WHERE NOT EXISTS (SELECT 1 FROM json_each(?) word WHERE ({found}) IS NOT TRUE)
        AND ({_STATES.get(state, "1")} OR ? AND status = 'running') {NEWEST_FIRST}""",
        (json.dumps([_pattern(word) for word in search.split()]), state == "failed"),
    )
    if state in ("running", "failed"):  # a killed run is still stored as running
        live = {row["fda_id"] for row in (yield from live_runs())}
        rows = [row for row in rows if (row["fda_id"] in live) == (state == "running")]
    elif state == "asking":
        asking = yield from runs_by_id([row["fda_id"] for row in rows])
        killed = {run["fda_id"] for run in asking if run["outcome"] == "aborted"}
        rows = [row for row in rows if row["fda_id"] not in killed]
    return [row["fda_id"] for row in rows]


def runs_by_id(ids: Sequence[str]) -> Query[list[RunRow]]:
    rows = yield f"{_RUNS} WHERE s.fda_id IN (SELECT value FROM json_each(?))", (json.dumps(list(ids)),)
    return (yield from _as_runs(rows))


def has_pull_requests() -> Query[bool]:
    if "pr_url" not in (yield from session_columns()):
        return False
    return bool((yield "SELECT 1 FROM sessions WHERE pr_url IS NOT NULL LIMIT 1", ()))


def waiting_runs() -> Query[list[RunRow]]:
    """Ended runs that asked a question or hold work that has not landed."""
    if "waiting_branch" not in (yield from session_columns()):
        return []
    rows = yield (
        f"""{_RUNS} WHERE (s.outcome = 'blocked' OR s.waiting_branch IS NOT NULL) AND +s.status != 'running'
        ORDER BY +s.started_at DESC""",  # the plus signs: one scan is faster than a walk along an index
        (),
    )
    return (yield from _as_runs(rows))


def totals(without: Sequence[str] = ()) -> Query[Row]:
    """`runs`, `accepted` and the fields of `Spent` over the whole trace, but for the runs named."""
    present = yield from session_columns()
    doubts = "".join(f" coalesce(sum({name}), 0) AS {name}," for name in _DOUBTS if name in present)
    rows = yield (
        f"""SELECT count(*) AS runs, coalesce(sum(status = 'success'), 0) AS accepted,{doubts}
        coalesce(sum(total_tokens), 0) AS tokens, round(total(total_cost), 6) AS cost FROM sessions
        WHERE fda_id NOT IN (SELECT value FROM json_each(?))""",
        (json.dumps(list(without)),),
    )
    return rows[0]


def phases(of: RunRow) -> Query[list[PhaseRow]]:
    rows = yield "SELECT * FROM phases WHERE fda_id = ? ORDER BY seq", (of["fda_id"],)
    # impactus stores a red test and a rejecting review as a success.
    refusals = yield (
        """SELECT phase_id FROM events WHERE fda_id = ?1 AND type = 'log'
            AND json_valid(payload_json) AND json_type(payload_json, '$.passed') = 'false'
        UNION SELECT phase_id FROM envelopes WHERE fda_id = ?1 AND valid
            AND json_valid(payload_json) AND json_type(payload_json, '$.approved') = 'false'""",
        (of["fda_id"],),
    )
    refused, pauses = {row["phase_id"] for row in refusals}, []
    if any(row["status"] == "fail" for row in rows):
        endings = yield from events_of_type([of["fda_id"]], "run_end")
        pauses = [
            (PAUSES[end["name"]], end["payload"].get("reason")) for end in endings if end["name"] in PAUSES
        ]
    for row in rows:
        row.update({column: row.get(column) for column in ADDED["phases"]})
        row.update(seq=_number(row["seq"]), name=row["name"] or "", status=row["status"] or "fail")
        row["state"] = row["status"]
        if row["status"] == "running" and (of["status"] != "running" or row is not rows[-1]):
            row["state"] = "aborted"
        elif row["status"] == "success" and row["phase_id"] in refused and not row["tree_after"]:
            row["state"] = "fail"
        elif error := row["status"] == "fail" and str(row["error"] or ""):
            row["state"] = next((state for state, why in pauses if str(why).startswith(error)), "fail")
    return cast(list[PhaseRow], rows)


def events(run_id: str, after: int = 0, limit: int = -1) -> Query[list[EventRow]]:
    """A run's events past the rowid `after`, oldest first."""
    rows = yield f"{_EVENTS} WHERE fda_id = ? AND rowid > ? ORDER BY rowid LIMIT ?", (run_id, after, limit)
    return _as_events(rows)


def last_events(run_id: str, limit: int) -> Query[list[EventRow]]:
    rows = yield f"{_EVENTS} WHERE fda_id = ? ORDER BY rowid DESC LIMIT ?", (run_id, limit)
    return _as_events(rows[::-1])


def tail_start(run_id: str, length: int) -> Query[int]:
    """The rowid that a run's last `length` events come after."""
    rows = yield (
        "SELECT rowid FROM events WHERE fda_id = ? ORDER BY rowid DESC LIMIT 1 OFFSET ?",
        (run_id, length),
    )
    return int(rows[0]["rowid"]) if rows else 0


def notable_events(run_id: str, types: Sequence[str], until: int) -> Query[list[EventRow]]:
    """A run's checks and its events of these types, up to the rowid `until`."""
    rows = yield (
        f"""{_EVENTS} WHERE fda_id = ? AND rowid <= ? AND (type IN (SELECT value FROM json_each(?))
        OR type = 'tool_call' AND name GLOB 'quality:*') ORDER BY rowid""",
        (run_id, until, json.dumps(list(types))),
    )
    return _as_events(rows)


def events_of_type(run_ids: Sequence[str], *types: str) -> Query[list[EventRow]]:
    rows = yield (
        f"""{_EVENTS} WHERE fda_id IN (SELECT value FROM json_each(?))
        AND type IN (SELECT value FROM json_each(?)) ORDER BY +rowid""",
        (json.dumps(list(run_ids)), json.dumps(types)),
    )
    return _as_events(rows)


def notes(run_ids: Sequence[str], topic: str, after: int) -> Query[list[EventRow]]:
    """Those past the rowid `after`, oldest first."""
    rows = yield (
        f"""{_EVENTS} WHERE fda_id IN (SELECT value FROM json_each(?))
        AND type = 'log' AND name = ? AND +rowid > ? ORDER BY +rowid""",
        (json.dumps(list(run_ids)), topic, after),
    )
    return _as_events(rows)


def stages(run_id: str) -> Query[list[str]]:
    starts = yield from events_of_type([run_id], "run_start")
    said = starts[0]["payload"].get("stages") if starts else None
    return list(map(str, said)) if isinstance(said, list) else []


def first_event_id() -> Query[str | None]:
    rows = yield "SELECT event_id FROM events ORDER BY rowid LIMIT 1", ()
    return rows[0]["event_id"] if rows else None


def last_position() -> Query[int]:
    """The rowid of the newest event of any run."""
    rows = yield "SELECT coalesce(max(rowid), 0) AS position FROM events", ()
    return int(rows[0]["position"])


def runs_heard_from(after: int) -> Query[dict[str, int]]:
    """The runs with events past the rowid `after`, and the last rowid of each."""
    rows = yield (
        "SELECT fda_id, max(rowid) AS position FROM events NOT INDEXED WHERE rowid > ? GROUP BY fda_id",
        (after,),
    )
    return {row["fda_id"]: row["position"] for row in rows}


def gates(run_id: str) -> Query[list[GateRow]]:
    rows = yield (
        """SELECT phase_id, gate, attempt, passed, violations_json, checks_json
        FROM gate_results WHERE fda_id = ? ORDER BY id""",
        (run_id,),
    )
    for row in rows:
        row["passed"], row["attempt"] = bool(row["passed"]), _number(row["attempt"])
        row["violations"] = _decode(row.pop("violations_json"), [])
        row["checks"] = _decode(row.pop("checks_json"), [])
    return cast(list[GateRow], rows)


def reports(run_id: str) -> Query[list[ReportRow]]:
    rows = yield (
        """SELECT phase_id, agent, output_type, valid, attempt, payload_json
        FROM envelopes WHERE fda_id = ? ORDER BY rowid""",
        (run_id,),
    )
    for row in rows:
        row["valid"], row["attempt"] = bool(row["valid"]), _number(row["attempt"])
        row["payload"] = _decode(row.pop("payload_json"), {})
    return cast(list[ReportRow], rows)


def agents(run_id: str) -> Query[list[AgentRow]]:
    """Each agent's engine session, the one used last at the end."""
    rows = yield "SELECT * FROM agent_sessions WHERE fda_id = ? ORDER BY last_used_at", (run_id,)
    for row in rows:
        row.update({column: _number(row[column]) for column in ("context_tokens", "context_window")})
        row["agent"] = row["agent"] or ""
    return cast(list[AgentRow], rows)


def live_processes(run_id: str) -> Query[list[ProcessRow]]:
    rows = yield "SELECT * FROM processes WHERE fda_id = ? AND ended_at IS NULL", (run_id,)
    return [ProcessRow(kind=row["kind"], name=row["name"], pid=row["pid"]) for row in rows if _lives(row)]


def data_version() -> Query[int]:
    """A number that changes when another process has written."""
    rows = yield "PRAGMA data_version", ()
    return int(rows[0]["data_version"])


def indexed_by(index: str) -> Query[str]:
    """The clause that holds a query to an index, which a trace lacks until a run has migrated it."""
    return f"INDEXED BY {index}" * bool((yield "SELECT 1 FROM sqlite_master WHERE name = ?", (index,)))


def _pattern(word: str) -> str:
    """A GLOB for the word in any case. SQLite's `lower` changes only ASCII letters."""
    parts = []
    for letter in word:
        cases = {case for case in (letter, letter.lower(), letter.upper()) if len(case) == 1}
        is_plain = letter.isascii() and letter not in "*?["
        parts.append(letter.lower() if is_plain else f"[{''.join(cases)}]")
    return f"*{''.join(parts)}*"


def session_columns() -> Query[set[str]]:
    return {row["name"] for row in (yield "PRAGMA table_info(sessions)", ())}


def _as_runs(rows: list[Row]) -> Query[list[RunRow]]:
    for row in rows:
        if row["status"] == "running" and not any(
            process["kind"] == "fda" for process in (yield from live_processes(row["fda_id"]))
        ):
            # It may have ended well since the row was read.
            row.update((yield "SELECT * FROM sessions WHERE fda_id = ?", (row["fda_id"],))[0])
            if row["status"] == "running":
                row.update(status="fail", outcome="aborted", waits_until=None, waits_for=None)
                row["outcome_reason"] = "Its process ended before the run did."
        for column in ADDED["sessions"]:
            row.setdefault(column, None)
        for column in ("fda_name", "request", "engineer"):
            row[column] = row[column] or ""
        row.update(total_tokens=_number(row["total_tokens"]), total_cost=round(_number(row["total_cost"]), 6))
        row.update({name: round(_number(row[name]), 6) for name in _DOUBTS})
        row["status"] = row["status"] or "fail"
    return cast(list[RunRow], rows)


def _lives(process: Row) -> bool:
    from runtime.base.processes import liveness

    try:
        if process.get("pid_started") is None:
            return liveness.was_started_by(process["pid"], clock.epoch(process["started_at"]))
        return liveness.is_alive(process["pid"], process["pid_started"])
    except (TypeError, ValueError):  # the row names no process
        return False


def _number(cell: object) -> float:
    """SQLite lets any column hold NULL or text."""
    return cell if isinstance(cell, NUMBER) and cell else 0


def _as_events(rows: list[Row]) -> list[EventRow]:
    for row in rows:
        row["payload"] = _decode(row.pop("payload_json"), {})
    return cast(list[EventRow], rows)


def _decode(text: str | None, empty: T) -> T:
    """One unreadable cell must not hide the rest of a run."""
    try:
        value = json.loads(text or "")
    except ValueError:
        return empty
    return value if isinstance(value, type(empty)) else empty
