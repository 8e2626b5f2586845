"""Tasks that may be ready by their files, but that the last goal left failed or held, or is running."""

from collections.abc import Mapping
from contextlib import suppress

from runtime.base.errors import ImpError
from runtime.goal.journal import Journal
from runtime.plan.standing import FAILED, HELD, RUNNING, Standing
from runtime.project import Project


def standings(journal: Journal) -> dict[int, Standing]:
    states = {"failed": FAILED, "held": HELD} | ({"running": RUNNING} if journal.header.is_live else {})
    return {
        record.task: states[record.standing]
        for record in journal.records.values()
        if record.task is not None and record.standing in states
    }


def taken_tasks(project: Project) -> Mapping[int, Standing]:
    with suppress(ImpError):  # `imp goal` and the Work tab tell of a damaged journal
        if journal := Journal.load(project):
            return standings(journal)
    return {}
