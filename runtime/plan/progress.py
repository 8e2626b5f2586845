"""How far the plan has come, from its tasks, index and milestones alone."""

from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from runtime.plan.sources import stamps
from runtime.plan.values import TASK_PLACES, Status, Task


class Progress(NamedTuple):
    counts: dict[Status, int]  # has every status
    frontier: list[int]
    next: Task | None
    problems: int

    @property
    def total(self) -> int:
        return sum(self.counts.values())


def signature(root: Path) -> int:
    """Differs whenever `progress` may, and is 0 if there is no plan. It opens no file."""
    found = stamps(root, *TASK_PLACES)
    return hash(frozenset(found.items())) if found else 0


def progress(root: Path, taken: Container[int] = ()) -> Progress:
    from runtime.plan.read import PlanReader  # a project with no plan never pays for loading the parsers

    plan = PlanReader(root, *TASK_PLACES).read()
    ready = [number for number in plan.frontier if number not in taken]
    return Progress(plan.counts, ready, plan.tasks[ready[0]] if ready else None, len(plan.problems))
