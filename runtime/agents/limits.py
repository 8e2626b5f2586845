"""What ends or pauses a run from outside its work: a request to stop, and the clock."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from runtime.base import clock
from runtime.base.processes import awake
from runtime.config.roster.models import Stop
from runtime.project import Project
from runtime.trace import events, mailbox
from runtime.trace.recorder import Recorder, RunEnded


class Limits:
    def __init__(self, project: Project, run_id: str, stop: Stop, task_minutes: float | None) -> None:
        self._files = [mailbox.stop_file(project, whose) for whose in (run_id, None)]
        self._minutes = task_minutes or stop.budget_minutes
        self._name = "the task's budget in minutes" if task_minutes else "`stop.budget_minutes`"
        self._began = awake.now()  # waiting moves it on

    def stop_request(self) -> mailbox.StopRequest | None:
        requests = filter(None, map(mailbox.read_stop, self._files))
        return max(requests, key=lambda request: request.now, default=None)

    def check_stop(self) -> None:
        if request := self.stop_request():
            raise RunEnded("stopped_by_request", f"Stopped on request. {request.reason}".strip())

    def seconds_left(self) -> float | None:
        return self._minutes * 60 - (awake.now() - self._began) if self._minutes else None

    def check_time(self) -> None:
        if (left := self.seconds_left()) is not None and left <= 0:
            raise RunEnded("budget_exhausted", f"The run reached {self._name} ({self._minutes:g}).")

    async def idle(self, seconds: float) -> None:
        """A stop ends it, and it is no working time."""
        self.check_stop()
        await asyncio.sleep(seconds)
        self._began = min(self._began + seconds, awake.now())

    @contextmanager
    def paused(self) -> Iterator[None]:
        """The block is no working time."""
        began = awake.now()
        yield
        self._began += awake.now() - began

    async def wait_until(self, until: float, log: Recorder, who: str, reason: str) -> None:
        log.emit(events.WaitStart(name=who, until=clock.stamp(until), reason=reason))
        while (left := until - time.time()) > 0:  # by the wall clock, which goes on while a laptop sleeps
            await self.idle(min(left, 0.25))
        log.emit(events.WaitEnd(name=who))
