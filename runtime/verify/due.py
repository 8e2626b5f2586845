"""Which holdout probes count."""

from pathlib import Path

from runtime.plan.read import PlanReader
from runtime.plan.values import TASK_PLACES
from runtime.project import Project
from runtime.verify.gates import holdout


def due_probes(project: Project, task: int | None = None) -> list[Path]:
    """An unfinished task's probes count only in the runs of that `task`."""
    owners = {probe: holdout.task_of(probe.name) for probe in holdout.probes(project)}
    tasks = PlanReader(project.root, *TASK_PLACES).read().tasks if any(owners.values()) else {}
    early = {number for number in tasks if tasks[number].status != "done"} - {task}
    return [probe for probe, owner in owners.items() if owner not in early]
