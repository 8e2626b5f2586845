"""Two things that only the user can supply, and that are cheaper before a build than after it."""

import re
from collections.abc import Collection, Mapping, Sequence

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.markdown import label
from runtime.plan import words
from runtime.plan.brief import says
from runtime.plan.graph import order
from runtime.plan.plan import Plan
from runtime.plan.records import decisions, env
from runtime.plan.values import Decision, Task
from runtime.project import Project

# a checkpoint → the question and answer of the log that passes it
_WAYS_PAST = {
    "theme": ("Is a theme to be chosen before the screens are built?", "Keep the default look"),
    "env": ("Is the foundation to wait for the stack's keys?", "Build without the keys"),
}
_NO_BROWSER = re.compile(
    r"(?i)\b(?:cli|tui|terminal|command.line|textual|ratatui|bubble ?tea|curses|ink|api)\b"
)


def accept(project: Project, checkpoint: str) -> Decision:
    return decisions.decide(project, checkpoint, *_WAYS_PAST[checkpoint])


def check(project: Project, plan: Plan, numbers: Collection[int]) -> None:
    """Raise if these tasks, built in order, would meet a checkpoint. The message says how to pass each."""
    if not (foundations := of_kind(plan, "foundation")):
        return
    due = {"env": _keys, "theme": _theme}
    closed = {words.key(log.command) for log in plan.decisions if log.status == "closed"}
    found = (
        reason(project, plan, foundations, numbers) for name, reason in due.items() if name not in closed
    )
    if message := " ".join(filter(None, found)):
        raise ImpError(message)


def check_goal(project: Project, plan: Plan, limit: int) -> None:
    """For every task that a goal can reach, so that it does not stop halfway with nobody there."""
    if 0 < limit <= len(plan.frontier):
        return check(project, plan, plan.frontier[:limit])
    reached, done = set(), {number for number, task in plan.tasks.items() if task.status == "done"}
    for task in map(plan.tasks.__getitem__, order(plan.blockers)):
        if task.status == "pending" and all(each in done or each in reached for each in task.blocked_by):
            reached.add(task.number)
    check(project, plan, reached)


def of_kind(plan: Plan, kind: str) -> list[Task]:
    return [task for task in plan.tasks.values() if says(_brief(plan, task, "Kind"), "Kind", kind)]


def _keys(project: Project, _: Plan, foundations: list[Task], numbers: Collection[int]) -> str:
    held = next((task for task in foundations if task.number in numbers), None)
    if not held or not (missing := [key.name for key in env.needed_keys(project.root) if not key.found_in]):
        return ""
    return (
        f"The foundation, task {held.number:02}, needs {text.listing(missing)} in .env.local: "
        "`imp env-check` says where to get each, and `imp decision accept env` builds without."
    )


def _theme(project: Project, plan: Plan, foundations: list[Task], numbers: Collection[int]) -> str:
    laid = [task for task in foundations if task.status == "done" or task.number in numbers]
    before = with_blockers(plan.blockers, [task.number for task in foundations])
    screens = [task for task in plan.tasks.values() if task.number not in before and may_show(plan, task)]
    held = [f"{task.number:02}" for task in screens if task.number in numbers]
    is_too_late = any(task.status == "done" for task in screens)
    if is_too_late or not (laid and held and has_screens(env.choices(project.root))):
        return ""
    first = (
        "" if laid[0].status == "done" else f"build the foundation with `imp task {laid[0].number}`, then "
    )
    return (
        f"The theme must be settled before {'tasks' if held[1:] else 'task'} {text.listing(held, 3)}: "
        f"{first}type /theme in your agent, or keep the default look with `imp decision accept theme`."
    )


def has_screens(stack: Mapping[str, str]) -> bool:
    return any(
        re.fullmatch(r"front.*|ui|web", words.key(layer)) and not _NO_BROWSER.search(choice)
        for layer, choice in stack.items()
    )


def may_show(plan: Plan, task: Task) -> bool:
    brief = _brief(plan, task, "Surface")
    return not brief or says(brief, "Surface", "ui")


def _brief(plan: Plan, task: Task, name: str) -> str:
    """Its brief or else its file, whichever has this label."""
    texts = (plan.text(path) or "" for path in (task.brief, task.file) if path)
    return next((each for each in texts if name.lower() in each.lower() and label(each, name)), "")


def with_blockers(blockers: Mapping[int, Sequence[int]], pending: list[int]) -> set[int]:
    found = set(pending)
    while pending:
        pending += (new := set(blockers.get(pending.pop(), ())) - found)
        found |= new
    return found
