"""Which task can start next, and which milestone is complete. Each finished task costs only its own edges."""

import heapq
from collections.abc import Container
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from runtime.plan.plan import Plan


class Schedule:
    def __init__(self, plan: Plan, unsettled: Container[int | None] = (), is_wide: bool = False) -> None:
        """`unsettled` tasks count as open whatever their files say, since their landing may be half done.

        With `is_wide`, several are built at a time, so those that head the longest chains go first.
        """
        self.plan = plan
        done = {n for n, task in plan.tasks.items() if task.status == "done" and n not in unsettled}
        self._waiting = {
            number: set(task.blocked_by) - done
            for number, task in plan.tasks.items()
            if task.status == "pending" and not task.fault
        }
        self._chains = self._chain_lengths() if is_wide else {}
        self._ready: list[tuple[int, int]] = []
        for number in (number for number, blockers in self._waiting.items() if not blockers):
            self._push(number)
        self._open = {name: set(each.tasks) - done for name, each in plan.milestones.items() if each.tasks}
        self._milestones: dict[int, list[str]] = {}
        for name, tasks in self._open.items():
            for number in tasks:
                self._milestones.setdefault(number, []).append(name)

    def pop(self) -> int | None:
        return heapq.heappop(self._ready)[1] if self._ready else None

    def _push(self, number: int) -> None:
        heapq.heappush(self._ready, (-self._chains.get(number, 0), number))

    def _chain_lengths(self) -> dict[int, int]:
        """How many tasks must follow each, one after another. Those before a cycle are left out."""
        later = {
            n: [each for each in self.plan.blocks.get(n, ()) if each in self._waiting] for n in self._waiting
        }
        sorter, lengths = TopologicalSorter(later), dict[int, int]()
        with suppress(CycleError):
            sorter.prepare()
        while numbers := sorter.get_ready():
            lengths |= {n: max((lengths[each] + 1 for each in later[n]), default=0) for n in numbers}
            sorter.done(*numbers)
        return lengths

    def is_free(self, number: int) -> bool:
        return self._waiting.get(number) == set()

    def is_complete(self, milestone: str) -> bool:
        return self._open.get(milestone) == set()

    def finish(self, number: int) -> list[str]:
        """Returns the milestones that this completes."""
        self._waiting.pop(number, None)
        for dependant in self.plan.blocks.get(number, ()):
            if number in (blockers := self._waiting.get(dependant, set())):
                blockers.remove(number)
                if not blockers:
                    self._push(dependant)
        milestones = self._milestones.pop(number, [])
        for name in milestones:
            self._open[name].discard(number)
        return [name for name in milestones if not self._open[name]]
