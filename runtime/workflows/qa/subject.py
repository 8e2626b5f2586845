"""What a QA run is about: a milestone, a spec or a task."""

from typing import NamedTuple

from runtime.base import text
from runtime.base.errors import UsageError
from runtime.base.patterns import lazy
from runtime.base.text import bullets
from runtime.plan.plan import Plan
from runtime.plan.values import MILESTONES, QA_REPORTS

_NAME = lazy(r"(m|milestone|spec|task|)[\s#-]*([0-9]{1,4})")


class Subject(NamedTuple):
    key: str  # M1, spec-0003 or task-07
    title: str
    description: str  # for the agents

    @property
    def folder(self) -> str:
        return tests_folder(self.key)


def tests_folder(key: str) -> str:
    """TypeScript's wildcards skip a dotted folder, and under `e2e/` no later run may weaken the tests."""
    return f"{QA_REPORTS}/.browser/e2e/{key}"


def find_subject(plan: Plan, request: str, file: str | None = None) -> Subject:
    """`file` is the request's path, if it was given as one."""
    subjects = {each.key: each for each in _subjects(plan)}
    files = {spec.file: f"spec-{spec.number:04}" for spec in plan.specs}
    files |= {path: f"task-{n:02}" for n, task in plan.tasks.items() if (path := task.file)}
    if found := subjects.get(files.get(file or "") or _key(request)):
        return found
    known = [*plan.milestones, *(f"spec {spec.number:04}" for spec in plan.specs)]
    known += [f"task {number:02}" for number in plan.tasks]
    fix = f"The plan has {text.listing(known, 8)}." if known else "The plan is empty; `imp map` writes one."
    given = text.headline(file or request, 60)
    raise UsageError(f"`{given}` is not a milestone, spec or task that QA could test. {fix}")


def describe_milestone(plan: Plan, name: str) -> str:
    milestone = plan.milestones[name]
    tasks = (f"{number:02} {plan.tasks[number].title}" for number in milestone.tasks if number in plan.tasks)
    conditions = bullets(milestone.done_when or [milestone.goal or milestone.name])
    parts = (
        f"# {name} — {milestone.name}",
        milestone.goal,
        "Done when:",
        conditions,
        "Its tasks:",
        bullets(tasks),
    )
    return "\n\n".join(filter(None, parts)) + "\n"


def _key(request: str) -> str:
    if not (named := _NAME.fullmatch(request.strip().lower())):
        return ""
    kind, number = named[1] or ("spec" if len(named[2]) == 4 else "task"), int(named[2])
    return {"spec": f"spec-{number:04}", "task": f"task-{number:02}"}.get(kind, f"M{number}")


def _subjects(plan: Plan) -> list[Subject]:
    def quoted(file: str | None, title: str) -> str:
        return f"From `{file}`:\n\n{text.shorten(plan.text(file) or '', 40_000)}" if file else f"# {title}"

    return [
        *(
            Subject(name, each.name, f"From `{MILESTONES}`:\n\n{describe_milestone(plan, name)}")
            for name, each in plan.milestones.items()
        ),
        *(
            Subject(f"spec-{each.number:04}", each.title, quoted(each.file, each.title))
            for each in plan.specs
        ),
        *(
            Subject(f"task-{n:02}", each.title, quoted(each.file, each.title))
            for n, each in plan.tasks.items()
        ),
    ]
