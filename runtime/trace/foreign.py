"""An agent's own SQL on the trace. SQLite's authorizer, not a look at the text, keeps it to reading."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from runtime.base.errors import ImpError
from runtime.trace.reader import connect

MOST_ROWS = 200
MOST_SECONDS = 3.0

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_LONGEST_VALUE = 2_000_000


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


def select(path: Path, sql: str) -> Table:
    deadline = time.monotonic() + MOST_SECONDS
    try:
        with closing(connect(path)) as db:
            db.row_factory = None
            db.execute("SELECT * FROM json_each('[]'), json_tree('[]')")  # their first use alters the schema
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
            db.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, 100)
            db.set_authorizer(
                lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
            )
            db.set_progress_handler(lambda: time.monotonic() > deadline, 100)
            cursor, rows, size = db.execute(sql), list[list[Any]](), 0
            columns = [column[0] for column in cursor.description or ()]
            for row in cursor:
                if len(rows) == MOST_ROWS or size > _LONGEST_VALUE:
                    return Table(columns, rows, truncated=True)
                rows.append([value.hex() if isinstance(value, bytes) else value for value in row])
                size += len(str(row))
            return Table(columns, rows, truncated=False)
    except (sqlite3.Error, ValueError) as error:
        if time.monotonic() > deadline:
            raise ImpError(f"The query took over {MOST_SECONDS:g} s, the limit. Narrow it.") from None
        raise ImpError(f"The query was refused: {error}. It must be one SELECT.") from None
