"""Runs: every run, and beside the list the conversation of the one under the cursor."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical

from runtime.base import text
from runtime.trace.rows import RunRow
from screens.pull_keys import PullKeys
from screens.reply import ReplyBox
from screens.run_keys import refusal
from screens.sources.listing import Window
from screens.sources.run_files import RunFiles
from screens.sources.size import ChangeSize
from screens.store import Store
from widgets import runs
from widgets.hints import key_for
from widgets.picker import Picker
from widgets.run_detail import RunDetail
from widgets.search import Search

SIDE_BY_SIDE = 70  # columns; a narrower terminal shows the list or the run
WIDE = 150  # from here the list has room for more than titles
STATES = {
    "all": "",
    "running": "at work, or waiting for a plan's limit",
    "asking": "an agent has a question, or a run waits for your answer",
    "not landed": "accepted work waits on a branch",
    "failed": "failed or stopped",
    "accepted": "",
}
WHOLE_RUN = "the whole run"


class Runs(PullKeys):
    BINDINGS = [
        Binding("right_square_bracket", "turn(1)", "Next view", id="runs.next_view"),
        Binding("left_square_bracket", "turn(-1)", "Previous view", show=False, id="runs.last_view"),
        Binding("p", "pick_phase", "Phase", id="runs.phase", tooltip="whose diff or prompts to show"),
        Binding("f", "filter", "Filter", id="runs.filter", tooltip="only the runs in one state"),
        Binding("escape", "back", "Back", id="runs.back"),
    ]
    AUTO_FOCUS = "#list"
    DEFAULT_CSS = """
    Runs {
        #body { layout: horizontal; }
        #list { height: 1fr; }
    }
    """

    def __init__(self, name: str, store: Store, banner: str) -> None:
        super().__init__(name, store, banner)
        self._list = Picker("Runs", "list", keeps_cursor=True)
        self._search = Search("Search the runs", self._list)
        self._left = Vertical(self._list, self._search)
        self._detail = RunDetail(self.conversation)
        self._right = Vertical(self._detail, self.reply_box.menu, self.reply_box)
        self._is_open = False
        self._sought: str | None = None  # a run to put the cursor on once the list is read
        self._state = ""
        self._listed: tuple[str, str] | None = None  # the search and the state that the list was drawn for
        self._holds_stray = False  # the list has a run that does not match those
        self._files, self._size_of = store.part(RunFiles), store.part(ChangeSize)

    @property
    def current(self) -> RunRow | None:
        key, detail, listing = self._sought or self._list.selected, self.store.detail, self.store.listing
        if detail and detail.progress.run["fda_id"] == key:
            return detail.progress.run
        return listing.rows.get(key) if listing and key else None

    @property
    def is_behind(self) -> bool:
        is_stale = self._listed != (self._search.value, self._state)
        return is_stale and self.focused is self._list and not self.store.problem

    def compose_body(self) -> ComposeResult:
        yield self._left
        yield self._right

    def on_mount(self) -> None:
        self._arrange()
        self.follow(self._draw_list, "listing", "now", "pulls")
        self.follow(self._draw_detail, "detail", "now", "pulls")
        self.follow(self._draw_detail, "texts", of=self._files)
        self.follow(self._draw_detail, "found", of=self._size_of)
        self.follow(self._draw_conversation, "told", of=self.conversation.part)

    def reveal(self, target: str) -> None:
        if target == "/":
            self._close()
            self._search.open()
        else:
            self._search.clear()
            self._state, self._sought = "", target
            self._open()
            self._draw_list()
        self._ask()

    def started(self, run_id: str | None) -> None:
        if run_id:
            self._search.clear()
            self._state, self._sought = "", run_id
            self._ask()
        super().started(run_id)

    def why_not(self, action: str) -> str:
        is_open = self._right.display
        if action.startswith("turn"):
            return "" if is_open else "Open a run first."
        if action == "pick_phase":
            return "" if is_open and self._detail.sought else "Only the diff and the prompts go by phase."
        if action == "filter":
            return (
                f"{key_for('runs.back', 'escape')} goes back to the list."
                if self._right.has_focus_within
                else ""
            )
        return super().why_not(action)

    async def catch_up(self) -> None:
        if self.current is None:
            self._ask()
            await self.store.refresh_now()
            self._draw_list()

    def action_search(self) -> None:
        (self._detail.search if self._detail.has_focus_within else self._search).open()

    def action_turn(self, direction: int) -> None:
        if not self.why_not("turn"):
            self._detail.turn(direction)
            self._seek()

    def action_view(self, name: str) -> None:
        self._detail.choose(name)
        self._seek()

    async def action_filter(self) -> None:
        from widgets.dialogs import Choose

        def chosen(state: str | None) -> None:
            if state:
                self._state = "" if state == "all" else state
                self._close()

        await self.app.push_screen(Choose("Show these runs", STATES, current=self._state), chosen)

    async def action_pick_phase(self) -> None:
        from widgets.dialogs import Choose

        if reason := self.why_not("pick_phase"):
            return self.tell(reason)
        phases = {f"{row['seq']} {row['name']}": row for row in self._detail.phases}
        options = {WHOLE_RUN: ""} if self._detail.view == "Diff" else {}
        options |= {key: f"{row['owner']}: {row['description']}" for key, row in phases.items()}

        def chosen(key: str | None) -> None:
            if key:
                self._detail.pick(phases[key]["phase_id"] if key in phases else "")
                self._seek()

        await self.app.push_screen(Choose(f"{self._detail.view} of", options), chosen)

    def action_back(self) -> None:
        if self._detail.has_focus_within and self._detail.search.value:
            self._detail.search.clear()
        elif self._detail.has_focus_within:
            self._close()
        elif self._search.value:
            self._search.clear()
        elif self._state:
            self._state = ""
            self._ask()
        else:
            self.post_message(self.Go("home", ""))

    def on_picker_chosen(self) -> None:
        self._open()

    def on_picker_moved(self) -> None:
        self._ask()
        self.offer_keys()

    def on_key(self) -> None:
        if self._sought and self.store.listing and self._list.has_focus:
            self._sought = None  # the user has taken the cursor

    def on_input_changed(self) -> None:
        self._ask()
        self._draw_conversation()

    def on_reply_box_left(self) -> None:
        self.set_focus(self._detail.panel)

    def on_reply_box_heard(self, event: ReplyBox.Heard) -> None:
        self.action_view("Conversation")
        if self.current and event.run_id != self.current["fda_id"]:
            self.started(event.run_id)

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        # The side with the focus is the one that stays when the terminal shrinks.
        self._is_open = self._right.has_focus_within
        if self._holds_stray:
            self._schedule(self._draw_list)

    def on_screen_resume(self) -> None:
        self._arrange()

    def on_screen_suspend(self) -> None:
        if not self.is_current:
            self.store.want_runs(None, None)

    async def _reply(self, run: RunRow) -> None:
        self._open()
        await super()._reply(run)

    def _arrange(self) -> None:
        # Not by CSS classes: changing one restyles every widget below it, which shows as a lag.
        width = self.app.size.width
        self._left.styles.width = (
            "1fr" if width < SIDE_BY_SIDE else min(width * (32 if width >= WIDE else 26) // 100, 80)
        )
        self._left.display = width >= SIDE_BY_SIDE or not self._is_open
        self._right.display = width >= SIDE_BY_SIDE or self._is_open
        self._ask()

    def _open(self) -> None:
        self._is_open = True
        self._arrange()
        self.set_focus(self._detail.panel)

    def _close(self) -> None:
        self._is_open = False
        self._arrange()
        self.set_focus(self._list)

    def _ask(self) -> None:
        if self.is_current:
            run_id = (self._sought or self._list.selected) if self._right.display else None
            self.store.want_runs(Window.around(self._search.value, self._list.in_sight, self._state), run_id)
            self._draw_conversation()

    def _draw_conversation(self) -> None:
        run = self.current
        self.conversation.turn_to(self._sought or self._list.selected, self._detail.search.value)
        if run is None and self._listed and not (self._sought or self.store.listing):
            return  # back from another tab: the box stays until its run is read again
        self.reply_box.address(run)
        self.reply_box.display = self.reply_box.has_focus or not refusal("reply", run)

    def _seek(self) -> None:
        if (sought := self._detail.sought) != self._files.sought:
            self._files.sought = sought
            self.store.hurry()
            self.refresh_bindings()

    def _draw_list(self) -> None:
        listing, now = self.store.listing, self.store.now
        if listing is None:
            return
        asked = listing.search, listing.state
        empty = "No runs yet."
        if any(asked):
            empty = "No match."
        self._list.caption(f"Runs: {listing.state}" if listing.state else "Runs")
        ids, rows, held = listing.ids, listing.rows, self.current
        self._holds_stray = False
        if held and self._is_open and any(asked) and asked == self._listed and held["fda_id"] not in ids:
            # The run being read no longer matches, perhaps because it has ended. It stays until it is closed.
            ids = [*ids[: self._list.cursor], held["fda_id"], *ids[self._list.cursor :]]
            rows, self._holds_stray = rows | {held["fda_id"]: held}, True
        pulls, attempts = self.store.pulls, listing.attempts
        self._list.show(
            ids,
            lambda key: runs.listed(rows.get(key), now, attempts.get(key, 1), pulls.of(rows.get(key))),
            empty,
        )
        if asked != self._listed:
            self._listed = asked
            if any(asked):
                self._list.select(0)
        if self._sought and not any(asked) and self._sought in listing.ids:
            self._list.select(listing.ids.index(self._sought))
            self._sought = None
        self._list.footnote(text.count(len(listing.ids), "run") + (" found" if any(asked) else ""))
        self.offer_keys()

    def _draw_detail(self) -> None:
        if self.store.listing is None:  # back from another tab: what it showed stays until it is read again
            return
        if detail := self.store.detail:
            run_id, trees = (
                detail.progress.run["fda_id"],
                [each["tree_after"] for each in detail.progress.phases],
            )
            self._size_of.ask(run_id, (next(filter(None, trees[::-1]), None), detail.hand_edits))
            self._detail.change_size = self._size_of.found[1] * (self._size_of.found[0] == run_id)
        self._detail.show(self.store.detail, self.store.now, self._files.texts, self.store.pulls)
        if self._holds_stray:
            self._draw_list()
        self._seek()
        self._draw_conversation()
        self.offer_keys()
