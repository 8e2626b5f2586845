"""Where a task stands, in the marks and words that the command line and the cockpit share."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple

from runtime.base import text
from runtime.plan.plan import Plan
from runtime.plan.values import Status, Task


class Standing(NamedTuple):
    mark: str
    words: str
    tone: Literal["phase", "plain", "quiet", "good", "warn", "bad"]


RUNNING = Standing("●", "running", "phase")
FAILED = Standing("✗", "failed", "bad")
HELD = Standing("!", "held for you", "warn")
IN_REVIEW = Standing("◇", "in review", "plain")
MERGED = Standing("✓", "merged", "good")  # and not pulled yet
STANDINGS: dict[Status, Standing] = {
    "pending": Standing("○", "pending", "plain"),
    "in-progress": Standing("◐", "in progress", "warn"),
    "blocked": Standing("■", "blocked", "bad"),
    "deferred": Standing("»", "deferred", "quiet"),
    "done": Standing("✓", "done", "good"),
}


Taken = Mapping[int, Standing]  # by task: what a run or the last goal says, beyond its file


def standing(plan: Plan, task: Task, taken: Taken | None = None) -> Standing:
    if task.fault:
        return Standing("✗", "unreadable", "bad")
    if taken and task.number in taken and task.status in ("pending", "in-progress"):
        return taken[task.number]
    if task.status != "pending":
        return STANDINGS[task.status]
    if not (waits := plan.waits_for(task)):
        return Standing("▸", "ready", "phase")
    names = [f"{number:02}" + "?" * (number not in plan.tasks) for number in waits[:3]]
    more = f" +{len(waits) - 3}" if len(waits) > 3 else ""
    is_stuck = any(number not in plan.tasks for number in waits)
    return Standing("○", f"after {', '.join(names)}{more}", "bad" if is_stuck else "plain")


def ready(plan: Plan, taken: Taken) -> list[int]:
    return [number for number in plan.frontier if number not in taken]


def summary(plan: Plan, taken: Taken) -> str:
    states = Counter(standing(plan, task, taken) for task in plan.tasks.values())
    named = [RUNNING, FAILED, HELD, IN_REVIEW, MERGED]
    named += [STANDINGS["in-progress"], STANDINGS["blocked"], STANDINGS["deferred"]]
    return " · ".join(
        [
            f"{plan.counts['done']} of {text.count(len(plan.tasks), 'task')} done",
            f"{len(ready(plan, taken))} ready",
            *(f"{states[state]} {state.words}" for state in named if states[state]),
        ]
    )
