"""Running queries from a command."""

import sqlite3
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from runtime.base.errors import ImpError
from runtime.trace import schema
from runtime.trace.queries import Bare, Query, Row

T = TypeVar("T")

BUSY_SECONDS = 30
_NAME = itemgetter(0)  # of a column


class DamagedTrace(ImpError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"The trace {path} is damaged ({cause}). "
            "`imp recover` sets it aside and rebuilds it from each run's events.jsonl."
        )


def explain(path: Path, error: sqlite3.Error) -> ImpError:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if primary_code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
        return DamagedTrace(path, error)
    if primary_code == sqlite3.SQLITE_BUSY:
        return ImpError(f"Another program keeps the trace {path} locked. Close that program.")
    return ImpError(f"The trace {path} cannot be used: {error}. Check the disk and the file's permissions.")


def check_version(path: Path, db: sqlite3.Connection) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > schema.VERSION:
        raise ImpError(f"The trace {path} was written by a newer imp. Upgrade imp to open it.")
    return version


def check_not_lost(path: Path) -> None:
    """An empty trace beside logged runs has lost them. It must not read as a project without runs."""
    # The size is read last, since a first run may be creating the trace at this moment.
    if any(path.parent.glob("sessions/*/events.jsonl")) and not (path.exists() and path.stat().st_size):
        raise DamagedTrace(path, "it is missing or empty, yet runs have left their logs")


def connect(path: Path, patience: float = BUSY_SECONDS) -> sqlite3.Connection:
    """A connection that cannot write. Where no run has been yet, it is to an empty trace in memory."""
    db = None
    if path.exists():
        # Not mode=ro: only a connection that may write clears away the WAL files when it closes.
        db = sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=patience)
    try:
        if db and check_version(path, db) == 0 and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.close()
            db = None
    except BaseException:
        if db:
            db.close()
        raise
    if db is None:
        check_not_lost(path)
        db = sqlite3.connect(":memory:")
        schema.migrate(db)
    db.execute("PRAGMA query_only = ON")
    db.row_factory = _as_dict
    return db


def _as_dict(cursor: sqlite3.Cursor, values: tuple[Any, ...]) -> Row:
    return dict(zip(map(_NAME, cursor.description), values, strict=False))


def read(path: Path, query: Query[T], patience: float = BUSY_SECONDS) -> T:
    """Open the trace, run one query and close it."""
    try:
        db = connect(path, patience)
        try:
            db.execute("PRAGMA cache_size = 100")  # pages. Few are read twice, and fresh memory is slow.
            step = next(query)
            while True:
                db.row_factory = None if isinstance(step, Bare) else _as_dict
                step = query.send(db.execute(*step).fetchall())
        finally:
            db.close()
    except StopIteration as done:
        result: T = done.value
        return result
    except sqlite3.Error as error:
        raise explain(path, error) from error
