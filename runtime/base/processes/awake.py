"""A clock and a time limit that stand still while this process is suspended, as by Ctrl+Z."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

_TICK_SECONDS = 0.25
_LONGEST_GAP = 1  # seconds between two readings, and so all that a suspension costs


class _Clock:
    """A thread keeps reading it, so that a busy event loop is not taken for a suspension."""

    def __init__(self) -> None:
        self._lock, self._read_at, self._seconds = threading.Lock(), time.monotonic(), 0.0
        threading.Thread(target=self._tick, daemon=True).start()

    def read(self) -> float:
        with self._lock:
            last, self._read_at = self._read_at, time.monotonic()
            self._seconds += min(self._read_at - last, _LONGEST_GAP)
            return self._seconds

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            self.read()


@cache
def _clock(pid: int) -> _Clock:
    """One for each process, since a fork has no threads."""
    return _Clock()


def now() -> float:
    """Like `time.monotonic`."""
    return _clock(os.getpid()).read()


@asynccontextmanager
async def timeout(seconds: float | None) -> AsyncIterator[None]:
    """Like `asyncio.timeout`."""

    async def count(end: float) -> None:
        while (left := end - now()) > 0:
            await asyncio.sleep(left)
        limit.reschedule(0)

    async with asyncio.timeout(None) as limit:
        counter = None if seconds is None else asyncio.create_task(count(now() + seconds))
        try:
            yield
        finally:
            if counter:
                counter.cancel()
