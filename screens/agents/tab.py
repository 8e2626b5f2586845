"""The Agents tab. A wide terminal also shows the agent under the cursor, with its prompts."""

import asyncio
from importlib import import_module

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.roster import saving
from runtime.config.roster.draft import Draft
from runtime.project import ROSTER
from runtime.trace.spent import Spent, total
from screens.agents.editor import Editor
from screens.agents.parts import Ledger, RosterState
from screens.sources.plans import PlanMeters
from screens.store import Store
from screens.tab import Tab
from widgets.agents import roster, spend
from widgets.agents.engines import account_of, engine_lines, state_of
from widgets.dialogs import Ask, Confirm
from widgets.hints import key_for
from widgets.pager import Pager
from widgets.picker import Item, Picker
from widgets.search import Search
from widgets.spans import Line, fold, paragraphs, plain

WIDE = 130


class Agents(Tab):
    BINDINGS = [
        Binding("e", "edit", "Edit the agent", show=False, id="agents.edit"),
        Binding("a", "add", "Add an agent", id="agents.add"),
        Binding("D", "remove", "Remove", id="agents.remove"),
        Binding("C", "provider", "Add a provider", id="agents.provider"),
        Binding("r", "probe", "Check logins", id="agents.probe"),
        Binding("escape", "back", "Back", show=False, id="agents.back"),
    ]
    AUTO_FOCUS = "#roster"
    SHOWS_TRACE = False
    DEFAULT_CSS = """
    Agents {
        #broken, #damaged { display: none; border: round $error; }
        #broken:focus, #damaged:focus { border: heavy $error; }
        #agent, #ledger, #days, #damaged { height: 1fr; }
        #models, #days { width: 1fr; }
    }
    """

    def __init__(self, name: str, store: Store, banner: str) -> None:
        super().__init__(name, store, banner)
        self._roster_state, self._ledger = store.part(RosterState), store.part(Ledger)
        self._plans = store.part(PlanMeters)
        self._roster = Picker("Roster", "roster", keeps_cursor=True)
        self._broken = Pager("The roster cannot be read", "broken")
        self._agent = Pager(id="agent")
        self._engines = Pager("Engines", "engines")
        self._models = Picker("Spend by model", "models")
        self._days = Picker("Spend by day", "days")
        self._damaged = Pager("The trace cannot be read", "damaged")
        self._search = Search("Search agents, engines and models", self._roster)
        self._spend = Container(self._models, self._days, id="ledger")
        self._left = Vertical(self._search, self._roster, self._broken, self._agent)
        self._right = Vertical(self._engines, self._spend, self._damaged)
        self._sought = ""  # an agent to put the cursor on once it is in the roster

    def compose_body(self) -> ComposeResult:
        yield from (self._left, self._right)

    def reveal(self, target: str) -> None:
        self._roster_state.probe_afresh()  # Home has told of a login, which may be mended by now

    def on_mount(self) -> None:
        self._roster_state.probe_all()
        self.follow(self._draw_crew, "draft", "statuses", "problem", of=self._roster_state)
        self.follow(self._draw_crew, "windows", of=self._plans)
        self.follow(self._draw_ledger, "models", "days", "is_read", "problem", of=self._ledger)
        self.follow(self._draw_ledger, "problem")

    def on_resize(self) -> None:
        # Not by CSS classes: changing one restyles every widget below it, which shows as a lag.
        is_wide = self.size.width >= WIDE
        self.query_one("#body").styles.layout = "horizontal" if is_wide else "vertical"
        self._spend.styles.layout = "vertical" if is_wide else "horizontal"
        self._left.styles.height = "1fr" if is_wide else "auto"
        self._models.styles.width, self._models.styles.height = "1fr" if is_wide else "62%", "1fr"
        self._draw_crew()
        self._draw_ledger()

    def on_input_changed(self) -> None:
        self._draw_crew()
        self._draw_ledger()

    def on_picker_moved(self) -> None:
        self._draw_agent()

    def on_picker_chosen(self) -> None:
        if self._roster.has_focus:
            self.action_edit()

    def why_not(self, action: str) -> str:
        if action in ("add", "edit", "remove") and self._roster_state.draft is None:
            return "The roster cannot be read."
        if action in ("edit", "remove") and self._roster.selected is None:
            return "No agent is listed."
        return "Only an agent opens." if action == "choose" and not self._roster.has_focus else ""

    def action_probe(self) -> None:
        self._roster_state.probe_afresh()

    def action_provider(self) -> None:
        from runtime.engines.pi.providers import Added
        from screens.agents.provider import AddProvider

        def tell(added: Added | None) -> None:
            if added:
                said = f"Pi now has {text.listing(added.models)}. {added.problem}"
                self.notify(
                    text.printable(said), severity="warning" if added.problem else "information", markup=False
                )
                self._roster_state.probe_afresh()

        self.app.push_screen(AddProvider(), tell)

    def action_edit(self) -> None:
        if (
            (draft := self._roster_state.draft)
            and (name := self._roster.selected) in draft.roster.agents
            and name
        ):
            self.app.push_screen(Editor(self._roster_state, draft, name), self._saved)

    def action_add(self) -> None:
        if not (draft := self._roster_state.draft):
            return
        like = draft.roster.agents.get(self._roster.selected or "")

        def add(draft: Draft, name: str) -> Draft:
            draft = draft.add_agent(name.strip())
            return draft.set_target(name.strip(), 0, like.chain[0]) if like else draft

        def edit(name: str | None) -> None:
            if name:
                self._sought = name.strip().lower()
                self.app.push_screen(
                    Editor(self._roster_state, draft, self._sought, lambda on: add(on, name)), self._saved
                )

        prompt = "Its name. Workflows ask for planner, builder, scout, reviewer and documenter."
        self.app.push_screen(Ask("Add an agent", prompt, act=lambda name: add(draft, name)), edit)

    def action_remove(self) -> None:
        if (draft := self._roster_state.draft) and (name := self._roster.selected):
            self.run_worker(self._remove(draft, name), group="remove", exclusive=True)

    async def _remove(self, draft: Draft, name: str) -> None:
        workflows = (await asyncio.to_thread(import_module, "runtime.workflows.catalog")).WORKFLOWS.values()
        needing = ", ".join(workflow.name for workflow in workflows if name in workflow.agents)
        warning = [Line(f"! These workflows need it: {needing}.", "warn"), Line()] if needing else []
        try:
            draft = draft.remove_agent(name)
            question = Confirm(f"Remove the {name}?", [*warning, *roster.diff_lines(saving.diff(draft))])
            if self.is_active and await self.app.push_screen_wait(question) is True:
                await asyncio.to_thread(saving.save, draft)
                self._saved(True)
        except (ImpError, OSError) as error:
            self.notify(text.printable(str(error)), severity="error", markup=False)

    def _saved(self, is_saved: bool | None) -> None:
        if is_saved:
            self.notify("Saved. Runs under way keep the old roster.", timeout=3)
            self.store.hurry()

    def _has(self, *texts: object) -> bool:
        said = " ".join(map(str, texts)).casefold()
        return all(word in said for word in self._search.value.casefold().split())

    def _draw_crew(self) -> None:
        roster_state, is_wide = self._roster_state, self.size.width >= WIDE
        agents, statuses = (
            roster_state.draft.roster.agents if roster_state.draft else {},
            roster_state.statuses,
        )
        columns = self.size.width // (2 if is_wide else 1) - 4
        most = self.size.height // 3

        self._swap(self._roster, self._broken, roster_state.problem)
        self._broken.fit(sum(len(fold(line, columns)) for line in paragraphs(roster_state.problem)), most)
        self._agent.display = is_wide and not roster_state.problem
        widths = (
            min(max(map(len, agents), default=0), 16),
            min(
                max((len(roster.model_of(agent.chain[0])) for agent in agents.values()), default=0),
                columns - 44,
            ),
        )
        self._roster.show(
            [name for name, agent in agents.items() if self._has(name, *agent.chain)],
            lambda name: Item(
                roster.agent_row,
                (agents[name], state_of(account_of(agents[name].chain[0]), statuses), widths),
            ),
            "No agent has those words."
            if agents
            else f"No agents yet. Press {key_for('agents.add', 'a')} to add one." * bool(roster_state.draft),
        )
        self._roster.fit(len(self._roster.keys), most)
        self._roster.footnote(ROSTER)
        if self._sought in self._roster.keys:
            self._roster.select(self._roster.keys.index(self._sought))
            self._sought = ""

        listed = engine_lines(agents, statuses, self._plans.windows, columns)
        lines = [line for line in listed if self._has(plain(line.lead), line.text)]
        self._engines.show(lines)
        self._engines.fit(sum(len(fold(line, columns)) for line in lines), most + 1)
        self._draw_agent()
        self.refresh_bindings()

    def _draw_agent(self) -> None:
        draft, name = self._roster_state.draft, self._roster.selected or ""
        if self._agent.display:
            agent = draft.roster.agents.get(name) if draft else None
            lines = (
                roster.agent_lines(agent, draft.entry(name), self._roster_state.statuses)
                if draft and agent
                else []
            )
            self._agent.caption(name)
            self._agent.show(lines, subject=name)

    def _draw_ledger(self) -> None:
        ledger = self._ledger
        self._swap(self._spend, self._damaged, self.store.problem or ledger.problem)
        models = {f"{row['engine']} {row['model']}": row for row in ledger.models}
        nothing = "Nothing spent yet." if ledger.is_read else "Reading…"
        self._models.show(
            [name for name in models if self._has(name)],
            lambda name: Item(spend.model_row, (models[name],)),
            "No model has those words." if models else nothing,
        )
        spent = total(map(Spent.of, ledger.models))
        self._models.footnote(spent.words(" · ") + " at list prices" * bool(spent.cost))
        if self.size.width >= WIDE:
            self._models.fit(len(self._models.keys), self.size.height // 4)
        days = {day.day.isoformat(): day for day in ledger.days}
        peaks = (
            max((day.spent.tokens for day in ledger.days), default=0),
            max((day.spent.cost for day in ledger.days), default=0),
        )
        self._days.show(list(days), lambda day: Item(spend.day_row, (days[day], *peaks)), nothing)

    def _swap(self, panel: Picker | Container, stand_in: Pager, problem: str) -> None:
        """A broken file takes the place of its own panel, and of no other."""
        if stand_in.display != bool(problem):
            had_focus = panel.has_focus_within or stand_in.has_focus or not self.focused
            panel.display, stand_in.display = not problem, bool(problem)
            if had_focus:
                self.set_focus(next(iter(self.focus_chain), None))
        stand_in.show(paragraphs(problem, "bad"))
