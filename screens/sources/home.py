"""What only Home shows: the plan's progress, and what live agents take of the machine."""

import asyncio
import time
from contextlib import suppress

from textual.reactive import var

from runtime.plan.progress import Progress, progress, signature
from runtime.project import Project
from runtime.trace import queries
from runtime.trace.feed import Feed
from screens.part import Part
from screens.sources.pulse import Change
from widgets.values import Vitals

SECONDS = 3  # between looks: each goes through all the plan's files, or all the machine's processes


class HomePart(Part):
    plan: var[Progress | None] = var(None)
    vitals: var[dict[str, Vitals]] = var(dict)  # by run

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._looked = 0.0
        self._signature: object = None
        self._spent: dict[int, float] = {}  # CPU seconds, by agent's pid

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        elapsed = time.monotonic() - self._looked
        if trace and (elapsed >= SECONDS or trace[1].history):
            self._looked += elapsed
            await self._read_vitals(*trace, elapsed)
            await self._read_plan()

    async def _read_plan(self) -> None:
        found = await asyncio.to_thread(signature, self.project.root)
        taken = await asyncio.to_thread(self._taken) if found else set()
        if (found, taken) != self._signature:
            self.plan = await asyncio.to_thread(progress, self.project.root, taken) if found else None
            self._signature = found, taken

    def _taken(self) -> set[int]:
        if not (self.project.goal.exists() or self.project.pulls.exists()):
            return set()
        from runtime.goal.taken import taken_tasks  # slow to load

        return set(taken_tasks(self.project))

    async def _read_vitals(self, feed: Feed, change: Change, elapsed: float) -> None:
        vitals, before, self._spent = {}, self._spent, {}
        for run_id in change.live:
            for agent in await feed.read(queries.live_processes(run_id)):
                if agent["kind"] == "agent":
                    pid = agent["pid"]
                    self._spent[pid], memory = await asyncio.to_thread(_usage, pid)
                    is_known = pid in before and elapsed > 0.4  # the clock ticks too seldom for less
                    cpu = max(self._spent[pid] - before[pid], 0) / elapsed if is_known else None
                    vitals[run_id] = Vitals(cpu, memory)
        self.vitals = vitals


def _usage(pid: int) -> tuple[float, int]:
    """CPU seconds and resident bytes of a process and all below it. An ended child's time is its parent's."""
    import psutil  # slow to load, and mostly nothing is running

    seconds, memory = 0.0, 0
    with suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in (top, *top.children(recursive=True)):
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
    return seconds, memory
