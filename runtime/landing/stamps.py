"""What imp itself adds to a landing: the floor, the plan's status and index, probes and the quick log."""

from collections.abc import Iterable, Sequence

from runtime.base import clock
from runtime.landing.apply import Sides, Stamp
from runtime.landing.quick_log import QuickLog
from runtime.plan import task_text
from runtime.plan.plan import Plan
from runtime.plan.values import DOCS, INDEX, TASK_PLACES, Changes
from runtime.plan.words import number_of
from runtime.run.run import Run
from runtime.verify.gates import floor, holdout
from runtime.workspace import plan_trees


def of(run: Run) -> list[Stamp]:
    stamps: list[Stamp] = [_Floor(run), _Plan(run), _Probes(run), QuickLog(run)]
    return [stamp for stamp in stamps if stamp.paths]


def is_plan_only(run: Run, paths: Iterable[str] | None = None) -> bool:
    """Whether a run for the plan has changed nothing else, or these paths are nothing else."""
    for_plan = run.state.job.in_goal or run.state.job.task is not None or run.state.workflow == "map"
    names = map(run.repo.in_project, run.changes() if paths is None else paths)
    return for_plan and all(name.startswith(f"{DOCS}/") for name in names)


class _Floor:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.paths: Sequence[str] = (
            [run.repo.floor] if run.state.floor and not run.repo.ignores(run.repo.floor) else []
        )

    def __call__(self, sides: Sides) -> Sides:
        state, trees, path = self._run.state, self._run.repo.trees, self.paths[0]
        state.floor_stamp = state.floor_stamp or clock.stamp()
        old = trees.entry(sides.commit, path)
        if not (content := floor.stamped(trees.text(old), state.floor, state.floor_stamp)):
            return sides
        new = trees.write(content.encode())
        if any(trees.entry(side, path) not in (old, new) for side in sides[1:]):
            return sides  # the user has altered it
        stamped = {side: trees.edit(side, {path: new}) for side in set(sides)}
        return Sides(*(stamped[side] for side in sides))


class _Plan:
    """Marks the run's task done, and gives each task that it changed its row in the index."""

    def __init__(self, run: Run) -> None:
        self._repo, job = run.repo, run.state.job
        self._done = job.task
        by_code = job.in_goal or run.state.workflow == "map"
        self._files = [*plan_trees.changed_task_files(run)] if by_code else []
        self._files += [job.file] if job.file and job.task is not None else []
        places = [INDEX, *self._files] if self._files or job.task is not None else []
        self._places = list(dict.fromkeys(places))
        self.paths: Sequence[str] = [plan_trees.tree_path(run.repo, place) for place in self._places]

    def __call__(self, sides: Sides) -> Sides:
        repo = self._repo
        on_disk = plan_trees.plan_in(repo, sides.files, self._places)
        if INDEX not in on_disk.sources:  # a new index lists every task
            on_disk = plan_trees.plan_in(repo, sides.files, TASK_PLACES)
        stamped = {sides.files: plan_trees.with_changes(repo, sides.files, self._changes(on_disk))}
        for side in {sides.commit, sides.staged} - stamped.keys():
            plan = plan_trees.plan_in(repo, side, self._places)
            # A file that was never committed goes in whole, unless git ignores it.
            absent = [place for place in self._places if place not in plan.sources]
            taken = plan_trees.plan_in(repo, stamped[sides.files], absent) if absent else Plan({})
            changes: Changes = {
                place: source.text for place, source in taken.sources.items() if not source.fault
            }
            changes |= self._changes(plan.after(changes))
            ignored = {place for place in absent if repo.ignores(plan_trees.tree_path(repo, place))}
            kept = {place: text for place, text in changes.items() if place not in ignored}
            stamped[side] = plan_trees.with_changes(repo, side, kept)
        return Sides(*(stamped[side] for side in sides))

    def _changes(self, plan: Plan) -> Changes:
        changes: Changes = {}
        numbers = {number for file in self._files if (number := number_of(file)) is not None}
        if self._done is not None and (task := plan.tasks.get(self._done)):
            if not task.file:
                rows = {task.number: task._replace(status="done")}
                return {INDEX: task_text.edited_index(plan.editable(INDEX), plan.tasks, rows)}
            changes[task.file] = task_text.edited_file(
                plan.editable(task.file), task.number, {"status": "done"}
            )
            plan = plan.after(changes)
        removed = {number for number in numbers if number not in plan.tasks or not plan.tasks[number].file}
        return changes | plan_trees.index_in_step(plan, numbers - removed, removed)


class _Probes:
    """A task's sealed probes are committed with it."""

    def __init__(self, run: Run) -> None:
        self._trees, task = run.repo.trees, run.state.job.task
        own = [name for name in run.state.probes if task is not None and holdout.task_of(name) == task]
        paths = (f"{run.repo.probes}/{name}" for name in own)
        self.paths: Sequence[str] = [path for path in paths if not run.repo.ignores(path)]

    def __call__(self, sides: Sides) -> Sides:
        probes = self._trees.entries(sides.files, *self.paths)
        return Sides(
            self._trees.edit(sides.commit, probes), self._trees.edit(sides.staged, probes), sides.files
        )
