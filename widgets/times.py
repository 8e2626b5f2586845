"""A trace's times for display. One that is missing or unreadable is left out, and spoils nothing else."""

from runtime import clock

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
