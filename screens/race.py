"""A race's entrants side by side: compare them, review each, and land one."""

import asyncio
from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.reactive import var
from textual.screen import ModalScreen

from runtime.actions.history import run_diff
from runtime.actions.launch import launch
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.trace.feed import Feed
from runtime.trace.race import Entrant, Race, race_of
from runtime.trace.words import of_run
from runtime.workflows.launch.resume import prepare_land
from screens.part import Part
from screens.review.screen import ReviewScreen
from screens.run_keys import refusal
from screens.sources.pulse import Change
from screens.store import Store
from widgets import race as table
from widgets.dialogs import Confirm
from widgets.diff import as_lines
from widgets.keybar import KeyBar
from widgets.pager import Pager
from widgets.patch import parse
from widgets.picker import Item, Picker
from widgets.runs import mark
from widgets.spans import Line, paragraphs, spread

_LONGEST_PATCH = 200_000  # characters. The review has the rest.


class RacePart(Part):
    race: var[Race | None] = var(None)
    change: var[tuple[str, list[Line]]] = var(("", []))  # of the entrant with that id

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.run_id = self.chosen = ""

    @property
    def wanted(self) -> object:
        return self.run_id, self.chosen

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        if not trace:
            return
        feed, news = trace
        if not self.race or news.history or news.heard:
            self.race = await feed.read(race_of(self.run_id))
        if (chosen := self.chosen) and (chosen != self.change[0] or news.history):
            self.change = chosen, await asyncio.to_thread(self._lines, chosen)

    def _lines(self, run_id: str) -> list[Line]:
        try:
            return as_lines(parse(run_diff(self.project, run_id).patch[:_LONGEST_PATCH]))
        except ImpError as error:
            return paragraphs(str(error), "quiet")


class RaceScreen(ModalScreen[None]):
    BINDINGS = [
        Binding("d", "review", "Review", show=False, id="run.diff"),
        Binding("L", "land", "Land", id="run.land", tooltip="commit this one, and set the others aside"),
        Binding("tab,right,l", "app.focus_next", "Next panel", show=False, id="tab.next_panel"),
        Binding("shift+tab,left,h", "app.focus_previous", "Previous panel", show=False, id="tab.last_panel"),
        Binding("escape", "dismiss", "Back", id="runs.back"),
        Binding("T", "app.toggle_dark", "Light or dark", show=False, id="app.theme"),
        Binding("question_mark", "app.help", "Help", id="app.help"),
        Binding("q,ctrl+c", "app.quit", "Quit", show=False, id="app.quit"),
    ]
    AUTO_FOCUS = "#entrants"
    DEFAULT_CSS = """
    RaceScreen {
        background: $background;
        overflow: hidden hidden;
        #about { height: 1; border: none; background: $panel; }
        #columns { height: 1; border: none; padding-left: 2; }
        #chosen { height: 1fr; }
    }
    """

    def __init__(self, store: Store, run_id: str) -> None:
        """`run_id` is the race's, or that of the entrant to begin with."""
        super().__init__()
        self._store, self._part, self._first = store, store.part(RacePart), run_id
        self._part.run_id, self._part.chosen, self._part.race = run_id, "", None
        self._about, self._columns, self._chosen = Pager(id="about"), Pager(id="columns"), Pager(id="chosen")
        self._about.can_focus = self._columns.can_focus = False
        self._list = Picker("", "entrants", item_height=2, keeps_cursor=True)

    @property
    def entrant(self) -> Entrant | None:
        entrants = self._part.race.entrants if self._part.race else []
        return next((each for each in entrants if each.id == self._list.selected), None)

    def compose(self) -> ComposeResult:
        yield from (self._about, self._columns, self._list, self._chosen)
        yield KeyBar(lambda action: not self.why_not(action), ())

    def on_mount(self) -> None:
        for value in ("race", "change", "problem"):
            self.watch(self._part, value, self._draw)
        self.watch(self._store, "now", self._draw)

    def on_screen_resume(self) -> None:
        self._store.want_parts([self._part])

    def on_resize(self) -> None:
        self._draw()

    def on_picker_moved(self) -> None:
        self._part.chosen = self._list.selected or ""
        self._store.hurry()
        self._draw()

    async def on_picker_chosen(self) -> None:
        await self.action_review()

    def why_not(self, action: str) -> str:
        run = self.entrant.run if self.entrant else None
        return refusal({"review": "diff"}.get(action, action), run) if action in ("review", "land") else ""

    async def action_review(self) -> None:
        if self.entrant:
            await self.app.push_screen(ReviewScreen(self._store, self.entrant.id))

    async def action_land(self) -> None:
        if (reason := self.why_not("land")) or not (entrant := self.entrant):
            return self.notify(reason, markup=False)

        def answered(yes: bool | None) -> None:
            if yes:
                self._carry_out(lambda: launch(prepare_land(self._store.project, entrant.id)))

        question = (
            f"{entrant.run['outcome_reason']}\n\n"  # a yes agrees to what it names
            "Commit this work to your current branch? The others are then set aside."
        )
        await self.app.push_screen(Confirm(f"Land {entrant.name}", question), answered)

    def _carry_out(self, work: Callable[[], object]) -> None:
        async def attempt() -> None:
            try:
                await asyncio.to_thread(work)
            except (ImpError, OSError) as error:
                self.app.notify(text.printable(f"✗ {error}"), severity="error", markup=False)
            self._store.hurry()

        self.app.run_worker(attempt())  # the app's, so that leaving the screen cancels nothing

    def _draw(self) -> None:
        race, width = self._part.race, self.app.size.width
        if not race:
            return self._list.show([], lambda _: Item(list, ()), self._part.problem or "Reading…")
        run, cells = race.run, {each.id: each.cells(self._store.now) for each in race.entrants}
        sign, tone = mark(run)
        title = f"Race {run['fda_id']}: {text.headline(run['request'])}"
        about = spread([(f"{sign} ", tone), (title, "strong")], [(f" {of_run(run)}", tone)], width - 3)
        widths = table.widths_of(list(cells.values()), width - 4)
        items = {each.id: Item(table.entrant_rows, (each, cells[each.id], widths)) for each in race.entrants}
        self._about.show([Line(lead=about, wraps=False)])
        self._columns.show([Line(lead=table.heading(widths), wraps=False)])
        self._list.styles.height = 2 * max(len(items), 1) + 2
        self._list.show(list(items), items.__getitem__, "No entrant has begun.")
        if first := self._first in items and self._first:
            self._first = ""
            self._list.select(list(items).index(first))
        if entrant := self.entrant:
            whose, change = self._part.change
            why = [*paragraphs(entrant.standing.why), Line()] * bool(entrant.standing.why)
            self._chosen.show([*why, *change * (whose == entrant.id)], entrant.id, note=entrant.name)
        self.refresh_bindings()
