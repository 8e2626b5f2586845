"""Tasks that may be ready by their files, but are in review, or that the last goal has taken or given up."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from runtime.base.errors import ImpError
from runtime.goal.journal import Journal
from runtime.plan.standing import FAILED, HELD, IN_REVIEW, MERGED, RUNNING, Standing
from runtime.project import Project

if TYPE_CHECKING:
    from runtime.trace.pulls import PullState


def standings(journal: Journal) -> dict[int, Standing]:
    states = {"failed": FAILED, "held": HELD} | ({"running": RUNNING} if journal.header.is_live else {})
    return {
        record.task: states[record.standing]
        for record in journal.records.values()
        if record.task is not None and record.standing in states
    } | _in_requests(journal.project)


def of_request(pull: "PullState") -> Standing:
    return IN_REVIEW if pull.state == "open" else MERGED


def _in_requests(project: Project) -> dict[int, Standing]:
    if not project.pulls.exists():
        return {}
    from runtime.landing.pulls.records import by_task  # slow to load

    return {task: of_request(each) for task, each in by_task(project).items()}


def taken_tasks(project: Project) -> Mapping[int, Standing]:
    with suppress(ImpError):  # `imp goal` and the Work tab tell of a damaged journal
        return standings(journal) if (journal := Journal.load(project)) else _in_requests(project)
    return {}
