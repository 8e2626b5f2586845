"""How this machine's cluster stands. Its scheduler keeps that in a file, so no reader needs Dask."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from platformdirs import user_state_path

from runtime.base.files import write_private
from runtime.base.processes import liveness


@dataclass(frozen=True)
class Member:
    """A worker that has joined."""

    name: str
    address: str
    slots: int
    runs: list[str]


@dataclass(frozen=True)
class Status:
    address: str  # HOST:PORT
    lease: float  # the seconds of silence after which either end gives the other up
    pid: int
    pid_started: float
    workers: list[Member] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)  # runs that no worker has begun

    @property
    def slots(self) -> int:
        return sum(worker.slots for worker in self.workers)

    def save(self) -> None:
        write_private(folder() / "status.json", json.dumps(asdict(self)))


def folder() -> Path:
    return user_state_path("imp") / "cluster"


def read_status() -> Status | None:
    """None unless a scheduler is running."""
    try:
        stored = json.loads((folder() / "status.json").read_bytes())
        status = Status(**stored | {"workers": [Member(**each) for each in stored["workers"]]})
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return None
    return status if liveness.is_alive(status.pid, status.pid_started) else None
