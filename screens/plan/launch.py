"""The forms that start a task, a goal or the mapping of a PRD. What they call loads on use, being slow to."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from textual.binding import Binding

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.plan.records.mode import find_prd
from runtime.plan.values import LAST_NUMBER, Task
from runtime.project import Project
from widgets.goal.values import Goal
from widgets.hints import key_for
from widgets.plan.form import Entry, Form

_PLACES = {
    "checkout": "in your checkout",
    "branch": "on a branch, for your review",
    "pr": "in a pull request",
    "one": "in one pull request",
    "each": "in a pull request for each task",
}
_PRD_HINT = "ai-docs/PRD.md. Or another file, or the idea in words"


class Launch(Form):
    """`start` gets every field's value, and returns what to tell the user. `options` are read in a thread."""

    BINDINGS = [Binding("enter,ctrl+s", "save", "Start", id="launch.start")]
    DEFAULT_CSS = "Launch #dialog { width: 78; }"

    def __init__(
        self,
        title: str,
        entries: Sequence[Entry],
        start: Callable[[dict[str, str]], str],
        **options: Callable[[], dict[str, str]],
    ) -> None:
        super().__init__(title, entries, lambda typed: start({e.name: e.value for e in entries} | typed))
        self._options = options

    def on_mount(self) -> None:
        self.run_worker(self._list_options())

    async def _list_options(self) -> None:
        for name, read in self._options.items():
            with suppress(ImpError, OSError):  # starting says what is wrong
                self.offer(name, await asyncio.to_thread(read))


def task_form(project: Project, task: Task) -> Launch:
    def start(given: dict[str, str]) -> str:
        from runtime.actions.launch import launch
        from runtime.workflows.launch.tasks import fullest_workflow, pick_task, prepare_task

        chosen, usual = pick_task(project, task.number), fullest_workflow(project, light=True)
        workflow, pr = given["workflow"], bool(given["pr"])
        run = launch(prepare_task(project, chosen, workflow=workflow, usual=usual, llm=_llm(given), pr=pr))
        return (
            f"Task {task.number:02} has started, as the run {run}. "
            f"Press {key_for('plan.open_run', 'o')} to watch it."
        )

    def places() -> dict[str, str]:
        from runtime.workflows.launch.start import target_for

        return _places(target_for(project, None), "pr")

    own = f"{task.workflow}, its own" if task.workflow else ""
    entries = [_workflow("", own), _model("", task.model), _place()]
    return Launch(
        f"Run task {task.number:02}: {task.title}",
        entries,
        start,
        workflow=lambda: _workflows(project, True, own),
        pr=places,
    )


def goal_form(project: Project, last: Goal | None, has_tasks: bool) -> Launch:
    from runtime.cluster.status import read_status

    def start(given: dict[str, str]) -> str:
        from runtime.goal import mapping
        from runtime.goal.journal import Options, usual_jobs

        jobs, limit = number_in(given, "jobs", LAST_NUMBER), number_in(given, "limit", LAST_NUMBER)
        cluster = bool(given.get("cluster"))
        jobs = jobs or usual_jobs(cluster)
        options = Options(jobs, given["workflow"], light, limit, _llm(given), given["pr"], cluster)
        if mapping.launch(project, given["prd"].strip() or ("" if has_tasks else usual_prd()), options):
            return "The plan will wait for your approval, and the building follows that."
        return "The goal is under way. Closing the cockpit does not end it."

    def usual_prd() -> str:
        if not (found := find_prd(project.root)):
            raise ImpError("There are no tasks yet. Name a PRD, or say in words what to build.")
        return str(project.root / found)

    def places() -> dict[str, str]:
        from runtime.goal.opening import usual_pr

        return _places(usual_pr(project) or "checkout", "one", "each")

    old = last.options if last and last.state != "finished" else None  # the new goal goes on from that one
    light, status = bool(old and old.light), read_status()
    usual = "3 tasks at a time" + ", or one for each slot of the cluster" * bool(status)
    entries = [
        Entry("jobs", "Jobs", str(old.jobs or "") if old else "", usual),
        _workflow(old.workflow if old else ""),
        Entry("limit", "Limit", str(old.limit or "") if old else "", "All tasks. Or how many to start"),
        _model("; ".join(old.llm) if old else ""),
        _place(),
    ]
    if status:
        machines = {
            "": "this machine",
            "yes": f"the cluster, with {text.count(len(status.workers), 'worker')}",
        }
        entries.append(Entry("cluster", "Runs on", "yes" * bool(old and old.cluster), options=machines))
    title = "Go on with the goal" if old else "Start a goal: build every task that is or becomes ready"
    if has_tasks:
        entries.append(Entry("prd", "Plan first", hint="No. Or a PRD's path, or the idea in words"))
    else:
        title = "Start a goal: plan it, and build it once you approve"
        entries.insert(0, Entry("prd", "PRD", hint=_PRD_HINT))
    return Launch(title, entries, start, workflow=lambda: _workflows(project, light), pr=places)


def map_form(project: Project) -> Launch:
    def start(given: dict[str, str]) -> str:
        from runtime.actions.launch import launch
        from runtime.workflows.launch.tasks import prepare_map

        launch(prepare_map(project, given["prd"], approved=False, llm=_llm(given)))
        return "The planner is at work. Its plan will wait for your approval."

    entries = [Entry("prd", "PRD", hint=_PRD_HINT), _model("")]
    return Launch("Map a PRD into milestones and tasks", entries, start)


def _workflow(value: str, default: str = "") -> Entry:
    return Entry("workflow", "Workflow", value, options={"": default or "the default"})


def _place() -> Entry:
    return Entry("pr", "Lands", options={"": "as usual"})


def _places(usual: str, *others: str) -> dict[str, str]:
    return {"": _PLACES[usual], **{name: _PLACES[name] for name in others if name != usual}}


def _model(value: str, own: str = "") -> Entry:
    return Entry("model", "Model", value, f"{own or 'As it is'}. Or as in: opus high; planner=sonnet")


def number_in(given: dict[str, str], name: str, most: int) -> int:
    """0 for an empty field."""
    if (typed := given[name].strip()) and not (typed.isdecimal() and 0 < int(typed[:9]) <= most):
        raise ImpError(f"{name.title()} takes a number from 1 to {most}, or nothing.")
    return int(typed or 0)


def _llm(given: dict[str, str]) -> list[str]:
    return [spec.strip() for spec in given["model"].split(";") if spec.strip()]


def _workflows(project: Project, light: bool, own: str = "") -> dict[str, str]:
    from runtime.workflows.catalog import workflows_of
    from runtime.workflows.launch.tasks import fullest_workflow

    named = {name: f"{name}: {each.description}" for name, each in workflows_of(project)[0].items()}
    return {"": own or f"{fullest_workflow(project, light)}, the default", **named}
