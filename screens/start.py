"""The form that starts a run. It closes with the run's id."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Checkbox, Label

from runtime.base.errors import ImpError
from runtime.engines.catalog import DEFAULT
from runtime.engines.events import EngineChoice
from runtime.plan.read import read_plan
from runtime.plan.values import Task
from screens.composer import Composer
from screens.store import Store
from widgets.dialogs import Choose, Dialog, line_field
from widgets.hints import key_for
from widgets.options import Options
from widgets.spans import noted

if TYPE_CHECKING:  # slow to load
    from runtime.run.spec import Objective

DEFAULT_WORKFLOW = "build_test"
_VERSUS = re.compile(r"(?:^|\s+)vs\.?(?:\s+|$)", re.IGNORECASE)


def _with_key(name: str, key: str, verb: str) -> Content:
    return Content.assemble(name, (f"  {key}", "bold $text-accent"), (f" {verb}", "not bold"))


class Tick(Checkbox):
    """Textual tells on from off by colour alone, which NO_COLOR takes away."""

    BUTTON_INNER = " "
    rival: "Tick | None" = None  # of which only one can be on

    def watch_value(self) -> None:
        self.BUTTON_INNER = "✓" if self.value else " "
        if self.value and self.rival:
            self.rival.value = False
        super().watch_value()


class RunForm(Dialog[str]):
    """What starting and resuming share: some words, another model, and one switch."""

    BINDINGS = [
        Binding("tab", "next_field", "Next", id="form.next", priority=True),
        Binding("f2", "pick_model", "Model", show=False, id="form.model"),
        Binding("ctrl+l", "switch", "Change", show=False, id="form.switch"),
    ]
    DEFAULT_CSS = """
    RunForm {
        Label { text-style: bold; }
        Tick { margin-top: 1; background: $background; }
        Tick.-textual-compact:focus { background-tint: $foreground 0%; }
        Tick.-textual-compact:focus > .toggle--label { color: $foreground; background: $primary 22%; }
        Composer, Composer:focus { height: 3; border: none; padding: 0; }
        Composer { background: $foreground 10%; }
        Composer:focus { background: $primary 22%; }
    }
    """
    SWITCH: str  # its label

    def __init__(self, store: Store, title: str, draft: str, words: str = "") -> None:
        """`words` take the place of the `draft` of that name, which is then left as it is."""
        super().__init__(title)
        self._store, self._draft, self._given = store, draft, words
        self.words = Composer(store.project, sends=False)
        self._model = line_field(placeholder="As it is. Or as in: opus high; planner=sonnet")
        self.switch = Tick(
            _with_key(
                self.SWITCH, key_for("form.switch", "ctrl+l", display=self.app.get_key_display), "Tick"
            ),
            compact=True,
        )

    def launch(self, words: str, llm: list[str], switched: bool) -> str:
        """Called off the UI thread."""
        raise NotImplementedError

    def compose_body(self) -> ComposeResult:
        yield from (
            Label(
                _with_key("Model", key_for("form.model", "f2", display=self.app.get_key_display), "Choose")
            ),
            self._model,
            self.switch,
        )

    def on_mount(self) -> None:
        self.words.turn_to(f"{self._draft}-given" if self._given else self._draft)
        if self._given:
            self.words.put(self._given)

    def action_next_field(self) -> None:
        if self.words.has_focus:
            self.words.action_in_turn("complete")
        else:
            self.focus_next()

    def action_cancel(self) -> None:
        if self.words.menu.display:
            self.words.close_menu()
        else:
            super().action_cancel()

    def action_pick_model(self) -> None:
        self.run_worker(self._pick_model(), group="model", exclusive=True)

    def action_switch(self) -> None:
        self.switch.toggle()

    def action_submit(self) -> None:
        # Behind the letters that the field has yet to take in.
        (self.focused or self).call_later(self._submit)

    def _submit(self) -> None:
        if self.words.menu.display:
            return self.words.action_complete()
        words, llm = self.words.text, [spec.strip() for spec in self._model.value.split(";") if spec.strip()]

        def start() -> str:
            run_id = self.launch(words, llm, self.switch.value)
            if words.strip():
                self.words.remember(words)
            self.app.call_from_thread(self.words.put, "")
            return run_id

        self.begin(start)

    def begin(self, start: Callable[[], str]) -> None:
        self.attempt(start)

    async def _pick_model(self) -> None:
        choosing = await asyncio.to_thread(import_module, "screens.agents.choosing")  # slow to load
        roster = self._store.part(choosing.RosterState)
        try:
            await roster.read(None)
        except ImpError as error:
            return self.refuse(str(error))
        agents = roster.draft.roster.agents
        now = (
            (agents.get("builder") or next(iter(agents.values()))).chain[0]
            if agents
            else EngineChoice(DEFAULT)
        )
        if chosen := await choosing.Chooser(self.app, roster, lambda _: None).all_three(now):
            typed = self._model.value.strip()
            rivals = typed if typed and not _VERSUS.split(typed)[-1] else ""  # it ends in "vs"
            self._model.value = f"{rivals} {chosen.engine}:{chosen.model} {chosen.level}".strip()


class StartRun(RunForm):
    BINDINGS = [
        Binding("enter,ctrl+s", "submit", "Start", id="start.start", priority=True),
        Binding("ctrl+t", "pick_task", "Task", id="start.task"),
        Binding("f6", "pull_request", "Pull request", show=False, id="start.pull_request", priority=True),
    ]
    DEFAULT_CSS = "StartRun #pull { margin-top: 0; }"
    SWITCH = "Keep accepted work on a branch, for your review"

    def __init__(self, store: Store, request: str = "") -> None:
        super().__init__(store, "Start a run", "new-run", request)
        self.words.placeholder = "What to do, or the path of a task or a brief. @ names a file, # an issue."
        self._model.placeholder = "As it is. Or: opus high; planner=sonnet. A race: opus vs sonnet"
        self._project = store.project
        self._workflows = Options()
        key = key_for("start.pull_request", "f6", display=self.app.get_key_display)
        self._pull = Tick(_with_key("Push it, and open a pull request", key, "Tick"), compact=True, id="pull")
        self._pull.rival, self.switch.rival = self.switch, self._pull
        self._has_usual = False  # the ticks have shown what the roster says
        self._objective: Objective | None = None

    def compose_body(self) -> ComposeResult:
        yield from (
            Label("Request"),
            self.words,
            self.words.menu,
            Label(
                _with_key("Workflow", key_for("form.next", "tab", display=self.app.get_key_display), "Choose")
            ),
            self._workflows,
        )
        yield from super().compose_body()
        yield self._pull

    def on_mount(self) -> None:
        self._workflows.show({DEFAULT_WORKFLOW: noted(DEFAULT_WORKFLOW, "…", 15)})
        self.run_worker(self._list_workflows())

    def on_resize(self) -> None:
        # Three rows are kept for a refusal.
        self.words.styles.height = lines = max(min(self.size.height - 24, 8), 3)
        self._workflows.styles.height = max(min(self.size.height - 14 - lines, 15), 1)

    def action_pull_request(self) -> None:
        self._pull.toggle()

    def action_pick_task(self) -> None:
        self.run_worker(self._pick_task(), group="task", exclusive=True)

    def begin(self, start: Callable[[], str]) -> None:
        from screens.improve import measure_form

        def start_with(objective: "Objective") -> str:
            self._objective = objective
            return start()

        def started(run_id: str | None) -> None:
            if run_id:
                self.dismiss(run_id)

        self._objective = None
        if self._workflows.selected == "improve":
            self.app.push_screen(measure_form(start_with), started)
        else:
            super().begin(start)

    def launch(self, words: str, llm: list[str], switched: bool) -> str:
        from runtime.actions.launch import launch
        from runtime.workflows.launch.start import prepare_run
        from runtime.workflows.launch.tasks import pick_task, prepare_task

        workflow = self._workflows.selected or DEFAULT_WORKFLOW
        pr = self._pull.value
        land = not switched if switched or (self._has_usual and not pr) else None
        race = [model for spec in llm if _VERSUS.search(spec) for model in _VERSUS.split(spec)]
        llm = [spec for spec in llm if not _VERSUS.search(spec)]
        if task := self._task_named(words):  # so that its proof is run, and landing marks it done
            if race:
                raise ImpError(
                    "A task is built by one run at a time. Name one model, or describe it in words."
                )
            attempt = prepare_task(
                self._project,
                pick_task(self._project, task.number),
                workflow=workflow,
                llm=llm,
                land=land,
                pr=pr,
            )
            return launch(attempt)
        return launch(
            prepare_run(
                self._project,
                workflow,
                words,
                llm=llm,
                land=land,
                pr=pr,
                race=race,
                objective=self._objective,
            )
        )

    async def _list_workflows(self) -> None:
        # This loads all that a run needs, which takes long enough to hold up the typing.
        catalog = await asyncio.to_thread(import_module, "runtime.workflows.catalog")
        workflows, problems = await asyncio.to_thread(catalog.workflows_of, self._project)
        with suppress(ImpError):  # starting tells of a broken roster
            settings = await asyncio.to_thread(
                import_module("runtime.config.settings").project_settings, self._project
            )
            usual = {"review": self.switch, "pr": self._pull}.get(settings.landing.mode)
            if usual and not (self.switch.value or self._pull.value):
                usual.value = True
            self._has_usual = True
        if problems:
            self.refuse(next(iter(problems.values())))
        self._workflows.show({name: noted(name, each.description, 15) for name, each in workflows.items()})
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
        if task.workflow in self._workflows.rows:
            self._workflows.select(task.workflow)

    def _task_named(self, words: str) -> Task | None:
        """By its file or its brief. A task that is only a row of the index has just its title."""
        tasks = read_plan(self._project.root).tasks.values()
        return next((task for task in tasks if words.strip() in (task.brief, task.file or task.title)), None)
