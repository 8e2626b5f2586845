"""The plan as a checkpoint holds it."""

from collections.abc import Iterable

from runtime.git.repo import Repo
from runtime.plan import task_text
from runtime.plan.plan import Plan, is_part
from runtime.plan.sources import Source
from runtime.plan.values import INDEX, TASK_PLACES, TASKS, Changes, Task
from runtime.workspace.work import Work


def plan_in(repo: Repo, tree: str, places: Iterable[str] = TASK_PLACES) -> Plan:
    entries = repo.trees.entries(tree, *(repo.tree_path(place) for place in places))
    files = {repo.in_project(path): content for path, content in repo.trees.contents(entries).items()}
    return Plan({path: Source.of(path, content) for path, content in files.items() if is_part(path)})


def with_changes(repo: Repo, tree: str, changes: Changes) -> str:
    entries = {
        path: None if text is None else repo.trees.write(text.encode()) for path, text in changes.items()
    }
    return repo.trees.edit(tree, {repo.tree_path(path): entry for path, entry in entries.items()})


def apply(work: Work, changes: Changes) -> None:
    """Make these changes part of the run's work. The index is brought into step when it lands."""
    work.move_to(with_changes(work.repo, work.tree, {p: t for p, t in changes.items() if p != INDEX}))


def changed_task_files(work: Work) -> list[str]:
    return [path for path in work.changed_files() if path.startswith(f"{TASKS}/") and is_part(path)]


def index_in_step(plan: Plan, numbers: Iterable[int], removed: Iterable[int] = ()) -> Changes:
    """The rows of these tasks as their files have them."""
    rows: dict[int, Task | None] = dict.fromkeys(removed)
    rows |= {number: plan.tasks[number] for number in numbers if number in plan.tasks}
    return {INDEX: task_text.edited_index(plan.editable(INDEX), plan.tasks, rows)} if rows else {}
