"""The forms that start a task, a goal or the mapping of a PRD. What they call loads on use, being slow to."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from textual.binding import Binding

from runtime.base.errors import ImpError
from runtime.plan.values import LAST_NUMBER, Task
from runtime.project import Project
from widgets.goal.values import Goal
from widgets.hints import key_for
from widgets.plan.form import Entry, Form


class Launch(Form):
    """`start` gets every field's value, and returns what to tell the user."""

    BINDINGS = [Binding("enter,ctrl+s", "save", "Start", id="launch.start")]
    DEFAULT_CSS = "Launch #dialog { width: 78; }"

    def __init__(
        self,
        title: str,
        entries: Sequence[Entry],
        start: Callable[[dict[str, str]], str],
        workflows: Callable[[], dict[str, str]] | None = None,
    ) -> None:
        super().__init__(title, entries, lambda typed: start({e.name: e.value for e in entries} | typed))
        self._workflows = workflows

    def on_mount(self) -> None:
        self.run_worker(self._list_workflows())

    async def _list_workflows(self) -> None:
        with suppress(ImpError, OSError):  # starting says what is wrong
            if self._workflows:
                self.offer("workflow", await asyncio.to_thread(self._workflows))


def task_form(project: Project, task: Task) -> Launch:
    def start(given: dict[str, str]) -> str:
        from runtime.actions.launch import launch
        from runtime.workflows.launch.tasks import fullest_workflow, pick_task, prepare_task

        chosen, usual = pick_task(project, task.number), fullest_workflow(project, light=True)
        run = launch(prepare_task(project, chosen, workflow=given["workflow"], usual=usual, llm=_llm(given)))
        return (
            f"Task {task.number:02} has started, as the run {run}. "
            f"Press {key_for('plan.open_run', 'o')} to watch it."
        )

    own = f"{task.workflow}, its own" if task.workflow else ""
    entries = [_workflow("", own), _model("", task.model)]
    return Launch(
        f"Run task {task.number:02}: {task.title}", entries, start, lambda: _workflows(project, True, own)
    )


def goal_form(project: Project, last: Goal | None) -> Launch:
    def start(given: dict[str, str]) -> str:
        from runtime.goal import control
        from runtime.goal.journal import Options
        from runtime.workspace.pool import MOST_WORKSPACES

        jobs, limit = _number(given, "jobs", MOST_WORKSPACES), _number(given, "limit", LAST_NUMBER)
        control.launch(project, Options(jobs or Options.jobs, given["workflow"], light, limit, _llm(given)))
        return "The goal is under way. Closing the cockpit does not end it."

    old = last.options if last and last.state != "finished" else None  # the new goal goes on from that one
    light = bool(old and old.light)
    entries = [
        Entry("jobs", "Jobs", str(old.jobs) if old else "", "3 tasks at a time"),
        _workflow(old.workflow if old else ""),
        Entry("limit", "Limit", str(old.limit or "") if old else "", "All tasks. Or how many to start"),
        _model("; ".join(old.llm) if old else ""),
    ]
    title = "Go on with the goal" if old else "Start a goal: build every task that is or becomes ready"
    return Launch(title, entries, start, lambda: _workflows(project, light))


def map_form(project: Project) -> Launch:
    def start(given: dict[str, str]) -> str:
        from runtime.actions.launch import launch
        from runtime.workflows.launch.tasks import prepare_map

        launch(prepare_map(project, given["prd"], approved=False, llm=_llm(given)))
        return "The planner is at work. Its plan will wait for your approval."

    entries = [Entry("prd", "PRD", hint="ai-docs/PRD.md. Or another file, or the idea in words"), _model("")]
    return Launch("Map a PRD into milestones and tasks", entries, start)


def _workflow(value: str, default: str = "") -> Entry:
    return Entry("workflow", "Workflow", value, options={"": default or "the default"})


def _model(value: str, own: str = "") -> Entry:
    return Entry("model", "Model", value, f"{own or 'As it is'}. Or as in: opus high; planner=sonnet")


def _number(given: dict[str, str], name: str, most: int) -> int:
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
