"""A process is known by its pid and its start time, since pids are reused."""

import os
import sys


def started(pid: int) -> float | None:
    """A number that tells this process from a later one with its pid. None if it is gone."""
    if sys.platform == "linux":
        # Counted from the boot. psutil adds the boot's time, which moves whenever the clock is set.
        try:
            with open(f"/proc/{pid:d}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()  # those after the program's name
        except OSError:
            return None
        return None if fields[0] == b"Z" else int(fields[19]) / os.sysconf("SC_CLK_TCK")
    import psutil  # slow to load, and mostly no process is asked about

    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except psutil.Error:
        return None


def is_alive(pid: int, start: float) -> bool:
    now = started(pid)
    return now is not None and abs(now - start) < 1.5


def is_suspended(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def was_started_by(pid: int, recorded_at: float) -> bool:
    """For impactus's rows, which only say when they were written: just after the process began."""
    import psutil

    try:
        return started(pid) is not None and -2 < recorded_at - psutil.Process(pid).create_time() < 30
    except psutil.Error:
        return False
