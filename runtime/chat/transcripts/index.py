"""Where each entry is in its file. It holds no text, and spills to a temporary file, so memory stays flat."""

import sqlite3
from typing import NamedTuple

from runtime.engines.adapter import highest
from runtime.engines.events import Usage

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE entries (lane, number, source, offset, part, end_source, end_offset, end_part,
                      PRIMARY KEY (lane, number)) WITHOUT ROWID;
CREATE TABLE rows (hash INTEGER PRIMARY KEY, tip);
CREATE TABLE requests (hash INTEGER PRIMARY KEY, input, output, cache_read, cache_write, cost, estimated);
BEGIN;
"""


class Address(NamedTuple):
    source: int
    offset: int
    part: int  # a row may hold several entries


class Index:
    def __init__(self) -> None:
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def add(self, lane: int, number: int, address: Address) -> None:
        self._db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, NULL, 0, 0)", (lane, number, *address))

    def answer(self, lane: int, number: int, result: Address) -> None:
        self._db.execute(
            "UPDATE entries SET end_source = ?, end_offset = ?, end_part = ? WHERE lane = ? AND number = ?",
            (*result, lane, number),
        )

    def find(self, lane: int, number: int) -> tuple[Address, Address | None]:
        """An entry, and its result if that is in another row."""
        row = self._db.execute(
            "SELECT * FROM entries WHERE lane = ? AND number = ?", (lane, number)
        ).fetchone()
        return Address(*row[2:5]), None if row[5] is None else Address(*row[5:])

    def remember(self, lane: int, row_id: str, tip: int) -> None:
        """`tip` is the entry that a child of this row goes on from."""
        self._db.execute("INSERT OR REPLACE INTO rows VALUES (?, ?)", (hash((lane, row_id)), tip))

    def tip(self, lane: int, row_id: str) -> int | None:
        row = self._db.execute("SELECT tip FROM rows WHERE hash = ?", (hash((lane, row_id)),)).fetchone()
        return row[0] if row else None

    def unseen(self, request: str, usage: Usage) -> Usage:
        """The part of a request's usage that no earlier row has reported."""
        key = hash(request)
        row = self._db.execute("SELECT * FROM requests WHERE hash = ?", (key,)).fetchone()
        known = Usage(*row[1:]) if row else None
        reached = highest(known, usage) if known else usage
        if reached != known:
            counts = vars(reached).values()
            self._db.execute("INSERT OR REPLACE INTO requests VALUES (?, ?, ?, ?, ?, ?, ?)", (key, *counts))
        return reached - known if known else usage

    def close(self) -> None:
        self._db.close()
