"""The wizard's one screen. Turning a page mounts nothing, so no key that is typed ahead gets lost."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Input, Static

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.roster.found import find_engines
from runtime.project import Project
from runtime.setup.install.answers import Answers
from runtime.setup.install.apply import Unfinished
from runtime.setup.install.committing import can_commit
from runtime.setup.install.survey import Survey
from screens.services.page import ServicesPage
from screens.wizard.harness_page import HarnessPage
from screens.wizard.install_pages import InstallPage, ReviewPage
from screens.wizard.page import Page, WizardState
from screens.wizard.project_pages import EnginesPage, FilesPage, FolderPage
from screens.wizard.roster_pages import ChecksPage, RosterPage
from screens.wizard.stack_pages import StackPage, StartPage, ToolsPage
from screens.wizard.template_page import TemplatePage
from widgets.keybar import KeyBar
from widgets.line_field import LineField
from widgets.options import Options
from widgets.pager import Pager

PAGES: list[type[Page]] = [
    *(EnginesPage, FolderPage, StartPage, TemplatePage, StackPage, ToolsPage, ServicesPage),
    *(ChecksPage, RosterPage, HarnessPage, FilesPage, ReviewPage, InstallPage),
]


class Field(LineField):
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "submit"


class Pages(Screen[None]):
    BINDINGS = [
        Binding("enter", "forward('next')", "Next", id="wizard.next"),
        Binding("enter", "forward('install')", "Install", id="wizard.install"),
        Binding("enter", "forward('finish')", "Open the cockpit", id="wizard.finish"),
        Binding("space", "row('change')", "Change", id="wizard.change"),
        Binding("space", "row('toggle')", "Tick", id="wizard.toggle"),
        Binding("space", "row('lead')", "Put first", id="wizard.lead"),
        Binding("e", "row('give_keys')", "Enter keys", id="wizard.keys"),
        Binding("t", "row('try_out')", "Try it", id="wizard.try"),
        Binding("L", "row('commit')", "Commit or not", id="wizard.commit"),
        Binding("o", "options", "Options", id="wizard.options"),
        Binding("o", "review", "To the review", id="wizard.review"),
        Binding("escape", "back", "Back", id="wizard.back"),
        Binding("tab,shift+tab", "app.focus_next", "List or details", key_display="tab", id="wizard.panel"),
    ]
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    Pages {
        align-horizontal: center;
        #trail { dock: top; background: $panel; }
        #page { max-width: 120; }
        #intro { margin: 1 2 0 2; }
        #problem { margin: 0 2; max-height: 4; color: $text-error; }
        Field { margin: 1 2; background: $primary 22%; }
        Pager { width: 100%; height: 1fr; }
    }
    """

    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self._answers, self._at = answers, 0
        self._pages: list[Page] = []
        self.wants_cockpit = False
        self._trail, self._intro, self._problem = Static(id="trail"), Static(id="intro"), Static(id="problem")
        self._field, self._rows, self._detail = Field(compact=True), Options("framed"), Pager()
        self._field.cursor_blink = False

    def compose(self) -> ComposeResult:
        yield self._trail
        yield Vertical(self._intro, self._field, self._rows, self._problem, self._detail, id="page")
        yield KeyBar()

    def on_mount(self) -> None:
        self.wizard = wizard = WizardState(
            self.app, self._answers, self._draw, asyncio.create_task(find_engines())
        )
        self._pages = [page(wizard) for page in PAGES]
        try:
            wizard.survey = Survey.of(wizard.answers.root)
            wizard.is_resumed = bool(Unfinished.read(wizard.survey.project))
        except (ImpError, OSError) as error:
            self._open(PAGES.index(FolderPage))
            self._say(str(error))
            return
        finally:
            if not wizard.is_resumed and can_commit(wizard.answers.root):
                wizard.answer(commit=True)
        self._open(PAGES.index(ReviewPage))

    def on_unmount(self) -> None:
        self.wizard.engines.cancel()

    def on_resize(self) -> None:
        self._draw()

    def on_option_list_option_highlighted(self) -> None:
        self._draw_detail()

    def on_input_changed(self) -> None:
        self._say("")
        self._draw_detail()

    def on_option_list_option_selected(self) -> None:
        self.action_row(self._page.keys[0]) if self._page.keys else self.action_forward(self._page.forward)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if not self._pages:
            return False
        page = self._page
        offered = {"forward": [page.forward], "row": page.keys if self._rows.rows else ()}
        if action in offered:
            return parameters[0] in offered[action]
        allowed = {
            "back": page.goes_back and self._at > 0,
            "options": isinstance(page, ReviewPage),
            "review": page.is_option and bool(page.forward) and hasattr(self.wizard, "survey"),
        }
        return allowed.get(action, True)

    def action_forward(self, kind: str) -> None:
        with self._telling():
            if kind == "finish":
                self.wants_cockpit = True
                self.dismiss()
            elif kind:
                self._page.leave(self._key)
                self._turn(1)

    def action_back(self) -> None:
        with self._telling():
            self._turn(-1)

    def action_options(self) -> None:
        self._open(0)

    def action_review(self) -> None:
        with self._telling():
            self._page.leave(self._key)
            for page in self._pages[self._at + 1 :]:
                page.applies()  # which also drops answers that no longer fit
            self._open(PAGES.index(ReviewPage))

    def action_row(self, method: str) -> None:
        self._say("")
        self._in_background(partial(getattr(self._page, method), self._key))

    @property
    def _page(self) -> Page:
        return self._pages[self._at]

    @property
    def _key(self) -> str:
        return self._field.value if self._field.display else self._rows.selected or ""

    def _turn(self, direction: int) -> None:
        at = self._at + direction
        while not self._pages[at].applies():
            at += direction
        self._open(at)

    def _open(self, at: int) -> None:
        self.workers.cancel_group(self, "page")
        self._at, start = at, ""
        self.wizard.shows_options |= self._page.is_option
        self._say("")
        with self._telling():
            start = self._page.enter() or ""
        typed = self._page.typed()
        with self._field.prevent(Input.Changed):  # only typing clears a problem
            self._field.display, self._field.value = typed is not None, typed or ""
        self._draw()
        self._rows.select(start)
        self.set_focus(self._rows if typed is None else self._field)
        self._in_background(self._page.work)

    @work(group="page")
    async def _in_background(self, task: Callable[[], Awaitable[None]]) -> None:
        with self._telling():
            await task()
        self._draw()

    @contextmanager
    def _telling(self) -> Iterator[None]:
        try:
            yield
        except (ImpError, OSError) as error:
            self._say(str(error))

    def _say(self, problem: str) -> None:
        self._problem.display = bool(problem)
        self._problem.update(Content(text.printable(f"✗ {problem}")))

    def _draw(self) -> None:
        page, rows = self._page, self._page.rows()
        self._draw_trail()
        self._intro.update(Content(intro := text.printable(page.intro())))
        self._rows.display = not self._field.display
        self._rows.show(rows)
        self._rows.styles.max_height = max(self.size.height * 5 // 9 - max(intro.count("\n") - 1, 0), 3)
        self._draw_detail()
        self.refresh_bindings()

    def _draw_trail(self) -> None:
        """Where it is too long, the names at the far end give way."""
        shown = self.wizard.shows_options
        pages = [page for page in self._pages if page.is_in_trail() and (shown or not page.is_option)]
        here = pages.index(self._page)
        names = [(f" {page.name}", "dim" * (at > here)) for at, page in enumerate(pages)]
        names[here] = (f" [{self._page.name}]", "bold $text-primary")
        end, cut = (0, 1) if here >= len(pages) // 2 else (-1, -2)
        while len(" imp ") + sum(len(name) for name, _ in names) > self.size.width and len(names) > 7:
            if names[end][0] == " …":
                del names[cut]
            names[end] = (" …", "dim")
        self._trail.update(Content.assemble((" imp ", "bold"), *names))

    def _draw_detail(self) -> None:
        self._detail.caption(self._page.title(self._key))
        lines = self._page.detail(self._key)
        self._detail.visible = bool(lines)
        self._detail.show(lines, (self._at, self._key))


class InCockpit(Pages):
    """`Esc` leaves it from the page on which it opens."""

    BINDINGS = [Binding("escape", "leave", "Back", id="wizard.back")]

    def __init__(self, project: Project) -> None:
        super().__init__(Answers(root=project.root))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "leave":
            return bool(self._pages) and (self._page.goes_back or isinstance(self._page, ReviewPage))
        return super().check_action(action, parameters)

    def action_leave(self) -> None:
        if self._at and self.wizard.shows_options:
            self.action_back()
        else:
            self.dismiss()
