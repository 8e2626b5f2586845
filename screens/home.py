"""Home: what is running, what needs the user, and what has ended."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import AwaitMount

from runtime.trace.rows import RunRow
from screens.projects import Elsewhere
from screens.pull_keys import PullKeys
from screens.sources.conversation import RunConversation
from screens.sources.home import HomePart
from screens.sources.plans import PlanMeters
from screens.store import Store
from widgets import runs
from widgets.agents.meters import meters
from widgets.hints import key_for
from widgets.pager import Pager
from widgets.picker import Item, Picker
from widgets.spans import Line, Row, column, spread, width_of

if TYPE_CHECKING:
    from screens.reply import ReplyBox

_ENGINE = "engine:"
_ROWS_AROUND = 7  # the bars, the figures and the frame of the latest runs


class Home(PullKeys):
    BINDINGS = [Binding("C", "set_up", "Set up", id="home.set_up", tooltip="write a roster, in the wizard")]
    DEFAULT_CSS = """
    Home {
        #welcome, #live, #needs, #latest { display: none; }
        #figures { height: 1; border: none; padding: 0 1 0 2; }
        #welcome { padding: 1 1 1 2; }
    }
    """

    def __init__(self, name: str, store: Store, banner: str) -> None:
        super().__init__(name, store, banner)
        self._welcome = Pager(id="welcome")
        self._live = Picker("Live", "live", item_height=3)
        self._needs = Picker("Needs you", "needs", item_height=2)
        self._latest = Picker("Latest runs", "latest")
        self._steered = False
        self._sought: str | None = None  # a run that was started here, until the cursor is on it
        self._mounting: AwaitMount | None = None  # of the conversation
        self._talks_to: str | None = None  # the run whose conversation shows
        self._figures = Pager(
            id="figures"
        )  # not in the list's frame, where each change would redraw the list
        self._figures.can_focus = False
        self._part, self._plans = store.part(HomePart), store.part(PlanMeters)

    @property
    def current(self) -> RunRow | None:
        if self._is_talking:
            return self._row_of(self._talks_to)
        return self._row_of(self.focused.selected) if isinstance(self.focused, Picker) else None

    @property
    def is_behind(self) -> bool:
        return bool(self._sought)

    def started(self, run_id: str | None) -> None:
        self._sought = run_id
        super().started(run_id)
        self._draw()

    @property
    def _is_talking(self) -> bool:
        return self.focused is not None and self.focused.id in ("conversation", "prompt")

    def compose_body(self) -> ComposeResult:
        yield from (self._welcome, self._live, self._needs, self._latest, Elsewhere(self), self._figures)

    def action_search(self) -> None:
        self.post_message(self.Go("runs", "/"))

    def on_mount(self) -> None:
        self.follow(self._draw, "overview", "pulls", "unready", "now", "is_set_up", "problem")
        self.follow(self._draw, "plan", "vitals", of=self._part)
        self.follow(self._draw, "windows", of=self._plans)
        self.follow(self._draw_conversation, "told", of=self.store.part(RunConversation))
        self._draw()  # before the first layout, which saves a second one

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return not self.store.is_set_up if action == "set_up" else super().check_action(action, parameters)

    async def action_set_up(self) -> None:
        from screens.wizard.screen import InCockpit  # slow to load

        await self.app.push_screen(InCockpit(self.store.project), lambda _: self.store.hurry())

    def on_resize(self) -> None:
        self._draw()

    def on_key(self) -> None:
        self._steered, self._sought = True, None

    def on_click(self) -> None:
        self._steered = True

    def on_picker_chosen(self, event: Picker.Chosen) -> None:
        self.post_message(
            self.Go("agents", "") if event.key.startswith(_ENGINE) else self.Go("runs", event.key)
        )

    def on_picker_moved(self) -> None:
        self.offer_keys()

    def on_reply_box_left(self) -> None:
        held = self._talks_to
        self.set_focus(None)
        self._draw()
        self._stay_with(held or "")
        self._draw()

    def on_reply_box_heard(self, event: "ReplyBox.Heard") -> None:
        if self._is_talking:
            self._talks_to = event.run_id

    def on_descendant_focus(self) -> None:
        self._schedule(self._draw)

    def on_picker_left(self, event: Picker.Left) -> None:
        """The three lists read as one."""
        lists = [picker for picker in (self._live, self._needs, self._latest) if picker.display]
        here = next((index for index, picker in enumerate(lists) if picker.has_focus), None)
        if here is not None and 0 <= here + event.direction < len(lists):
            neighbour = lists[here + event.direction]
            neighbour.action_edge(-event.direction)
            self.set_focus(neighbour)

    def _draw(self) -> None:
        overview, now = self.store.overview, self.store.now
        if overview is None:
            return
        live, latest, vitals = overview.live, overview.latest, self._part.vitals
        held = self.focused.selected if isinstance(self.focused, Picker) else None
        if self._sought in {*live, *overview.needs, *latest}:
            held, self._sought, self._steered = self._sought, None, True
        pulls = self.store.pulls
        needs = {key: Item(runs.need_card, (run, pulls.of(run))) for key, run in overview.needs.items()}
        for name, trouble in self.store.troubles.items():
            needs[f"{_ENGINE}{name}"] = Item(runs.trouble_card, (trouble,))
        has_runs, height = bool(overview.totals.runs), self.app.size.height
        if not self._is_talking:
            self._talks_to = next(iter(live)) if len(live) == 1 else None
        is_cramped = self.is_replying and height < 30
        self._welcome.display, self._latest.display = not has_runs, has_runs and not is_cramped
        self._live.display, self._needs.display = bool(live), bool(needs) and not is_cramped
        if self._talks_to:
            self._latest.display &= bool(latest) and (
                height >= 30 or (self._steered and held in latest and held not in needs)
            )
            self._latest.fit(len(latest), height // 6)
        else:
            self._latest.styles.height = "1fr"
        if not has_runs:
            self._welcome.caption("No runs yet")
            self._welcome.show(next_steps(self.store.is_set_up))
        self._live.caption(f"Live ({len(live)})")
        room = self.app.size.height * 2 // 5
        # Spare height goes to each run's last events, and to a blank row between runs.
        self._live.item_height = (
            max(3, min((room - 2) // max(len(live), 1), 9)) if height >= 30 and not self._talks_to else 3
        )
        events = max(self._live.item_height - 4, 0)
        self._live.show(
            list(live), lambda key: Item(runs.live_card, (live[key], now, events, vitals.get(key)))
        )
        if not (self._talks_to or needs):  # so it may have what a short list of ended runs leaves
            room = max(room, height - _ROWS_AROUND - max(len(latest), 1))
        self._live.fit(len(live) * self._live.item_height, room - (room - 2) % self._live.item_height)
        self._needs.caption(f"Needs you ({len(needs)})")
        self._needs.show(list(needs), needs.__getitem__)
        self._needs.fit(len(needs) * self._needs.item_height, height // (12 if self._talks_to else 7) * 2)
        self._draw_figures(runs.totals_note(overview.totals) if has_runs else "")
        self._latest.show(
            list(latest),
            lambda key: runs.listed(latest[key], now, overview.attempts.get(key, 1), pulls.of(latest[key])),
            "No run has ended yet.",
        )
        self._draw_conversation()
        if self._steered and held:
            self._stay_with(held)
        # Until the user takes the cursor, it goes to what is most pressing.
        if not (self._steered and self.focused and self.focused.display):
            panels = (self._live, self._needs, self._latest, self._welcome)
            self.set_focus(next(panel for panel in panels if panel.display))
        self.offer_keys()

    async def _reply(self, run: RunRow) -> None:
        self._talks_to = run["fda_id"]
        await self._mount_conversation()
        await super()._reply(run)
        self._draw()

    def _mount_conversation(self) -> AwaitMount:
        if self._mounting is None:
            added = self.conversation, self.reply_box.menu, self.reply_box
            self._mounting = self._body.mount(*added, after=self._live)
        return self._mounting

    def _draw_conversation(self) -> None:
        """That of the only live run, or of the one that the user is replying to."""
        key, run = self._talks_to, self._row_of(self._talks_to)
        if not (key or self._mounting):
            return
        self._mount_conversation()
        self.conversation.display = self.reply_box.display = bool(key)
        self.conversation.caption(
            f"{key}: {run['request'].lstrip('# ')}" if run and self._is_talking else "Conversation"
        )
        self.conversation.turn_to(key)
        self.reply_box.address(run)

    def _row_of(self, key: str | None) -> RunRow | None:
        if not ((overview := self.store.overview) and key):
            return None
        return overview.live[key].run if key in overview.live else (overview.latest | overview.needs).get(key)

    def _stay_with(self, key: str) -> None:
        """A run that ends or resumes moves to another list. The next key is still meant for it."""
        if isinstance(self.focused, Picker) and self.focused.selected == key:
            return
        for picker in (self._live, self._needs, self._latest):
            if key in picker.keys:
                picker.select(picker.keys.index(key))
                self.set_focus(picker)
                return

    def _draw_figures(self, totals: str) -> None:
        """The plan and the totals share a row if it is wide enough."""
        progress = self._part.plan
        plan: Row = runs.plan_row(progress) if progress and (progress.total or progress.problems) else []
        if self._part.problem:
            plan = [(f"✗ {self._part.problem}", "bad")]
        width = self.app.size.width - 4
        is_tight = bool(plan and totals) and width_of(plan) + len(totals) + 2 > width
        rows: list[Row] = [
            [*column(engine, 11, "strong"), *meters(windows, width - 13)]
            for engine, windows in self._plans.windows.items()
        ]
        rows += [plan] * is_tight + [spread([] if is_tight else plan, [(totals, "quiet")], width)]
        self._figures.styles.height = len(rows)
        self._figures.show([Line(lead=row, wraps=False) for row in rows])


def next_steps(is_set_up: bool) -> list[Line]:
    keys = {key_for("run.new", "n"): "Start a run here."}
    if not is_set_up:
        keys[key_for("home.set_up", "C")] = (
            "Choose engines and checks in the wizard. Until then, imp uses those that it finds."
        )
    steps = {
        'imp run "add CSV export"': "An agent does the work, your tests judge it, one commit lands.",
        "imp demo": "Watch real runs on a small sample project. It needs no login.",
    }
    lines = [Line("imp hands work to coding agents. Runs show here as they happen.", "strong"), Line()]
    lines += [Line(purpose, lead=[(f"Press {key}  ", "phase")]) for key, purpose in keys.items()]
    for command, purpose in steps.items():
        lines += [Line(), Line(command, "phase", [("$ ", "quiet")]), Line(purpose, lead=[("  ", "plain")])]
    return lines
