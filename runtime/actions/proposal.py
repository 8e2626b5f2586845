"""The plan of a `map` run that waits for approval, and how it differs from the user's."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from runtime.base.errors import ImpError
from runtime.git.repo import Repo
from runtime.landing import parking
from runtime.plan.plan import Plan
from runtime.plan.values import INDEX, MILESTONES, TASKS
from runtime.project import Project
from runtime.workflows.launch.resume import unfinished
from runtime.workspace import plan_trees

K = TypeVar("K")


class Proposal(NamedTuple):
    before: Plan
    after: Plan
    tasks: dict[int, str]  # `new`, `changed` or `removed`
    milestones: dict[str, str]  # likewise
    documents: dict[str, tuple[str, str]]  # any other file: likewise, and its text
    obstacle: str  # why it did not land when it was approved, or why the planner's last turn failed


def proposal(project: Project, run_id: str) -> Proposal:
    (row, state), repo = unfinished(project, run_id), Repo(project)
    if not (parked := state.landing.parked):
        raise ImpError(f"The run {run_id} has no plan waiting.")
    trees, (start, new) = repo.trees, parking.change_of(repo, parked)
    old = start.tree
    before, after = plan_trees.plan_in(repo, old), plan_trees.plan_in(repo, new)
    gone = [
        n for n, task in before.tasks.items() if task.file and n in after.tasks and not after.tasks[n].file
    ]
    after = after.after(plan_trees.index_in_step(after, (), gone))  # only landing mends the index
    texts = [
        {n: plan.text(task.file or "") or task.title for n, task in plan.tasks.items()}
        for plan in (before, after)
    ]
    stones = [{name: each[1:6] for name, each in plan.milestones.items()} for plan in (before, after)]
    documents = {
        name: (_kind(change.old, change.new), trees.text(change.new or change.old))
        for path, change in trees.changes(old, new).items()
        if (name := repo.in_project(path)) not in (INDEX, MILESTONES) and not name.startswith(f"{TASKS}/")
    }
    is_held = row["outcome"] == "not_landed" and parked.is_asked_for
    obstacle = "" if is_held else row["outcome_reason"] or ""
    return Proposal(before, after, _differences(*texts), _differences(*stones), documents, obstacle)


def _differences(old: Mapping[K, object], new: Mapping[K, object]) -> dict[K, str]:
    return {key: _kind(old.get(key), new.get(key)) for key in {**new, **old} if old.get(key) != new.get(key)}


def _kind(old: object, new: object) -> str:
    return "new" if old is None else "removed" if new is None else "changed"
