"""An agent's own SQL on a SQLite file. The authorizer, not a look at the text, keeps it to reading."""

import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from runtime.base.errors import ImpError
from runtime.trace.reader import connect

MOST_ROWS = 200
MOST_COLUMNS = 100
MOST_SECONDS = 3.0

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_LONGEST_VALUE = 2_000_000


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


def select(path: Path, sql: str, opener: Callable[[Path], sqlite3.Connection] = connect) -> Table:
    deadline = time.monotonic() + MOST_SECONDS
    try:
        with closing(opener(path)) as db:
            db.row_factory = None
            db.execute("SELECT * FROM json_each('[]'), json_tree('[]')")  # their first use alters the schema
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
            db.set_authorizer(_authorize)
            db.set_progress_handler(lambda: time.monotonic() > deadline, 100)
            # The schema has been read by now, so a wider table does not make the file unreadable.
            db.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, MOST_COLUMNS)
            cursor = db.execute(sql)
            return bounded([column[0] for column in cursor.description or ()], cursor)
    except (sqlite3.Error, ValueError) as error:
        raise (too_slow() if time.monotonic() > deadline else refused(error)) from None


def bounded(columns: list[str], found: Iterable[Iterable[Any]]) -> Table:
    rows, size = list[list[Any]](), 0
    for row in found:
        if len(rows) == MOST_ROWS or size > _LONGEST_VALUE:
            return Table(columns, rows, truncated=True)
        rows.append([value.hex() if isinstance(value, bytes) else value for value in row])
        size += len(str(rows[-1]))
    return Table(columns, rows, truncated=False)


def too_slow() -> ImpError:
    return ImpError(f"The query took over {MOST_SECONDS:g} s, the limit. Narrow it.")


def refused(cause: object) -> ImpError:
    return ImpError(f"The query was refused: {cause}. It must be one SELECT.")


def _authorize(action: int, subject: str | None, *_: object) -> int:
    # A full-text index asks for that number at each search.
    is_reading = action in _READING or (action, subject) == (sqlite3.SQLITE_PRAGMA, "data_version")
    return sqlite3.SQLITE_OK if is_reading else sqlite3.SQLITE_DENY
