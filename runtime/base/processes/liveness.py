"""A process is known by its pid and its start time, since pids are reused."""

import sys


def started(pid: int) -> float | None:
    """A number that tells this process from a later one with its pid. None if it is gone."""
    import psutil  # slow to load, and mostly no process is asked about

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Linux derives the start from the boot time, which moves whenever the clock is set.
        return process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)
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
