"""The form that starts a run. It closes with the run's id."""

import asyncio
from contextlib import suppress
from importlib import import_module

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Label

from runtime.base.errors import ImpError
from runtime.plan.read import read_plan
from runtime.plan.values import Task
from screens.store import Store
from widgets.dialogs import Choose, Dialog, line_field, option, text_field
from widgets.picker import Picker

DEFAULT_WORKFLOW = "build_test"


class RunForm(Dialog[str]):
    """What starting and resuming share: some words, another model, and one switch."""

    BINDINGS = [
        Binding("tab", "app.focus_next", "Next field", id="form.next", priority=True),
        Binding("ctrl+j,shift+enter", "new_line", "New line", id="form.new_line"),
        Binding("ctrl+l", "switch", "Change", show=False, id="form.switch"),
    ]
    DEFAULT_CSS = """
    RunForm {
        Label { text-style: bold; }
        #switch { text-style: none; }
        TextArea { height: 3; }
    }
    """
    SWITCH: tuple[str, str]  # what it says when off, and when on

    def __init__(self, title: str, words: str, placeholder: str) -> None:
        super().__init__(title)
        self.words = text_field(words, placeholder)
        self._model = line_field(placeholder="As it is. Or as in: opus high; planner=sonnet")
        self.switch = Label(id="switch")
        self._is_switched = self._has_chosen = False

    def launch(self, words: str, llm: list[str], switched: bool) -> str:
        """Called off the UI thread."""
        raise NotImplementedError

    def compose_body(self) -> ComposeResult:
        yield from (Label("Model"), self._model, self.switch)

    def on_mount(self) -> None:
        self._show_switch()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "new_line" or self.words.has_focus

    def action_new_line(self) -> None:
        self.words.insert("\n")

    def action_switch(self) -> None:
        self._is_switched, self._has_chosen = not self._is_switched, True
        self._show_switch()

    def action_submit(self) -> None:
        # Behind the letters that the field has yet to take in.
        (self.focused or self).call_later(self._submit)

    def _submit(self) -> None:
        words, llm = self.words.text, [spec.strip() for spec in self._model.value.split(";") if spec.strip()]
        self.attempt(lambda: self.launch(words, llm, self._is_switched))

    def _show_switch(self) -> None:
        said = self.SWITCH[self._is_switched]
        self.switch.update(Content.assemble(said, ("  ^l", "bold $text-accent"), " Change"))


class StartRun(RunForm):
    BINDINGS = [
        Binding("enter,ctrl+s", "submit", "Start", id="start.start", priority=True),
        Binding("ctrl+t", "pick_task", "Task", id="start.task"),
    ]
    DEFAULT_CSS = "StartRun Picker, StartRun Picker:focus { border: none; }"
    SWITCH = ("Accepted work lands on your branch", "Accepted work waits on a branch for your review")

    def __init__(self, store: Store, request: str = "") -> None:
        super().__init__("Start a run", request, "What to do, or the path of a task or a brief")
        self._project = store.project
        self._workflows = Picker("", "workflows", keeps_cursor=True)

    def compose_body(self) -> ComposeResult:
        yield from (Label("Request"), self.words, Label("Workflow"), self._workflows)
        yield from super().compose_body()

    def on_mount(self) -> None:
        self._workflows.show([DEFAULT_WORKFLOW], lambda name: option(name, "…", 15))
        self.run_worker(self._list_workflows())

    def on_resize(self) -> None:
        # Three rows are kept for a refusal.
        self.words.styles.height = lines = max(min(self.size.height - 24, 8), 3)
        self._workflows.styles.height = max(min(self.size.height - 12 - lines, 15), 1)

    def action_pick_task(self) -> None:
        self.run_worker(self._pick_task(), group="task", exclusive=True)

    def launch(self, words: str, llm: list[str], switched: bool) -> str:
        from runtime.actions.launch import launch
        from runtime.workflows.launch.start import prepare_run
        from runtime.workflows.launch.tasks import pick_task, prepare_task

        workflow = self._workflows.selected or DEFAULT_WORKFLOW
        land = not switched if self._has_chosen else None
        if task := self._task_named(words):  # so that its proof is run, and landing marks it done
            attempt = prepare_task(
                self._project,
                pick_task(self._project, task.number),
                workflow=workflow,
                llm=llm,
                land=land,
            )
            return launch(attempt)
        return launch(prepare_run(self._project, workflow, words, llm=llm, land=land))

    async def _list_workflows(self) -> None:
        # This loads all that a run needs, which takes long enough to hold up the typing.
        catalog = await asyncio.to_thread(import_module, "runtime.workflows.catalog")
        workflows, problems = await asyncio.to_thread(catalog.workflows_of, self._project)
        with suppress(ImpError):  # starting tells of a broken roster
            settings = await asyncio.to_thread(
                import_module("runtime.config.settings").project_settings, self._project
            )
            if settings.landing.mode == "review" and not self._has_chosen:
                self._is_switched = True
                self._show_switch()
        if problems:
            self.refuse(next(iter(problems.values())))
        self._workflows.show(list(workflows), lambda name: option(name, workflows[name].description, 15))
        if self.words.text and (task := await asyncio.to_thread(self._task_named, self.words.text)):
            self._suggest(task)

    async def _pick_task(self) -> None:
        plan = await asyncio.to_thread(read_plan, self._project.root)
        ready = {f"{number} {plan.tasks[number].title}": plan.tasks[number] for number in plan.frontier}
        if not ready:
            return self.refuse("No task is ready. The Work tab shows what each is waiting for.")
        if chosen := await self.app.push_screen_wait(Choose("Tasks that are ready", list(ready))):
            task = ready[chosen]
            self.words.replace(task.brief or task.file or task.title, (0, 0), self.words.document.end)
            self._suggest(task)

    def _suggest(self, task: Task) -> None:
        if task.workflow in self._workflows.keys:
            self._workflows.select(self._workflows.keys.index(task.workflow))

    def _task_named(self, words: str) -> Task | None:
        """By its file or its brief. A task that is only a row of the index has just its title."""
        tasks = read_plan(self._project.root).tasks.values()
        return next((task for task in tasks if words.strip() in (task.brief, task.file or task.title)), None)
