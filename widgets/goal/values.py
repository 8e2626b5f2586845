"""What the store hands to the views of a goal."""

from typing import TYPE_CHECKING, NamedTuple

from runtime.plan.standing import Standing

if TYPE_CHECKING:  # these are slow to load, and only a project that has had a goal needs them
    from runtime.cluster.status import Status
    from runtime.goal.journal import Options, Record
    from runtime.goal.report import Report


class Activity(NamedTuple):
    """What a run or the goal says of a task, beyond its file."""

    state: Standing | None = None  # in place of the one that its file gives
    run: str = ""
    reason: str = ""


class Goal(NamedTuple):
    state: str  # one of those of `runtime.goal.control.state`
    options: "Options"
    done: int
    total: int
    lanes: "tuple[Record | None, ...]"  # one for each job
    failed: int
    held: int
    report: "Report | None"  # once it has ended
    cluster: "Status | None" = None  # while the goal uses one that is running

    @property
    def is_live(self) -> bool:
        return self.state in ("under way", "paused", "stopping")
