"""Times as the trace writes them: UTC text with milliseconds."""

import time
from datetime import UTC, datetime


def stamp(epoch: float | None = None) -> str:
    moment = datetime.fromtimestamp(time.time() if epoch is None else epoch, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def epoch(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def local(text: str, pattern: str = "%m-%d %H:%M") -> str:
    return datetime.fromisoformat(text).astimezone().strftime(pattern)


def elapsed(started_at: str, ended_at: str | None) -> float:
    return (epoch(ended_at) if ended_at else time.time()) - epoch(started_at)
