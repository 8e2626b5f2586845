"""What imp itself adds to a landing for the plan: a task's status, its row in the index, and its probes."""

from collections.abc import Sequence

from runtime.landing.apply import Sides
from runtime.plan import task_text
from runtime.plan.brief import Assignment
from runtime.plan.plan import Plan
from runtime.plan.values import INDEX, TASK_PLACES, Changes
from runtime.plan.words import number_of
from runtime.verify import holdout
from runtime.workspace import plan_trees
from runtime.workspace.work import Work


class PlanStatus:
    """Marks the run's task done, and gives each task that it changed its row in the index."""

    def __init__(self, work: Work, job: Assignment, keeps_index: bool) -> None:
        self._repo, self._done = work.repo, job.task
        self._files = plan_trees.changed_task_files(work) if keeps_index else []
        self._files += [job.file] if job.file and job.task is not None else []
        places = [INDEX, *self._files] if self._files or job.task is not None else []
        self._places = list(dict.fromkeys(places))
        self.paths: Sequence[str] = [work.repo.tree_path(place) for place in self._places]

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
            ignored = {place for place in absent if repo.ignores(repo.tree_path(place))}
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


class SealedProbes:
    """A task's probes are committed with it."""

    def __init__(self, work: Work, task: int | None) -> None:
        self._trees = work.trees
        own = [name for name in work.state.probes if task is not None and holdout.task_of(name) == task]
        paths = (f"{work.repo.probes}/{name}" for name in own)
        self.paths: Sequence[str] = [path for path in paths if not work.repo.ignores(path)]

    def __call__(self, sides: Sides) -> Sides:
        probes = self._trees.entries(sides.files, *self.paths)
        return Sides(
            self._trees.edit(sides.commit, probes), self._trees.edit(sides.staged, probes), sides.files
        )
