"""A goal whose work goes into pull requests: one for all of it, or one for each task."""

from runtime.base import text
from runtime.goal.journal import Header, Record
from runtime.landing.pulls import records
from runtime.landing.pulls.description import inert
from runtime.landing.pulls.request import Pull
from runtime.plan.plan import Plan
from runtime.plan.read import PlanReader
from runtime.plan.values import Task
from runtime.project import Project
from runtime.workflows.launch.pulls import check_has_plan, remote_of
from runtime.workflows.launch.start import new_id


class Requests(PlanReader):
    """Reads the plan as it will be once they are merged, so a task in review unblocks the next."""

    def __init__(self, project: Project, per_task: bool) -> None:
        super().__init__(project.root)
        self._project, self._remote, self.per_task = project, remote_of(project), per_task
        self._remote.look([each for each in records.every(project) if each.is_open])
        self._base, plan = self._remote.choose_base(), self.read()
        changed = {path for record in records.ahead(project) for path in record.plan}
        self._due = [each for each in plan.tasks.values() if each.status == "pending"]
        files = [each.file for each in self._due if each.file and each.file not in changed]
        check_has_plan(self._remote, self._base, files)
        self._shared = Pull(branch="", base=self._base)

    def read(self) -> Plan:
        changes = {path: new for record in records.ahead(self._project) for path, new in record.plan.items()}
        return super().read().after(changes)

    def take_up(self, header: Header) -> None:
        """The last goal's branch goes on until its request is merged or closed."""
        record = records.load(self._project, header.branch) if header.branch else None
        words = _title(self._due) if self._due and not self.per_task else "Close the milestones"
        if not header.branch or (record and record.shown.state != "open"):
            header.branch, record = self._remote.new_branch(f"goal {words}", new_id()), None
        self._shared = Pull(
            branch=header.branch, base=record.shown.base if record else self._base, title=words
        )

    def pull_for(self, plan: Plan, record: Record) -> Pull:
        """What is no task of the user's plan goes into the goal's own request."""
        if not self.per_task or record.task is None or record.is_extra:
            return self._shared
        branch = self._remote.new_branch(f"{record.key} {record.title}", new_id())
        return Pull(branch=branch, base=self.base_for(plan, record.task) or self._base)

    def base_for(self, plan: Plan, task: int) -> str | None:
        """The branch that holds all its blockers' work. None until enough of them are merged."""
        built = {number: each for each in records.every(self._project) for number in each.tasks}
        blockers = {n: built[n] for n in plan.blockers.get(task, ()) if n in built}
        if not (in_review := [number for number, each in blockers.items() if each.is_open]):
            return self._base
        if not self.per_task:
            return self._base if self.is_together(tuple(in_review)) else None
        for number in in_review:
            top, below = blockers[number].shown, _below(plan, number)
            if all(
                other in below
                or each.shown.branch == top.branch
                or self._remote.holds(top.head, each.merge_commit or each.shown.head)
                for other, each in blockers.items()
            ):
                return top.branch
        return None

    def is_together(self, tasks: tuple[int, ...]) -> bool:
        """Whether the goal's own branch has all of these, so that their milestone can be tried there."""
        apart = (each for each in records.every(self._project) if each.shown.branch != self._shared.branch)
        return not any(each.is_open and set(each.tasks) & set(tasks) for each in apart)


def _title(due: list[Task]) -> str:
    more = f", and {text.count(len(due) - 1, 'more task')}" * (len(due) > 1)
    return inert(text.headline(due[0].title, 80)) + more


def _below(plan: Plan, task: int) -> set[int]:
    found, pending = set[int](), [task]
    while pending:
        new = set(plan.blockers.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
