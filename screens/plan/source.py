"""The plan as a part of the store."""

import asyncio
import threading
import time
from typing import NamedTuple

from textual.reactive import var

from runtime.plan.plan import Plan
from runtime.plan.read import PlanReader
from runtime.plan.sources import Source
from runtime.plan.values import Status, Task
from runtime.project import Project
from runtime.trace.feed import Feed
from screens.part import Part
from screens.plan.activity import ActivitySource
from screens.sources.pulse import Change
from widgets.courtesy import is_typing
from widgets.goal.values import Activity, Goal
from widgets.plan import lanes

FILES_PER_SECOND = 400  # to look at while idle: a large plan is looked at less often than the store polls


class Board(NamedTuple):
    plan: Plan
    sizes: dict[str, int]  # of every document
    stops: dict[int, lanes.Stop]


class PlanPart(Part):
    board: var[Board | None] = var(None)
    document: var[Source | None] = var(None)  # the one that is asked for, if the plan does not hold it
    goal: var[Goal | None] = var(None)
    activities: var[dict[int, Activity]] = var(dict)  # by task
    goal_problem = var("")

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.asked_for = ""
        self._reader = PlanReader(project.root)
        self._activity = ActivitySource(project)
        self._scanning = threading.Lock()
        self._latest: Board | None = None
        self._rests_until = 0.0
        self._document_stamp: object = None

    @property
    def wanted(self) -> object:
        return self.asked_for, self.board

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        is_due = not self._latest or (time.monotonic() >= self._rests_until and not is_typing())
        if is_due or (trace and trace[1].history):  # a run may have landed
            await asyncio.to_thread(self.scan)
        if self._latest:
            await self._activity.read(self._latest.plan, trace)
        self.publish()
        path = self.asked_for
        if (stamp := (path, self._reader.stamps.get(path))) != self._document_stamp:
            self.document = await asyncio.to_thread(Source.read, self.project.root, path) if path else None
            self._document_stamp = stamp

    def scan(self) -> None:
        """Off the UI thread. All that the views ask of the plan is worked out here."""
        with self._scanning:
            plan, old = self._reader.read(), self._latest
            sizes = {path: stamp[2] for path, stamp in self._reader.stamps.items()}
            if old is None or old.plan is not plan:
                plan.work_out()
                self._latest = Board(plan, sizes, lanes.lay_out(plan.blockers))
            elif sizes != old.sizes:
                self._latest = old._replace(sizes=sizes)
            is_large = len(sizes) > FILES_PER_SECOND / 2
            self._rests_until = time.monotonic() + is_large * min(len(sizes) / FILES_PER_SECOND, 3)

    def publish(self) -> None:
        self.board, source = self._latest, self._activity
        self.goal, self.activities, self.goal_problem = source.goal, source.activities, source.problem

    def set_aside(self, task: Task, status: Status, reason: str = "") -> None:
        """Into or out of `deferred`, with the task's probes. Off the UI thread."""
        from runtime.actions import defer  # slow to load

        if status == "deferred":
            defer.defer(self.project, task.number, reason)
        else:
            defer.resume(self.project, task.number, status)
        self.scan()
