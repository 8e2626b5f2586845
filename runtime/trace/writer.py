"""Writing a run to the trace.

Everything is an event. It is appended to the run's events.jsonl, and then `apply` changes the tables
in one transaction. So the logs alone can rebuild a damaged trace.
"""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from runtime.base import clock
from runtime.base.files import append_private
from runtime.trace import schema
from runtime.trace.events import Event
from runtime.trace.reader import BUSY_SECONDS, check_version, explain
from runtime.trace.rows import EventRow

Listener = Callable[[EventRow], None]
Record = dict[str, Any]  # one line of events.jsonl


def open_for_writing(path: Path) -> sqlite3.Connection:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    path.chmod(0o600)  # SQLite gives the WAL files the same mode
    db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
    version = check_version(path, db)
    for tries_left in reversed(range(100)):
        try:
            db.execute("PRAGMA journal_mode = WAL")  # this one statement ignores the busy timeout
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries_left:
                raise
            time.sleep(0.05)
    db.execute("PRAGMA synchronous = NORMAL")
    if version < schema.VERSION or schema.lacks_indexes(db):
        with transaction(db):
            schema.migrate(db)
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


class Writer:
    def __init__(
        self,
        path: Path,
        run_dir: Path,
        mask: Callable[[Any], Any],
        listener: Listener | None = None,
    ) -> None:
        self.run_id = run_dir.name
        self.phase_id = ""
        self._path, self._mask, self._listener = path, mask, listener
        try:
            self._db = open_for_writing(path)
        except sqlite3.Error as error:
            raise explain(path, error) from error
        self._log = append_private(run_dir / "events.jsonl")

    def emit(self, event: Event) -> None:
        payload = event.model_dump(exclude={"type", "name", "tokens"}, by_alias=True)
        self.append(event.type, event.name, event.tokens, payload)

    def append(self, type: str, name: str, tokens: int | None, payload: dict[str, Any]) -> None:
        record: Record = {
            "event_id": f"evt_{os.urandom(8).hex()}",
            "ts": clock.stamp(),
            "fda_id": self.run_id,
            "phase_id": self.phase_id,
            "type": type,
            "name": self._mask(name),
            "payload": self._mask(payload),
            "tokens": tokens,
        }
        # A file name or an engine may bring lone surrogates, which SQLite cannot store.
        line = json.dumps(record, ensure_ascii=False).encode(errors="replace")
        record = json.loads(line)
        self._log.write(line + b"\n")
        try:
            with transaction(self._db):
                rowid = apply(self._db, record)
        except sqlite3.Error as error:
            raise explain(self._path, error) from error
        # The cockpit reads when the log's time changes, and only now would it find the event.
        with suppress(OSError):
            os.utime(self._log.fileno(), ns=(time.time_ns(), time.time_ns()))
        if self._listener:
            self._listener(
                EventRow(
                    rowid=rowid,
                    fda_id=self.run_id,
                    phase_id=self.phase_id,
                    type=type,
                    name=record["name"],
                    payload=record["payload"],
                    tokens=tokens,
                    started_at=record["ts"],
                )
            )

    def close(self) -> None:
        self._log.close()
        self._db.close()


def emit_once(path: Path, run_dir: Path, mask: Callable[[Any], Any], event: Event) -> None:
    """For a process other than the run's own."""
    with closing(Writer(path, run_dir, mask)) as writer:
        writer.emit(event)


_GATE = """INSERT INTO gate_results
    (fda_id, phase_id, attempt, gate, passed, violations_json, checks_json, created_at)
    VALUES (:fda_id, :phase_id, :attempt, :name, :type = 'gate_pass', :violations,
        coalesce(:evidence, '[]'), :ts)"""

_UNKNOWNS = """UPDATE sessions SET uncounted = uncounted + (coalesce(:tokens, 0) = 0),
    unpriced = unpriced + (coalesce(:cost, 0) = 0) WHERE fda_id = :fda_id"""

