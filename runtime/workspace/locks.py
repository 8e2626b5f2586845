"""Locks between imp's processes. The system frees them when their holder dies."""

import asyncio
import fcntl
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from runtime.base import clock
from runtime.base.files import private_dir, write_private
from runtime.base.processes import liveness
from runtime.base.processes.child import held_locks
from runtime.project import Project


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
        return True

    async def wait(self) -> None:
        while not self.take():
            await asyncio.sleep(0.05)

    def release(self) -> None:
        if self._descriptor is not None:
            held_locks.discard(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = None


@asynccontextmanager
async def holding(path: Path) -> AsyncIterator[None]:
    lock = Lock(path)
    await lock.wait()
    try:
        yield
    finally:
        lock.release()


def checkout_holder(project: Project) -> str | None:
    """The other run that is working in the checkout itself. impactus's runs use the same file."""
    try:
        lock = json.loads((project.data / ".fda.lock").read_bytes())
        if "pid_started" in lock:
            alive = liveness.is_alive(lock["pid"], lock["pid_started"])
        else:
            alive = liveness.was_started_by(lock["pid"], clock.epoch(lock["started_at"]))
        return str(lock["fda_id"]) if alive and lock["pid"] != os.getpid() else None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def hold_checkout(project: Project, run_id: str) -> None:
    pid = os.getpid()
    lock = {"pid": pid, "pid_started": liveness.started(pid), "fda_id": run_id, "runner": "imp"}
    write_private(project.data / ".fda.lock", json.dumps({**lock, "started_at": clock.stamp()}))


def release_checkout(project: Project) -> None:
    (project.data / ".fda.lock").unlink(missing_ok=True)
