"""Rebuilding a damaged trace from the runs' logs."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from runtime.base import clock
from runtime.base.errors import ImpError
from runtime.base.files import remove
from runtime.base.processes import liveness
from runtime.project import Project
from runtime.trace.reader import DamagedTrace, connect, explain
from runtime.trace.writer import Record, apply, open_for_writing, transaction

_SUFFIXES = ("", "-wal", "-shm")


@dataclass(frozen=True)
class Recovered:
    runs: int
    unreadable_lines: int
    set_aside: str | None


def recover(project: Project) -> Recovered | None:
    """None if the trace is sound and has every run. The old file is kept."""
    logs = sorted(project.sessions.glob("*/events.jsonl"))
    if _is_whole(project.db, {log.parent.name for log in logs if log.stat().st_size}):
        return None
    draft, runs, unreadable = Path(f"{project.db}.rebuilding"), 0, 0
    for suffix in _SUFFIXES:
        remove(Path(f"{draft}{suffix}"))
    with closing(open_for_writing(draft)) as db, transaction(db):
        for log in logs:
            lines = [_parse(line) for line in log.read_bytes().split(b"\n") if line.strip()]
            records = list(filter(None, lines))
            _refuse_if_live(records)
            runs, unreadable = runs + bool(records), unreadable + lines.count(None)
            for record in _completed(records):
                with suppress(sqlite3.IntegrityError):  # a line that was logged twice
                    apply(db, record)
    aside = f"{project.db}.damaged-{clock.stamp().replace(':', '')}" if project.db.exists() else None
    for suffix in _SUFFIXES:
        if aside and os.path.exists(f"{project.db}{suffix}"):
            os.replace(f"{project.db}{suffix}", f"{aside}{suffix}")
        remove(Path(f"{project.db}{suffix}"))
    os.replace(draft, project.db)
    return Recovered(runs, unreadable, aside)


def _is_whole(path: Path, logged: set[str]) -> bool:
    try:
        with closing(connect(path)) as db:
            sound = db.execute("PRAGMA integrity_check(1)").fetchone()["integrity_check"] == "ok"
            return sound and logged <= {row["fda_id"] for row in db.execute("SELECT fda_id FROM sessions")}
    except DamagedTrace:
        return False
    except sqlite3.Error as error:
        if not isinstance(problem := explain(path, error), DamagedTrace):
            raise problem from error
        return False


def _parse(line: bytes) -> Record | None:
    try:
        record = json.loads(line)
        is_event = all(isinstance(record[key], str) for key in ("event_id", "ts", "fda_id", "type"))
        return {**record, "payload": dict(record.get("payload") or {})} if is_event else None
    except (ValueError, KeyError, TypeError):
        return None


def _refuse_if_live(records: list[Record]) -> None:
    for record in records:
        started = record["payload"].get("pid_started") if record["type"] == "run_start" else None
        if started is not None and liveness.is_alive(record["payload"]["pid"], started):
            raise ImpError(f"The run {record['fda_id']} is still running. `imp stop --now` stops it.")


def _completed(records: list[Record]) -> Iterator[Record]:
    """impactus logs neither a run's start nor its running totals, so those are worked out."""
    if any(record["type"] == "run_start" for record in records) or not records:
        yield from records
        return
    first = records[0]
    request = next((record["payload"]["input"] for record in records if "input" in record["payload"]), "")
    start = {"request": str(request), "engineer": first["payload"].get("owner"), "pid": 0, "pid_started": 0}
    yield {
        **first,
        "event_id": f"{first['event_id']}_start",
        "type": "run_start",
        "name": "fda_unknown",
        "payload": start,
    }
    for record in records:
        yield record
        if record["type"] in ("agent_end", "agent_spend"):
            usage = {"cost": record["payload"].get("cost") or 0, "context_tokens": 0, "context_window": 0}
            spent = {"event_id": f"{record['event_id']}_usage", "tokens": record.get("tokens") or 0}
            yield {**record, **spent, "type": "usage", "payload": usage}
