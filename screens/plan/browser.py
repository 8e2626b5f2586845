"""What Work and Plan look like: a row of views, a list, and a reader beside or below it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.widgets import Static

from screens.plan import views
from screens.plan.source import PlanPart
from screens.plan.views import VIEWS, Entry, Scene
from screens.store import Store
from screens.tab import Tab
from widgets.choices import choices
from widgets.hints import key_for
from widgets.picker import Picker
from widgets.plan.reader import Reader, Sheet
from widgets.search import Search

WIDE = 120  # columns from which the list and the reader stand side by side


class Browser(Tab):
    VIEW_NAMES: ClassVar[tuple[str, ...]]
    BINDINGS = [
        Binding("right_square_bracket", "turn(1)", "Next view", id="plan.next_view"),
        Binding("left_square_bracket", "turn(-1)", "Previous view", show=False, id="plan.last_view"),
        Binding("f", "filter", "Hide or show what is done", show=False, id="plan.filter"),
        Binding("escape", "back", "Back", show=False, id="plan.back"),
    ]
    AUTO_FOCUS = "#list"
    SHOWS_TRACE = False
    DEFAULT_CSS = """
    Browser {
        #views { height: 1; link-style: none; link-color: $foreground; text-wrap: nowrap; }
        #list, #reader { height: 1fr; }
    }
    """

    def __init__(self, name: str, store: Store, banner: str) -> None:
        super().__init__(name, store, banner)
        self.part = store.part(PlanPart)
        self.view = self.VIEW_NAMES[0]
        self.scene: Scene | None = None
        self._bar = Static(id="views")
        self._list, self._reader = Picker("", "list", keeps_cursor=True), Reader("reader")
        self._list.on_step = self._draw_reader
        self._search, self._find = (
            Search("Search this list", self._list),
            Search("Find in the text", self._reader),
        )
        self._left, self._right = Vertical(self._list, self._search), Vertical(self._reader, self._find)
        self._panes = Container(self._left, self._right)
        self._entries: dict[str, Entry] = {}
        self._listed: tuple[object, ...] = ()
        self._shown: tuple[Entry | None, object] = None, None  # in the reader, and the document it had
        self._hides_done = False
        self.sought = ""  # the key to put the cursor on once it is listed
        self.rows_above = 0  # that a panel takes from the list and the reader
        self._last_keys: dict[str, str] = {}

    @property
    def entry(self) -> Entry | None:
        return self._entries.get(self._list.selected or "")

    def compose_body(self) -> ComposeResult:
        yield from (self._bar, self._panes)

    def on_mount(self) -> None:
        self.follow(self.draw, "board", "document", "goal", "activities", of=self.part)

    def reveal(self, target: str) -> None:
        """`target` is a view's name, or a task's number."""
        if target in self.VIEW_NAMES:
            self.action_view(target)
        elif target.isdecimal():
            self.action_view(self.VIEW_NAMES[0])
            self.seek(f"{int(target):02}")

    def seek(self, key: str) -> None:
        self.sought = key
        self.draw()

    def action_view(self, name: str) -> None:
        self._last_keys[self.view] = self._list.selected or ""
        held, self.view = self._list.selected or "", name
        self._search.clear()
        self._find.clear()
        self.set_focus(self._list)
        self.draw()
        if not (held.isdecimal() and held in self._entries):  # a task stays selected from view to view
            self.seek(self._last_keys.get(name) or next(iter(self._list.keys), ""))

    def action_turn(self, direction: int) -> None:
        names = self.VIEW_NAMES
        self.action_view(names[(names.index(self.view) + direction) % len(names)])

    def action_filter(self) -> None:
        self._hides_done = not self._hides_done
        self.draw()

    def action_search(self) -> None:
        (self._find if self._right.has_focus_within else self._search).open()

    def action_back(self) -> None:
        search = self._find if self._right.has_focus_within else self._search
        if search.value:
            search.clear()
        elif search is self._find:
            self.set_focus(self._list)
        else:
            self.post_message(self.Go("home", ""))

    def on_picker_chosen(self) -> None:
        self.set_focus(next(panel for panel in self._right.children if panel.display))

    def on_picker_moved(self) -> None:
        self._draw_reader()

    def on_input_changed(self) -> None:
        self._reader.find(self._find.value)
        self.draw()

    def on_resize(self) -> None:
        self.fit_panes()

    def on_descendant_focus(self) -> None:
        self.fit_panes()

    def draw(self) -> None:
        board, goal = self.part.board, self.part.goal
        ending = (goal.state, goal.report) if goal and goal.report else None
        self.scene = board and Scene(board, self.part.activities, ending)
        listed = (self.scene, self.view, self._search.value, self._hides_done)
        if listed != self._listed:
            if self.scene and listed[:2] != self._listed[:2]:
                self._entries = views.entries(VIEWS[self.view], self.scene)
            held, cursor, is_same_list = (
                self._list.selected,
                self._list.cursor,
                listed[1:] == self._listed[1:],
            )
            self._listed = listed
            self._draw_list()
            if is_same_list and held != self._list.selected:  # it has gone, so take the one in its place
                self._list.select(cursor)
        if self.sought and self.scene:
            if self.sought in self._list.keys:
                self._list.select(self._list.keys.index(self.sought))
            self.sought = ""
        self._draw_reader()

    def _draw_list(self) -> None:
        sought, every = self._search.value.casefold().split(), self._entries
        keys = [
            key
            for key, entry in every.items()
            if not (self._hides_done and entry.is_done)
            and all(word in entry.words.casefold() for word in sought)
        ]
        empty = views.empty(self.view) if self.scene else "Reading…"
        if every:
            empty = (
                "Nothing has those words."
                if sought
                else f"All is done. Press {key_for('plan.filter', 'f')} to show it."
            )
        self._list.show(keys, lambda key: views.lit(every[key], self._shown[0]), empty)
        self._list.caption(self.view.title())
        notes = [f"{len(keys)} of {len(every)}" * (len(keys) < len(every)), "done hidden" * self._hides_done]
        self._list.footnote(" · ".join(filter(None, notes)))
        options = [(self._label(name), f"screen.view({name!r})") for name in self.VIEW_NAMES]
        self._bar.update(choices(options, f"screen.view({self.view!r})"), layout=False)
        self.fit_panes()

    def _label(self, name: str) -> str:
        count = views.count(name, self.scene.plan) if self.scene else 0
        return f"{name.title()} {count}" if count else name.title()

    def _draw_reader(self) -> None:
        entry = self.entry
        file = entry.file if entry and entry.shows_file else ""
        held = self.scene.plan.sources.get(file) if self.scene else None
        if self.is_current and (wanted := "" if held else file) != self.part.asked_for:
            self.part.asked_for = wanted
            self.store.hurry()
        if (shown := (entry, (held or self.part.document) if file else None)) != self._shown:
            self._shown = shown
            self._reader.show(views.with_file(entry.sheet(), shown[1]) if entry else Sheet())
            self._list.repaint()
            self.refresh_bindings()

    def fit_panes(self) -> None:
        """Narrow, the reader sits below the list, and takes its room too while it has the focus."""
        width, height = self.app.size
        is_wide, is_reading = width >= WIDE, self.focused in self._right.children
        is_graph = self.view == "graph" or self.rows_above
        most = max(height * (72 if is_graph else 50) // 100 - self.rows_above, 4)
        rows = 3 if is_reading else min(max(len(self._entries), 2) + 2, most)
        self._panes.styles.layout = "horizontal" if is_wide else "vertical"
        self._left.styles.width = min(width * 45 // 100, 90) if is_wide else "1fr"
        self._left.styles.height = "1fr" if is_wide else rows + self._search.display
