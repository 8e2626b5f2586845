"""Where a task stands, in the marks and words that the command line and the cockpit share."""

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
STANDINGS: dict[Status, Standing] = {
    "pending": Standing("○", "pending", "plain"),
    "in-progress": Standing("◐", "in progress", "warn"),
    "blocked": Standing("■", "blocked", "bad"),
    "deferred": Standing("»", "deferred", "quiet"),
    "done": Standing("✓", "done", "good"),
}


def standing(plan: Plan, task: Task) -> Standing:
    if task.fault:
        return Standing("✗", "unreadable", "bad")
    if task.status != "pending":
        return STANDINGS[task.status]
    if not (waits := plan.waits_for(task)):
        return Standing("▸", "ready", "phase")
    names = [f"{number:02}" + "?" * (number not in plan.tasks) for number in waits[:3]]
    more = f" +{len(waits) - 3}" if len(waits) > 3 else ""
    is_stuck = any(number not in plan.tasks for number in waits)
    return Standing("○", f"after {', '.join(names)}{more}", "bad" if is_stuck else "plain")


def summary(plan: Plan) -> str:
    counts = plan.counts
    others = [
        f"{counts[status]} {STANDINGS[status].words}"
        for status in ("in-progress", "blocked", "deferred")
        if counts[status]
    ]
    return " · ".join(
        [
            f"{counts['done']} of {text.count(len(plan.tasks), 'task')} done",
            f"{len(plan.frontier)} ready",
            *others,
        ]
    )
