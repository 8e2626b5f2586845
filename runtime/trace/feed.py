"""Running queries from the cockpit, over one connection that stays open and follows the file."""

import sqlite3
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar, cast

import aiosqlite

from runtime.trace import queries, reader
from runtime.trace.queries import Query, Row

BUSY_SECONDS = 1  # quitting waits for a read, and the next poll tries again anyway

T = TypeVar("T")
Stamp = tuple[int, int, int] | None


class Feed:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._db: aiosqlite.Connection | None = None
        self._stands_in = False  # the connection is to the empty trace in memory
        self._stamps: tuple[Stamp, Stamp] = None, None
        self._version: int | None = None
        self._origin: tuple[int | None, str | None] = None, None  # the inode and the first event

    async def poll(self) -> Literal["same", "written", "replaced"]:
        """What has become of the trace since the last call. Once it is replaced, rowids start afresh."""
        file, wal = self._stamp_files()
        # A connection never sees that its file was swapped. A new trace grows in its WAL alone.
        if file != self._stamps[0] or (self._stands_in and wal != self._stamps[1]):
            await self.close()
        reopened = self._version is None
        version = await self.read(queries.data_version())
        last, self._version = self._version, version
        if reopened or self._origin[1] is None:
            # A checkpoint changes the file too, but leaves the first event as it was.
            origin = file and file[0], await self.read(queries.first_event_id())
            known, self._origin = self._origin, origin
            if origin != known:
                return "replaced"
        return "same" if version == last else "written"

    async def read(self, query: Query[T]) -> T:
        try:
            db = self._db or await self._open()
            step = next(query)
            while True:
                step = query.send(cast(list[Row], await db.execute_fetchall(*step)))
        except StopIteration as done:
            result: T = done.value
            return result
        except sqlite3.Error as error:
            await self.close()
            raise reader.explain(self.path, error) from error

    async def close(self) -> None:
        db, self._db, self._version = self._db, None, None
        if db:
            await db.close()

    async def _open(self) -> aiosqlite.Connection:
        self._stamps = self._stamp_files()
        connect = partial(reader.connect, self.path, BUSY_SECONDS)
        self._db = await aiosqlite.Connection(connect, iter_chunk_size=64)
        main, *_ = await self._db.execute_fetchall("PRAGMA database_list")
        self._stands_in = not main["file"]
        return self._db

    def _stamp_files(self) -> tuple[Stamp, Stamp]:
        return _stamp(self.path), _stamp(Path(f"{self.path}-wal"))


def _stamp(path: Path) -> Stamp:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns
