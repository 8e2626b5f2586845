"""Holdout probes: acceptance checks that agents never see."""

import os
import re
import shlex
from pathlib import Path

from runtime.plan.plan import Plan
from runtime.plan.read import PlanReader
from runtime.plan.values import TASK_PLACES
from runtime.project import Project
from runtime.workspace.plan_trees import plan_in
from runtime.workspace.work import Work

_INTERPRETERS = {".mjs": "node", ".py": "python3"}


def folder(project: Project) -> Path:
    return project.data / "holdout"


def probes(project: Project) -> list[Path]:
    """A name that starts with `_` is a helper or a deferred probe."""
    files = sorted(path for path in folder(project).glob("[!_.]*") if path.is_file())
    return [path for path in files if path.suffix in _INTERPRETERS or os.access(path, os.X_OK)]


def task_of(name: str) -> int | None:
    """A probe named `07-login.py` belongs to task 07."""
    return int(found[1]) if (found := re.match(r"_?(\d{1,4})[-_]", name)) else None


def plan_for(work: Work, head: str | None = None) -> Plan | None:
    """For a run on other files than the checkout's, whose plan has other tasks done."""
    if work.state.is_like_checkout or not (work.state.start and probes(work.repo.project)):
        return None
    return plan_in(work.repo, work.trees.of(head or work.start.head))


def due(project: Project, task: int | None = None, plan: Plan | None = None) -> list[Path]:
    """An unfinished task's probes count only in the runs of that `task`."""
    owners = {probe: task_of(probe.name) for probe in probes(project)}
    tasks = (plan or PlanReader(project.root, *TASK_PLACES).read()).tasks if any(owners.values()) else {}
    early = {number for number in tasks if tasks[number].status != "done"} - {task}
    return [probe for probe, owner in owners.items() if owner not in early]


def command(project: Project, probe: Path) -> str:
    """Run from the project's root, from where a Python probe can import the project."""
    path = shlex.quote(os.path.relpath(probe, project.root))
    if probe.suffix == ".py":
        return f'PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}$PWD" python3 {path}'
    return f"{_INTERPRETERS.get(probe.suffix, '')} {path}".strip()
