"""Reading a diff at full size, be it a run's or a branch's: its files, its notes and a search."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from runtime.actions.review.values import Diff
from runtime.base import text
from screens.review.source import ReviewPart, Sought
from screens.store import Store
from widgets.keybar import KeyBar
from widgets.pager import Pager
from widgets.panel import ZOOM_KEYS
from widgets.review.tree import FileTree
from widgets.review.view import ReviewView
from widgets.search import Search
from widgets.spans import Line

WIDE = 110  # columns from which the files stay in sight beside the diff
_SPARE_KEYS = (
    *("picker.open", "diff.next_file", "diff.more", "diff.range_down", "review.message"),
    *("diff.split", "run.pull_request", "tab.search", "runs.back", "review.drop"),
)
READING_KEYS = [
    Binding("tab,right,l", "panel", "Files", id="tab.next_panel", tooltip="or back to the diff"),
    Binding("shift+tab,left,h", "panel", "Previous panel", show=False, id="tab.last_panel"),
    Binding("slash", "search", "Search", id="tab.search"),
    Binding("n", "step(1)", "Next match or note", show=False, id="review.next"),
    Binding("N", "step(-1)", "Previous match or note", show=False, id="review.previous"),
    Binding(
        "tilde",
        "unproven",
        "Unproven",
        id="review.unproven",
        tooltip="the next line that no test notices",
    ),
]
LAST_KEYS = [
    Binding("escape", "back", "Back", id="runs.back"),
    *ZOOM_KEYS,
    Binding("T", "app.toggle_dark", "Light or dark", show=False, id="app.theme"),
    Binding("question_mark", "app.help", "Help", id="app.help"),
    Binding("q,ctrl+c", "app.quit", "Quit", show=False, id="app.quit"),
]


class DiffScreen(ModalScreen[None]):
    ALLOW_IN_MAXIMIZED_VIEW = "#about, KeyBar"
    AUTO_FOCUS = "#diff"
    DEFAULT_CSS = """
    DiffScreen {
        background: $background;
        overflow: hidden hidden;
        #about { dock: top; height: 2; border: none; background: $panel; scrollbar-background: $panel; }
        #files, #diff { height: 1fr; }
    }
    """

    def __init__(self, store: Store, first: Sought | None) -> None:
        super().__init__()
        self._store, self._project, self._first = store, store.project, first
        self._part = store.part(ReviewPart)
        self._about, self._files, self._view = Pager(id="about"), FileTree(), ReviewView()
        self._about.can_focus = False
        self._search = Search("Search the diff", self._view)
        self._offered: object = None

    @property
    def _diff(self) -> Diff | None:
        return self._part.shown.review if self._part.shown else None

    def compose(self) -> ComposeResult:
        yield self._about
        yield Horizontal(self._files, Vertical(self._view, self._search))
        yield KeyBar(lambda action: not self.why_not(action), _SPARE_KEYS)

    def on_mount(self) -> None:
        self._arrange()
        self._part.open(self._first)
        self._store.want_parts([self._part])
        self.watch(self._part, "shown", self._draw)
        self.watch(self._part, "problem", self._draw, init=False)
        self.app.run_worker(self._store.refresh_now())

    def on_resize(self) -> None:
        self._arrange()
        self._draw()

    def on_descendant_focus(self) -> None:
        self._arrange()

    def why_not(self, action: str) -> str:
        has_unproven = self._diff and any(note.kind == "unproven" for note in self._diff.notes)
        return "No line is known to be unproven." if action == "unproven" and not has_unproven else ""

    def on_diff_view_moved(self) -> None:
        file = self._view.file
        if file and not self._files.has_focus and self._files.selected != file.path:
            self._files.select(self._files.keys.index(file.path))

    def on_picker_moved(self) -> None:
        if self._files.has_focus and (files := self._files.chosen) and files[0] != self._view.file:
            self._view.go_to(files[0].path)

    def on_picker_chosen(self) -> None:
        self.on_picker_moved()
        self.set_focus(self._view)

    def on_review_view_wants(self) -> None:
        assert self._part.sought
        self._part.sought = self._part.sought._replace(wholes=frozenset(self._view.revealed))
        self._store.hurry()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._view.search(event.value)

    def action_panel(self) -> None:
        self._files.display = True
        self.set_focus(self._view if self._files.has_focus else self._files)

    def action_search(self) -> None:
        self._search.open()

    def action_step(self, direction: int) -> None:
        self.set_focus(self._view)
        if not self._view.step(direction):
            self._tell(
                "No line has that." if self._search.value else "There is no finding or comment in sight."
            )

    def action_unproven(self) -> None:
        if reason := self.why_not("unproven"):
            self._tell(reason)
        else:
            self.set_focus(self._view)
            if not self._view.step_to_unproven():
                self._tell("The unproven lines are in files that you have marked as seen.")

    def action_back(self) -> None:
        if self._view.anchor_at is not None:
            self._view.end_range()
        elif self._search.value:
            self._search.clear()
        elif self._files.has_focus and self.size.width < WIDE:
            self.set_focus(self._view)
        else:
            self._part.open(None)
            self.dismiss()

    def _tell(self, sentence: str, failed: bool = False) -> None:
        self.app.notify(text.printable(sentence), severity="error" if failed else "information", markup=False)

    def _arrange(self) -> None:
        width = self.app.size.width
        self._files.display = width >= WIDE or self.focused is self._files
        self._files.styles.width = min(max(width // 4, 30), 48, width // 2)

    def _header(self, width: int) -> list[Line]:
        raise NotImplementedError

    def _empty(self) -> str:
        """What stands in place of a diff."""
        raise NotImplementedError

    def _draw(self) -> None:
        problem, sought = self._part.problem, self._part.sought
        shown = None if problem else self._part.shown
        if self._first and not sought:  # it is closing
            return
        if header := self._header(self.app.size.width - 3):
            self._about.show(header)
        self._files.list_files(shown.review.files if shown else [], shown.review.notes if shown else [])
        empty = f"✗ {problem}" if problem else self._empty()
        self._view.show(shown, sought and sought[:2], text.headline(empty, 500))
        offered = [self.why_not(verb) for verb in ("comment", "seen", "drop", "land", "unproven")]
        if offered != self._offered:
            self._offered = offered
            self.refresh_bindings()
