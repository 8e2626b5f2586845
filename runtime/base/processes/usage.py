"""What some programs and their descendants ask of the machine, and what the machine has to give."""

import math
import os
import time
from contextlib import suppress

import psutil

_AT_WORK = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Meter:
    def __init__(self) -> None:
        self._roots: list[psutil.Process] = []
        self._read_at, self._cpu_seconds, self._at_work = time.monotonic(), 0.0, math.inf

    def add(self, pid: int) -> None:
        with suppress(psutil.Error):
            self._roots.append(psutil.Process(pid))

    def read(self) -> tuple[float, int]:
        """The cores that they have wanted since the last reading, and the bytes that they hold."""
        cpu_seconds, at_work, held = 0.0, 0, 0
        for process in self._processes():
            with suppress(psutil.Error), process.oneshot():
                cpu_seconds += sum(process.cpu_times()[:4])  # with the children that have ended
                at_work += process.status() in _AT_WORK
                held += process.memory_info().rss
        now = time.monotonic()
        used = (cpu_seconds - self._cpu_seconds) / (now - self._read_at)
        # On a full machine a program gets less than it wants. Seen at work twice, it is not just polling.
        wanted = max(used, min(at_work, self._at_work))
        self._read_at, self._cpu_seconds, self._at_work = now, cpu_seconds, at_work
        return wanted, held

    def _processes(self) -> list[psutil.Process]:
        found = []
        for root in list(self._roots):
            with suppress(psutil.Error):
                found += [root, *root.children(recursive=True)]
        return found


class Cores:
    """Those that this process may use."""

    def __init__(self) -> None:
        self._before = psutil.cpu_times(percpu=True)

    def idle(self) -> float:
        """How many of them have been, since this was made."""
        shares = {
            core: (now.idle - was.idle) / max(sum(now) - sum(was), 0.01)
            for core, (was, now) in enumerate(zip(self._before, psutil.cpu_times(percpu=True), strict=False))
        }
        return float(sum(shares[core] for core in _usable() & shares.keys() or shares))


def core_count() -> int:
    return len(_usable()) or os.cpu_count() or 1


def _usable() -> set[int]:
    """Empty where the system does not say, as on macOS."""
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()


def spare_bytes() -> int:
    """What programs can take before the machine begins to swap."""
    memory = psutil.virtual_memory()
    return int(memory.available - min(memory.total // 10, 1 << 30))
