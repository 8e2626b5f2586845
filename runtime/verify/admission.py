"""A check starts when the machine has room for it. All the runs of one user stand in one queue.

Each check has a ticket: a file that its run keeps fresh, and that says what the check asks of the machine
once it runs. There is no lock, so a run that is killed or suspended holds up nobody.
"""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import psutil
from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from runtime.base import text
from runtime.base.files import write_private
from runtime.base.processes import awake, usage
from runtime.base.processes.executor import Executor
from runtime.workspace.work import Work

_WAITS, _RUNS = ".waits", ".runs"
_ONLY_WAITS = 0.25  # cores; a check that wants fewer takes no room
_NEEDED_CORES = 0.5
_BRIEF_SECONDS = 1.5
_STALE_SECONDS = 15
_QUIET_SECONDS = 1  # a shorter wait is no news


class Demand(BaseModel):
    """By default, what a check that imp has never measured is taken to ask until it can be measured."""

    cores: float = 1
    bytes: int = 0
    seconds: float = 0.1


class _Ticket(BaseModel):
    """Of a running check."""

    cores: float = 0  # as measured
    more_cores: float = 0  # that it is expected to want, going by its last time
    more_bytes: int = 0


class Admission:
    def __init__(self, work: Work) -> None:
        self._work = work
        self.waited = 0.0  # seconds, in all
        self._told_in: int | None = None  # the phase

    @asynccontextmanager
    async def admitted(self, name: str, executor: Executor) -> AsyncIterator[Executor]:
        """Waits for room. The programs of the executor that it gives count as the check."""
        record, usual = self._work.repo.home / "demands" / quote(name, safe=""), Demand()
        with suppress(FileNotFoundError, ValidationError):
            usual = Demand.model_validate_json(record.read_bytes())
        waits = _queue() / f"{time.time_ns()}-{os.getpid()}{_WAITS}"
        runs = waits.with_suffix(_RUNS)
        try:
            await self._wait(waits, usual)
            write_private(runs, _Ticket(more_cores=usual.cores, more_bytes=usual.bytes).model_dump_json())
            waits.unlink(missing_ok=True)
            meter, seen = usage.Meter(), Demand(cores=0, seconds=0)
            watching = asyncio.create_task(_watch(runs, meter, usual, seen))
            try:
                yield replace(executor, on_start=meter.add)
            finally:
                watching.cancel()
            if seen.seconds:
                write_private(record, seen.model_dump_json())
        finally:
            waits.unlink(missing_ok=True)
            runs.unlink(missing_ok=True)

    async def _wait(self, ticket: Path, usual: Demand) -> None:
        began = awake.now()
        while True:
            write_private(ticket, "")
            ahead = sum(each.name < ticket.name for each in _tickets(_WAITS))
            lack = f"{text.count(ahead, 'check')} came first" if ahead else await self._lack(usual)
            if not lack:
                break
            log = self._work.log
            if awake.now() - began > _QUIET_SECONDS and self._told_in != log.seq:
                self._told_in = log.seq
                log.note("queue", f"The check waits for room on this machine: {lack}.")
            await self._work.idle(min(0.02 * (ahead + 1), 1))
        self.waited += awake.now() - began

    async def _lack(self, usual: Demand) -> str:
        """Nothing lacks while no other check is at work, however busy other programs keep the machine."""
        if not (running := list(_running())):
            return ""
        if usage.spare_bytes() < usual.bytes + sum(each.more_bytes for each in running):
            return f"memory is short beside {text.count(len(running), 'other check')}"
        if not (working := [each for each in running if each.cores + each.more_cores >= _ONLY_WAITS]):
            return ""
        if usual.seconds < _BRIEF_SECONDS and len(working) < usage.core_count():
            return ""  # it is over before the load could be measured
        cores = usage.Cores()
        await self._work.idle(0.1)
        if cores.idle() - sum(each.more_cores for each in working) < _NEEDED_CORES:
            return f"the processor is busy with {text.count(len(working), 'other check')}"
        return ""


def queued_processes() -> set[int]:
    """Those in which a check waits for room."""
    return set(map(_owner, _tickets(_WAITS)))


async def _watch(ticket: Path, meter: usage.Meter, usual: Demand, seen: Demand) -> None:
    """Keeps the ticket true, and in `seen` the check's mean cores and its most bytes."""
    began = time.monotonic()
    while True:
        await asyncio.sleep(min(max(seen.seconds / 4, 0.1), 2))
        cores, held = await asyncio.to_thread(meter.read)
        seconds = time.monotonic() - began
        seen.cores += (cores - seen.cores) * (1 - seen.seconds / seconds)
        seen.bytes, seen.seconds = max(seen.bytes, held), seconds
        now = _Ticket(cores=cores)
        if seconds < usual.seconds:  # a suite may be quiet at first
            now.more_cores, now.more_bytes = max(usual.cores - cores, 0), max(usual.bytes - held, 0)
        write_private(ticket, now.model_dump_json())


def _queue() -> Path:
    return user_state_path("imp") / "queue"


def _tickets(kind: str) -> Iterator[Path]:
    for ticket in _queue().glob(f"*-*{kind}"):
        with suppress(FileNotFoundError):
            if psutil.pid_exists(_owner(ticket)) and time.time() - ticket.stat().st_mtime < _STALE_SECONDS:
                yield ticket
            else:  # its run writes it again if it wakes
                ticket.unlink()


def _running() -> Iterator[_Ticket]:
    for ticket in _tickets(_RUNS):
        with suppress(FileNotFoundError, ValidationError):
            yield _Ticket.model_validate_json(ticket.read_bytes())


def _owner(ticket: Path) -> int:
    return int(ticket.stem.partition("-")[2])
