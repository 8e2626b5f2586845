"""The runs that wait to land, and how the first of them speaks to the others.

Each has a folder, named so that the oldest sorts first, with its ticket, the requests to it and its last
answer. Nothing here needs to outlast a process: the folder of one that has died is cleared away.
"""

import asyncio
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from runtime.base.files import remove, write_private
from runtime.base.processes import liveness
from runtime.landing.apply import Link
from runtime.landing.turn import Turn
from runtime.workspace.base import Start

POLL_SECONDS = 0.03
M = TypeVar("M", bound=BaseModel)


class Ticket(BaseModel):
    name: str  # for people: its task, or its run
    start: Start
    tree: str
    paths: list[str]  # that its stamps write
    may_share: bool  # it may be judged in a batch
    pid: int = 0
    started: float = 0


class Judge(BaseModel):
    """Judge your work on `head`, as a part of the tree `tip`."""

    head: str | None
    tip: str
    names: list[str]  # of the whole batch, in order


class Request(BaseModel):
    token: str
    job: Judge | Link  # a link asks for the run's commit on top of it


class Answer(BaseModel):
    token: str
    is_green: bool
    link: Link | None = None


class Gone(Exception):
    """A run has left the queue, or its process is suspended."""


@dataclass(frozen=True)
class Place:
    folder: Path
    ticket: Ticket

    def is_awake(self) -> bool:
        if not liveness.is_alive(self.ticket.pid, self.ticket.started):
            self.clear()
            return False
        return self.folder.exists() and not liveness.is_suspended(self.ticket.pid)  # or it would hold all up

    def clear(self) -> None:
        with suppress(OSError):
            remove(self.folder / "ticket")  # first, since a leader may be changing the rest
            remove(self.folder)

    async def ask(self, job: Judge | Link, turn: Turn) -> Answer:
        request, file = Request(token=os.urandom(8).hex(), job=job), self._request_file(os.getpid())
        with suppress(OSError):  # it is just leaving
            write_private(file, request.model_dump_json())
        try:
            while True:
                turn.check()
                is_awake = self.is_awake() and (self.folder / "ticket").exists()
                if (answer := _read(self.folder / "answer", Answer)) and answer.token == request.token:
                    return answer
                if not is_awake:
                    raise Gone
                await asyncio.sleep(POLL_SECONDS)
        finally:
            file.unlink(missing_ok=True)

    def request(self, turn: Turn) -> Request | None:
        """The one that it has yet to answer. A leader that has lost its turn is not heard."""
        request = _read(self._request_file(turn.holder()), Request)
        answer = request and _read(self.folder / "answer", Answer)
        return None if request and answer and answer.token == request.token else request

    def answer(self, answer: Answer) -> None:
        write_private(self.folder / "answer", answer.model_dump_json())

    def _request_file(self, leader: int | None) -> Path:
        return self.folder / f"request-{leader}"


class Queue:
    def __init__(self, home: Path) -> None:
        self._folder = home / "queue"
        self.results = self._folder / "results"  # of the batches' checks, for as long as any run waits
        self._suspects = self.results / "suspects"

    def places(self) -> Iterator[Place]:
        """The oldest first."""
        for folder in sorted(self._folder.glob("[0-9]*")):
            if (ticket := _read(folder / "ticket", Ticket)) and (place := Place(folder, ticket)).is_awake():
                yield place

    def is_first(self, place: Place) -> bool:
        return next(self.places(), place).folder == place.folder

    def suspect(self, places: Iterable[Place]) -> None:
        """These were red together. With none, the cause has been found."""
        write_private(self._suspects, "\n".join(each.folder.name for each in places))

    def suspects(self) -> list[Path]:
        """The folders of those that still wait. What has landed since was not the cause by itself."""
        with suppress(FileNotFoundError):
            names = self._suspects.read_text().split()
            return [each.folder for each in self.places() if each.folder.name in names]
        return []

    @contextmanager
    def joined(self, ticket: Ticket) -> Iterator[Place]:
        ticket.pid, ticket.started = os.getpid(), liveness.started(os.getpid()) or 0
        place = Place(self._folder / f"{time.time_ns()}-{ticket.pid}", ticket)
        write_private(place.folder / "ticket", ticket.model_dump_json())
        try:
            yield place
        finally:
            place.clear()
            if not any(self.places()):
                with suppress(OSError):  # not the tickets: a run may be suspended, or just joining
                    remove(self.results)


def _read(file: Path, kind: type[M]) -> M | None:
    try:
        return kind.model_validate_json(file.read_bytes())
    except FileNotFoundError:
        return None
