"""Locks between imp's processes. The system frees them when their holder dies."""

import fcntl
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from runtime.base.files import private_dir
from runtime.base.processes import liveness

# Shepherds keep these locks open, so a lock outlasts a killed imp until its programs are gone too.
held_locks: set[int] = set()


class Lock:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None

    def take(self) -> bool:
        private_dir(self._path.parent)
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return False
        self._descriptor = descriptor
        held_locks.add(descriptor)
        with suppress(OSError):  # a full disk
            os.pwrite(descriptor, f"{os.getpid():<10}".encode(), 0)
        return True

    def holder(self) -> int | None:
        """The process that took it last."""
        with suppress(OSError, ValueError):
            return int(self._path.read_bytes()[:10])
        return None

    def suspended_holder(self) -> int | None:
        """The same, if it is stopped, as by Ctrl+Z."""
        return pid if (pid := self.holder()) and liveness.is_suspended(pid) else None

    def is_held_here(self) -> bool:
        """By any part of this process, which would so wait for itself."""
        for descriptor in list(held_locks):
            with suppress(OSError):
                if os.path.samestat(os.fstat(descriptor), self._path.stat()):
                    return True
        return False

    async def wait(self) -> None:
        import asyncio  # slow to load, and most commands wait for nothing

        while not self.take():
            await asyncio.sleep(0.05)

    def release(self) -> None:
        if self._descriptor is not None:
            held_locks.discard(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = None


@asynccontextmanager
async def sparing_work(path: Path) -> AsyncIterator[None]:
    """For a lock that only keeps two from doing the same. Nobody waits for a holder that is suspended."""
    import asyncio

    lock = Lock(path)
    try:
        while not lock.take() and not lock.suspended_holder():
            await asyncio.sleep(0.05)
        yield
    finally:
        lock.release()


@asynccontextmanager
async def holding(path: Path) -> AsyncIterator[None]:
    lock = Lock(path)
    await lock.wait()
    try:
        yield
    finally:
        lock.release()
