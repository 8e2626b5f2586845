"""Sessions: the list, and the transcript under the cursor. A narrow terminal shows one at a time."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical

from runtime.base import text
from runtime.chat.transcripts import terminal
from runtime.chat.transcripts.reading import Query, Viewport
from runtime.chat.transcripts.telemetry import Command
from runtime.engines.session_files.model import Entry, Page, Session
from screens.pi.shelf import SHELVES, ShelfList
from screens.pi.source import Scope, Sessions, Shelf, Shelved, key_of
from screens.pi.visits import HandOver, leave_for
from screens.store import Store
from screens.tab import Tab
from widgets.dialogs import Choose
from widgets.search import Search
from widgets.spans import Line
from widgets.transcript import lists
from widgets.transcript.viewer import Viewer

WIDE = 130  # columns from which the list and the transcript stand side by side
_NOT_ALWAYS = ("resume", "handoff", "branch", "session", "filter")


class SessionsTab(Tab):
    BINDINGS = [
        Binding("n", "pi", "Start Pi", id="pi.start"),
        Binding("r", "resume", "Continue", id="pi.continue"),
        Binding("H", "handoff", "Hand to Claude", id="pi.handoff"),
        Binding("b", "branch", "Branches", id="pi.branch"),
        Binding("o", "session", "Open its session", id="pi.session"),
        Binding("asterisk", "everywhere", "All projects, or this one", show=False, id="pi.everywhere"),
        Binding("f", "filter", "Filter", id="pi.filter", tooltip="only the sessions of one engine"),
        Binding("right_square_bracket", "turn(1)", "Next list or lane", show=False, id="pi.next"),
        Binding("left_square_bracket", "turn(-1)", "Previous list or lane", show=False, id="pi.last"),
        Binding("escape", "back", "Back", id="pi.back"),
    ]
    AUTO_FOCUS = "#list"
    SHOWS_TRACE = False
    SPARE_KEYS = ("app.quit", "pi.filter")
    DEFAULT_CSS = """
    SessionsTab {
        #body { layout: horizontal; }
        #list { height: 1fr; link-style: none; link-color: $foreground; }
    }
    """

    def __init__(self, name: str, store: Store, banner: str) -> None:
        super().__init__(name, store, banner)
        self._source = store.part(Sessions)
        self._source.hurry = store.hurry
        self._list = ShelfList()
        self._search = Search("Search first messages, engines and ids", self._list)
        self._left = Vertical(self._list, self._search)
        self._viewer = Viewer()
        self._scope = Scope()
        self._is_open = False
        self._sought: str | None = None  # the id of a session or run to open once the list is read
        self._sent_for: str | None = None  # the run that the Runs tab asked for; Esc goes back to it
        self._shown: str | None = None  # the key of the item in the viewer
        self._offered: list[bool] = []
        self._is_fresh = True  # it has yet to be read to its end
        self._branch: tuple[str | None, int] | None = None  # the one chosen, with its lane

    def compose_body(self) -> ComposeResult:
        yield from (self._left, self._viewer)

    def on_mount(self) -> None:
        self._arrange()
        self.follow(self._draw, "shelved", "viewport", of=self._source)

    def reveal(self, target: str) -> None:
        if target.startswith("run:"):
            self._seek("Runs", target.removeprefix("run:"))
            self._sent_for = self._sought
        elif target.startswith("engine:"):
            self._keep_only(target.removeprefix("engine:"))

    def why_not(self, action: str) -> str:
        item, viewport = self._list.item, self._viewport
        origin = item.origin if isinstance(item, Session) else None
        faults = {
            "filter": self._scope.shelf != "Sessions" and "Only the list of sessions has engines.",
            "resume": origin in (None, "run") and "Choose a session to continue.",
            "handoff": origin != "pi" and "Choose a Pi session to hand over.",
            "branch": not (viewport and viewport.branches) and "This has only one branch.",
            "session": not isinstance(item, Command)
            and "Choose a command, to open the session that it ran in.",
        }
        return faults.get(action) or ""

    def action_search(self) -> None:
        (self._viewer.search if self._viewer.has_focus_within else self._search).open()

    def action_shelf(self, shelf: Shelf) -> None:
        self._scope, self._sent_for = self._scope._replace(shelf=shelf), None
        self._search.clear()
        self._draw()

    def action_turn(self, direction: int) -> None:
        lanes = self._viewer.lanes
        if not self._viewer.has_focus_within:
            self.action_shelf(SHELVES[(SHELVES.index(self._scope.shelf) + direction) % len(SHELVES)])
        elif lanes.keys:
            lanes.select((lanes.cursor + direction) % len(lanes.keys))

    def action_everywhere(self) -> None:
        self._scope = self._scope._replace(everywhere=not self._scope.everywhere)
        self._show_side(is_open=False)
        self.action_shelf("Sessions")

    def action_filter(self) -> None:
        def take(engine: str | None) -> None:
            if engine:
                self._keep_only("" if engine == "all" else engine)

        engines = ["all", *self._list.engines]
        self.app.push_screen(Choose("Sessions of", engines, current=self._list.engine or "all"), take)

    def action_session(self) -> None:
        if self._applies("session") and isinstance(command := self._list.item, Command):
            self._seek("Sessions", command.session)

    def action_branch(self) -> None:
        if not self._applies("branch") or not (viewport := self._viewport):
            return
        named = {f"{count}. {branch.title}": branch for count, branch in enumerate(viewport.branches, 1)}
        notes = {name: text.count(branch.length, "step") for name, branch in named.items()}
        *_, latest = notes
        notes[latest] += " · latest"
        current = next(
            (name for name, branch in named.items() if branch.number == self._query.branch), latest
        )

        def take(name: str | None) -> None:
            if name:
                self._branch = None if name == latest else (self._query.lane, named[name].number)
                self._viewer.view.action_edge(1)  # where branches differ
                self._show_side(is_open=True)

        self.app.push_screen(Choose("Branches, by their last message", notes, current=current), take)

    def action_pi(self) -> None:
        self._visit(lambda: terminal.open_pi(self.store.project))

    def action_resume(self) -> None:
        if self._applies("resume") and isinstance(session := self._list.item, Session):
            self._visit(lambda: terminal.resume(session, self.store.project))

    def action_handoff(self) -> None:
        if self._applies("handoff") and isinstance(session := self._list.item, Session):
            query = self._query
            dialog = HandOver(self.store.project, session, None if query.lane else query.branch)
            self.app.push_screen(dialog, lambda yes: self._visit(lambda: dialog.visit) if yes else None)

    def action_back(self) -> None:
        if self._viewer.has_focus_within and self._viewer.search.value:
            self._viewer.search.clear()
        elif self._viewer.has_focus_within:
            if self._sent_for and self._sent_for == self._shown:
                self.post_message(self.Go("runs", self._sent_for))
            self._sent_for = None
            self._show_side(is_open=False)
        elif self._search.value:
            self._search.clear()
        else:
            self.post_message(self.Go("home", ""))

    def on_picker_chosen(self) -> None:
        self._show_side(is_open=True)

    def on_picker_moved(self) -> None:
        self._draw()

    def on_transcript_view_moved(self) -> None:
        self._ask()

    def on_input_changed(self) -> None:
        self._draw()

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        self._is_open = self._viewer.has_focus_within

    def on_screen_resume(self) -> None:
        self._rescan()
        self._arrange()

    @property
    def _viewport(self) -> Viewport | None:
        viewport = self._source.viewport
        return (
            viewport if isinstance(viewport, Viewport) and key_of(viewport.session) == self._shown else None
        )

    @property
    def _query(self) -> Query:
        lanes, view = self._viewer.lanes, self._viewer.view
        lane: str | None = lanes.selected if lanes.cursor else None
        branch = self._branch[1] if self._branch and self._branch[0] == lane else None
        return Query(lane, branch, view.around, view.reach, self._viewer.search.value)

    def _applies(self, action: str) -> bool:
        if reason := self.why_not(action):
            self.notify(reason, markup=False)
        return not reason

    def _visit(self, plan: Callable[[], terminal.Visit]) -> None:
        leave_for(self.app, plan)
        self._rescan()
        self._ask()

    def _keep_only(self, engine: str) -> None:
        self._list.engine = engine
        self._show_side(is_open=False)
        self.action_shelf("Sessions")

    def _rescan(self) -> None:
        self._scope = self._scope._replace(visit=self._scope.visit + 1)

    def _seek(self, shelf: Shelf, item_id: str) -> None:
        self._sought = item_id
        self._rescan()
        self.action_shelf(shelf)
        self._show_side(is_open=True)

    def _show_side(self, is_open: bool) -> None:
        self._is_open = is_open
        self._arrange()
        self.set_focus(self._viewer.view if is_open else self._list)

    def _arrange(self) -> None:
        width = self.app.size.width
        self._left.styles.width = min(width * 34 // 100, 72) if width >= WIDE else "1fr"
        self._left.display = width >= WIDE or not self._is_open
        self._viewer.display = width >= WIDE or self._is_open
        self._draw()

    def _ask(self) -> None:
        item = self._list.item if self._shown else None
        self._source.want(self._scope, item if isinstance(item, Session) else None, self._query)

    def _draw(self) -> None:
        shelved = self._source.shelved
        if shelved is None or shelved.scope[:2] != self._scope[:2]:
            shelved = Shelved(self._scope, is_whole=False)
        self._list.fill(shelved, self._search.value)
        if self._sought is not None and shelved is self._source.shelved and shelved.scope == self._scope:
            self._find(shelved)
        key = self._list.selected if self._viewer.display and self._sought is None else None
        if key != self._shown:
            self._shown, self._branch, self._is_fresh = key, None, True
            self._viewer.search.clear()
            self._viewer.show_lanes([])
        self._draw_viewer(shelved)
        self._ask()
        if (offered := [bool(self.why_not(action)) for action in _NOT_ALWAYS]) != self._offered:
            self._offered = offered
            self.refresh_bindings()

    def _find(self, shelved: Shelved) -> None:
        found = [at for at, key in enumerate(self._list.keys) if shelved.items[key].id == self._sought]
        if found:
            self._list.select(found[0])
        elif shelved.is_whole:
            self.notify(f"No transcript of {self._sought} is left.", severity="warning", markup=False)
            self._sought = None
            self._show_side(is_open=False)
        self._sought = None if found else self._sought

    def _draw_viewer(self, shelved: Shelved) -> None:
        viewer, item, outcome = self._viewer, self._list.item if self._shown else None, self._source.viewport
        if isinstance(item, Command):
            viewer.sum_up(item.line, lists.command_summary(item))
            entries = [Entry("user", item.line, at=item.began), *item.steps]
            viewer.view.caption("What it did")
            viewer.view.show(Page.of(item.id, entries, viewer.search.value), tail=item.state == "running")
        elif item and (viewport := self._viewport):
            viewer.sum_up(viewport.name or item.title or "(no message)", lists.session_summary(viewport))
            is_live = self._shown in shelved.live
            viewer.show_lanes(viewport.lanes)
            if self._is_fresh and viewport.page.is_complete:
                self._is_fresh = False
                if is_live and item.origin == "run":
                    viewer.choose_latest_lane(viewport.lanes)
            viewer.view.caption(
                viewport.lane.name if viewport.lane and len(viewport.lanes) > 1 else "Transcript"
            )
            empty = "Nothing was said here." if viewport.page.is_complete else "Reading…"
            viewer.view.show(viewport.page, is_live, empty)
        elif item and outcome and not isinstance(outcome, Viewport) and outcome.session.path == item.path:
            viewer.sum_up(item.title, [Line("✗ It cannot be read.", "bad")])
            viewer.view.show(Page.of(outcome, [Entry("error", outcome.problem)]))
        else:
            viewer.sum_up(item.title if item else "", [Line("…", "quiet"), Line()] if item else [])
            viewer.view.show(Page(), empty="Reading…" if item or self._sought else "")
