"""What every tab has: the top bar, the banner, the trace's problem, the footer and the store."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.message import Message
from textual.reactive import var
from textual.widget import Widget
from textual.widgets import Static

from runtime.base import text
from screens.header import top_line
from screens.part import Part
from screens.store import Store
from widgets.keybar import KeyBar
from widgets.pager import Pager
from widgets.spans import paragraphs
from widgets.textual_private import WatchedScreen

if TYPE_CHECKING:
    from widgets.search import Search


class Tab(WatchedScreen):
    BINDINGS = [
        Binding("tab,right,l", "app.focus_next", "Next panel", show=False, id="tab.next_panel"),
        Binding("shift+tab,left,h", "app.focus_previous", "Previous panel", show=False, id="tab.last_panel"),
        Binding("slash", "search", "Search", id="tab.search"),
    ]
    AUTO_FOCUS = ""
    ALLOW_IN_MAXIMIZED_VIEW = "#head, KeyBar"
    SHOWS_TRACE = True  # if so, a damaged trace takes the place of the whole tab
    SPARE_KEYS: tuple[str, ...] = ()  # the ids of those that a narrow bottom line drops first
    DEFAULT_CSS = """
    Tab {
        overflow: hidden hidden;
        #head { dock: top; height: auto; }
        #top { background: $panel; height: 1; link-style: none; link-color: $foreground; text-wrap: nowrap; }
        #banner { background: $warning 20%; color: $text-warning; padding: 0 1; }
        #problem { display: none; border: heavy $error; }
    }
    """

    _search: "Search"  # a tab without one writes its own `action_search`
    focused: var[Widget | None] = var(None)  # Textual's own repaints the whole screen

    @dataclass
    class Go(Message):
        """Ask the app for another tab, which is told the `target` to reveal."""

        tab: str
        target: str

    def __init__(self, name: str, store: Store, banner: str) -> None:
        super().__init__(name=name)
        self.store = store
        self._banner = banner
        self._draws: list[Callable[[], None]] = []
        self._parts: list[Part] = []
        self._due: dict[Callable[[], None], None] = {}
        self._top = Static(id="top")
        self._problem = Pager("The trace cannot be read", id="problem")
        self._body = Container(id="body")

    @property
    def is_behind(self) -> bool:
        """What the next key would act on is still being read, so the key waits."""
        return False

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def reveal(self, target: str) -> None:
        """Show what another tab has sent the user here for."""

    def why_not(self, action: str) -> str:
        """Why a key's action does not apply now. Such a key is in the help, but not in the bottom line."""
        return ""

    def action_search(self) -> None:
        self._search.open()

    def action_back(self) -> None:
        if self._search.value:
            self._search.clear()
        else:
            self.post_message(self.Go("home", ""))

    def follow(self, draw: Callable[[], None], *values: str, of: Part | None = None) -> None:
        """Call `draw` when any of these values of the store, or `of` a part, changes while in sight."""
        self._draws.append(draw)
        if of and of not in self._parts:
            self._parts = [*self._parts, of]
            if self.is_active:  # or a screen above it, such as the review, would lose its own
                self.store.want_parts(self._parts)
        for value in values:
            self.watch(of or self.store, value, lambda: self._schedule(draw))

    def compose(self) -> ComposeResult:
        with Container(id="head"):
            yield self._top
            if self._banner:
                yield Static(Content(text.printable(self._banner)), id="banner")
        yield self._problem
        with self._body:
            yield from self.compose_body()
        yield KeyBar(lambda action: not self.why_not(action), self.SPARE_KEYS)

    def on_mount(self) -> None:
        self.follow(self._draw_frame, "overview", "unready", "problem", "branch")

    def on_resize(self) -> None:
        self._schedule(self._draw_frame)

    @on(events.ScreenResume)
    def _keep_styles(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # it is slow, and the app sees to a change of theme itself

    def on_screen_resume(self) -> None:
        self.store.want_parts(self._parts)
        for draw in self._draws:
            self._schedule(draw)

    def _schedule(self, draw: Callable[[], None]) -> None:
        if self.is_current:
            if not self._due:
                self.call_later(self._draw_due)
            self._due[draw] = None

    def _draw_due(self) -> None:
        due, self._due = self._due, {}
        for draw in due:
            draw()

    def _draw_frame(self) -> None:
        problem = self.store.problem if self.SHOWS_TRACE else ""
        if self._problem.display != bool(problem):
            self._problem.display, self._body.display = bool(problem), not problem
            self.set_focus(None)
            self.focus_next()
        self._problem.show(paragraphs(problem, "bad"))
        line = top_line(self.store, self.name or "", self.app.size.width)
        if line != self._top.content:
            self._top.update(line, layout=False)