# What each type of event does to the other tables. A `:name` is a field of the event or of its payload.
_EFFECTS = {
    "run_start": [
        """INSERT INTO sessions (fda_id, fda_name, request, status, engineer, started_at, race)
        VALUES (:fda_id, :name, :request, 'running', :engineer, :ts, :race)
        ON CONFLICT (fda_id) DO UPDATE SET status = 'running', ended_at = NULL, outcome = NULL,
            outcome_reason = NULL, waits_until = NULL, waits_for = NULL""",
        "UPDATE processes SET ended_at = :ts WHERE fda_id = :fda_id AND ended_at IS NULL",
        """INSERT INTO processes (fda_id, kind, name, pid, pid_started, command, started_at)
        VALUES (:fda_id, 'fda', '', :pid, :pid_started, 'imp run', :ts)""",
    ],
    "run_end": [
        """UPDATE sessions SET status = iif(:accepted, 'success', 'fail'), outcome = :outcome,
        outcome_reason = :reason, ended_at = :ts, waits_until = NULL, waits_for = NULL
        WHERE fda_id = :fda_id""",
        "UPDATE processes SET ended_at = :ts WHERE fda_id = :fda_id AND ended_at IS NULL",
    ],
    "phase_start": [
        """INSERT OR REPLACE INTO phases
            (phase_id, fda_id, seq, name, kind, owner, description, status, started_at, tree_before)
        VALUES (:phase_id, :fda_id, (SELECT count(*) + 1 FROM phases WHERE fda_id = :fda_id), :name,
            :kind, :owner, :description, 'running', :ts, :tree)"""
    ],
    "phase_end": [
        """UPDATE phases SET status = :status, error = :error, ended_at = :ts, tree_after = :tree
        WHERE phase_id = :phase_id"""
    ],
    "error": [
        """UPDATE phases SET status = 'fail', error = :error, ended_at = :ts
        WHERE phase_id = :phase_id AND status = 'running'"""
    ],
    "agent_start": [
        """INSERT INTO agent_sessions
        VALUES (:fda_id, :name, :coding_agent, :model, :session_id, 0, 0, :ts, :ts)
        ON CONFLICT DO UPDATE SET coding_agent = :coding_agent, model = :model, session_id = :session_id,
            last_used_at = :ts, context_tokens = iif(session_id = :session_id, context_tokens, 0)""",
        """INSERT INTO processes (fda_id, kind, name, pid, pid_started, command, started_at)
        SELECT :fda_id, 'agent', :name, :pid, :pid_started, :program, :ts WHERE :pid IS NOT NULL""",
    ],
    "usage": [
        """UPDATE sessions SET total_tokens = total_tokens + :tokens, total_cost = total_cost + :cost,
        estimated_cost = estimated_cost + coalesce(:estimated_cost, 0) WHERE fda_id = :fda_id""",
        """UPDATE agent_sessions SET session_id = coalesce(:session_id, session_id), last_used_at = :ts,
        context_tokens = :context_tokens, context_window = :context_window
        WHERE fda_id = :fda_id AND agent = :name""",
    ],
    "agent_end": [_UNKNOWNS],
    "agent_spend": [_UNKNOWNS],
    "agent_exit": [
        """UPDATE processes SET ended_at = :ts
        WHERE fda_id = :fda_id AND kind = 'agent' AND name = :name AND ended_at IS NULL"""
    ],
    "report": [
        """INSERT INTO envelopes
        VALUES (:event_id, :fda_id, :phase_id, :name, :output_type, :report, :valid, :attempt, :ts)"""
    ],
    "gate_pass": [_GATE],
    "gate_fail": [_GATE],
    "evidence": ["UPDATE sessions SET evidence = :verdict WHERE fda_id = :fda_id"],
    "wait_start": ["UPDATE sessions SET waits_until = :until WHERE fda_id = :fda_id"],
    "wait_end": ["UPDATE sessions SET waits_until = NULL WHERE fda_id = :fda_id"],
    "awaiting": ["UPDATE sessions SET waits_for = :note WHERE fda_id = :fda_id"],
    "received": ["UPDATE sessions SET waits_for = NULL WHERE fda_id = :fda_id"],
    "parked": ["UPDATE sessions SET waiting_branch = :branch WHERE fda_id = :fda_id"],
    "landed": ["UPDATE sessions SET commit_sha = :sha, waiting_branch = NULL WHERE fda_id = :fda_id"],
    "pull_request": ["UPDATE sessions SET pr_url = :url, waiting_branch = NULL WHERE fda_id = :fda_id"],
    "discarded": ["UPDATE sessions SET waiting_branch = NULL WHERE fda_id = :fda_id"],
}


class _Fields(dict[str, Any]):
    def __getitem__(self, key: str) -> Any:
        value = self.get(key)
        return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def apply(db: sqlite3.Connection, record: Record) -> int:
    """Store one event and its effects. Returns its rowid."""
    fields = _Fields({"started_at": record["ts"], **record["payload"], **record})
    cursor = db.execute(
        """INSERT INTO events VALUES (:event_id, :fda_id, coalesce(:phase_id, ''), '', :type, :name,
        :payload, :tokens, :started_at, :ended_at)""",
        fields,
    )
    for statement in _EFFECTS.get(record["type"], ()):
        db.execute(statement, fields)
    return cursor.lastrowid or 0
