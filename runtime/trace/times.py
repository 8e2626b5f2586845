"""A trace's times for display. One that is missing or unreadable is left out, and spoils nothing else."""

from runtime.base import clock
from runtime.trace.rows import PhaseRow

_UNREADABLE = TypeError, ValueError, OverflowError


def local(stamp: str, pattern: str = "%m-%d %H:%M") -> str:
    try:
        return clock.local(stamp, pattern)
    except _UNREADABLE:
        return "?"


def between(start: str, end: str | None) -> float | None:
    try:
        return max(clock.elapsed(start, end), 0) if end else None
    except _UNREADABLE:
        return None


def of_phase(phase: PhaseRow, now: str) -> float | None:
    """None for a phase that was killed: nobody wrote down when."""
    return between(phase["started_at"], now if phase["state"] == "running" else phase["ended_at"])
