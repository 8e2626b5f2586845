"""All projects: what runs and what needs the user in each, and the way into one."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.message import Message
from textual.reactive import var

from runtime.actions.projects import ProjectStatus, Survey, short_path
from runtime.base import text
from runtime.config.machine import forget
from runtime.project import Project
from runtime.trace.feed import Feed
from screens.part import Part
from screens.sources.pulse import Change
from screens.store import Store
from screens.tab import Tab
from widgets import projects as rows
from widgets.picker import Item, Picker
from widgets.search import Search

SECONDS = 2  # between looks
MOST_RUNS = 5  # that are listed under a project


@dataclass
class OpenProject(Message):
    root: Path
    run: str = ""  # to open at once


class KnownProjects(Part):
    statuses: var[list[ProjectStatus] | None] = var(None)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._survey, self._looked = Survey(), 0.0
        self._without: Path | None = None

    def look_again(self) -> None:
        self._looked = 0.0

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        if time.monotonic() - self._looked >= SECONDS or (trace and trace[1].history):
            self._looked = time.monotonic()
            self.statuses = await asyncio.to_thread(self._survey.take, self._without)


class OtherProjects(KnownProjects):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._without = project.root


class Elsewhere(Picker):
    """For Home: the other projects in which something runs or needs the user. Hidden if there is none."""

    DEFAULT_CSS = "Elsewhere { display: none; }"

    def __init__(self, tab: Tab) -> None:
        super().__init__("Other projects", "elsewhere")
        self._tab, self._part = tab, tab.store.part(OtherProjects)
        self._busy: dict[str, ProjectStatus] = {}

    def on_mount(self) -> None:
        self._tab.follow(self._draw, "statuses", of=self._part)

    def action_choose(self) -> None:
        if status := self._busy.get(self.selected or ""):
            self.post_message(OpenProject(status.path, next(iter(rows.pressing_runs(status)))))

    def _draw(self) -> None:
        found = sorted(self._part.statuses or (), key=lambda each: not each.needs_you)
        self._busy = busy = {str(each.path): each for each in found if each.running or each.needs_you}
        names = min(max((len(each.path.name) for each in busy.values()), default=0), 20)
        self.display = bool(busy)
        self.show(list(busy), lambda key: Item(rows.brief_row, (busy[key], names)))
        self.fit(len(busy), self.app.size.height // 6)


class _List(Picker):
    def copied(self) -> str:
        """A project's path, or a run's id."""
        path, _, run = super().copied().partition("\0")
        return run or path


class Projects(Tab):
    BINDINGS = [
        Binding("D", "forget", "Forget", id="projects.forget", tooltip="take the project off this list"),
        Binding("escape", "back", "Back", id="projects.back"),
    ]
    AUTO_FOCUS = "#projects"
    SHOWS_TRACE = False
    DEFAULT_CSS = "Projects #projects { height: 1fr; }"

    def __init__(self, name: str, store: Store, banner: str) -> None:
        super().__init__(name, store, banner)
        self._part = store.part(KnownProjects)
        self._list = _List("All projects", "projects", keeps_cursor=True)
        self._search = Search("Search names, branches and paths", self._list)
        self._is_placed = False

    @property
    def is_behind(self) -> bool:
        return not (self._is_placed or self._part.problem)

    def compose_body(self) -> ComposeResult:
        yield from (self._list, self._search)

    def on_mount(self) -> None:
        self.follow(self._draw, "statuses", "problem", of=self._part)

    def on_screen_suspend(self) -> None:
        """The next visit starts afresh, since the order follows use."""
        self._search.clear()
        self._part.statuses, self._is_placed = None, False
        self._part.look_again()

    def on_input_changed(self) -> None:
        self._draw()

    def on_picker_moved(self) -> None:
        self.refresh_bindings()

    def on_picker_chosen(self, event: Picker.Chosen) -> None:
        path, _, run = event.key.partition("\0")
        self.post_message(OpenProject(Path(path), run))

    def why_not(self, action: str) -> str:
        is_project = self._list.selected and "\0" not in self._list.selected
        return "Move to a project first." if action == "forget" and not is_project else ""

    def action_forget(self) -> None:
        if said := self.why_not("forget"):
            return self.notify(said, markup=False)
        project = Project(Path(self._list.selected or ""))
        try:
            forget(project)
            said = f"{project.root.name} is off the list until imp is used there. Nothing in it has changed."
        except OSError as error:
            said = str(error)
        self.notify(text.printable(said), markup=False)
        self._part.look_again()
        self.store.hurry()

    def _draw(self) -> None:
        statuses, here = self._part.statuses, self.store.project
        sought, others = self._search.value.casefold().split(), []
        items: dict[str, Item] = {}
        for status in statuses or ():
            if all(word in f"{short_path(status.path)} {status.branch}".casefold() for word in sought):
                others += [len(items)] * (status.path != here.root)
                items[str(status.path)] = Item(rows.project_row, (status, status.path == here.root))
                if status.problem:
                    items[f"{status.path}\0"] = Item(rows.problem_row, (status.problem,))
                for key, run in list(rows.pressing_runs(status).items())[:MOST_RUNS]:
                    items[f"{status.path}\0{key}"] = Item(rows.run_row, (run,))
        empty = "Nothing has those words." if sought else "None yet. Open imp in a git repository."
        empty = self._part.problem or ("Reading…" if statuses is None else empty)
        self._list.show(list(items), items.__getitem__, empty)
        self._list.footnote("" if here.exists else "This folder is no project. `imp init` makes it one.")
        if statuses is not None and not self._is_placed:
            self._is_placed = True
            self._list.select(next(iter(others), 0))  # so that Enter goes to the one used before
