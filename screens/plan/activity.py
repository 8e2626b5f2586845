"""What is being done to the plan: the goal, from its journal, and each live run's task, from its state."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from runtime.base.errors import ImpError
from runtime.plan.plan import Plan
from runtime.plan.standing import RUNNING, Taken
from runtime.plan.values import LAST_NUMBER
from runtime.project import Project
from runtime.trace.feed import Feed
from screens.sources.pulse import Change
from widgets.goal.values import Activity, Goal

if TYPE_CHECKING:  # what reads a goal or a run's state is slow to load, so it loads once there is one
    from runtime.cluster.status import Status
    from runtime.goal.journal import Journal, Record


class ActivitySource:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.goal: Goal | None = None
        self.activities: dict[int, Activity] = {}
        self.problem = ""  # why the journal cannot be read
        self._journal: Journal | None = None
        self._stamp: object = None
        self._seen: object = None
        self._tasks: dict[str, int | None] = {}  # by live run

    async def read(self, plan: Plan, trace: tuple[Feed, Change] | None) -> None:
        self._tasks = {
            run: self._tasks[run] if run in self._tasks else await asyncio.to_thread(self._task_of, plan, run)
            for run in (trace[1].live if trace else ())
        }
        if (stamp := _stamp(self._project.goal / "journal.jsonl")) != self._stamp:
            await asyncio.to_thread(self._load)
            self._stamp = stamp
        state, cluster = self._state(), self._cluster()
        if (
            seen := (stamp, _stamp(self._project.pulls), state, plan, self._tasks, bool(trace), cluster)
        ) != self._seen:
            self.goal = (
                await self._goal(self._journal, state, plan, trace, cluster) if self._journal else None
            )
            self.activities, self._seen = await asyncio.to_thread(self._activities, plan), seen

    def _task_of(self, plan: Plan, run: str) -> int | None:
        from runtime.run.results import task_of

        with suppress(ImpError):  # one run's damaged state must not hide the plan
            return task_of(self._project, plan, run)
        return None

    def _load(self) -> None:
        from runtime.goal.journal import Journal

        try:
            self._journal, self.problem = Journal.load(self._project), ""
        except (ImpError, OSError) as error:
            self._journal, self.problem = None, str(error).replace(f"{self._project.root}/", "")

    def _state(self) -> str:
        if not self._journal:
            return ""
        from runtime.goal import control

        return control.state(self._journal)

    def _cluster(self) -> "Status | None":
        if not (self._journal and self._journal.header.options.cluster):
            return None
        from runtime.cluster.status import read_status

        return read_status()

    async def _goal(
        self,
        journal: "Journal",
        state: str,
        plan: Plan,
        trace: tuple[Feed, Change] | None,
        cluster: "Status | None",
    ) -> Goal:
        from runtime.goal import report

        header, standings = journal.header, [each.standing for each in journal.records.values()]
        counts = standings.count("failed"), standings.count("held")
        goal = Goal(state, header.options, report.tasks_done(journal), header.total, (), *counts, None)
        if goal.is_live:
            return goal._replace(lanes=self._lanes(journal, cluster.slots if cluster else 0), cluster=cluster)
        return goal._replace(report=await trace[0].read(report.report(journal, plan)) if trace else None)

    def _lanes(self, journal: "Journal", slots: int) -> "tuple[Record | None, ...]":
        """A task keeps its lane for as long as it runs."""
        running = {key: each for key, each in journal.records.items() if each.standing == "running"}
        jobs = journal.header.options.jobs or max(slots, len(running))
        lanes = [each and running.pop(each.key, None) for each in (self.goal.lanes if self.goal else ())]
        lanes += [None] * (min(jobs, LAST_NUMBER) - len(lanes))
        waiting = iter(running.values())
        return tuple(each or next(waiting, None) for each in lanes)

    def _taken(self) -> Taken:
        if not self._journal:
            return {}
        from runtime.goal.taken import standings

        return standings(self._journal)

    def _in_requests(self) -> dict[int, Activity]:
        if not self._project.pulls.exists():
            return {}
        from runtime.goal.taken import of_request
        from runtime.landing.pulls.records import by_task

        return {
            number: Activity(of_request(each), each.run) for number, each in by_task(self._project).items()
        }

    def _activities(self, plan: Plan) -> dict[int, Activity]:
        taken = self._taken()
        found = {}
        for record in self._journal.records.values() if self._journal else ():
            if task := plan.tasks.get(record.task or 0):
                is_open = task.status in ("pending", "in-progress") and not task.fault
                state = taken.get(task.number) if is_open else None
                reason = record.reason or "".join(record.history[-1:])
                found[task.number] = Activity(state, "".join(record.runs[-1:]), reason * is_open)
        found |= self._in_requests()
        for run, number in self._tasks.items():
            if number is not None:
                found[number] = found.get(number, Activity())._replace(state=RUNNING, run=run)
        return found


def _stamp(path: Path) -> object:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None
