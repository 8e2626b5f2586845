"""One agent's editor. Edits gather in a draft, and reach the files only once their diff is confirmed."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Literal, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.roster import saving
from runtime.config.roster.agent import Agent
from runtime.config.roster.draft import Draft, Prompt
from runtime.engines.billing import billing_warning
from runtime.engines.catalog import nearest
from runtime.engines.events import Billing, EngineChoice
from screens.agents.choosing import Chooser
from screens.agents.parts import RosterState
from widgets.agents.prompt import PromptBox
from widgets.agents.roster import ADD, diff_lines, field_row, fields
from widgets.dialogs import Ask, Choose, Confirm, Dialog
from widgets.options import Options

Edit = Callable[[Draft], Draft]

_BILLING = {"subscription": "per-token keys are withheld from the engine", "api": "they reach it"}
_WRITES = {"anywhere": "except in protected files", "nothing": "it only reads", "some paths": "that you list"}


class Fields(Options):
    BINDINGS = [Binding("enter", "select", "Change", id="roster.change")]


class Editor(Dialog[bool]):
    BINDINGS = [
        Binding("right,l", "climb(1)", "Level", key_display="←→", id="roster.level_up"),
        Binding("left,h", "climb(-1)", "Lower the level", show=False, id="roster.level_down"),
        Binding("shift+down", "move(1)", "Move", key_display="⇧↑↓", id="roster.fallback_down"),
        Binding("shift+up", "move(-1)", "Move the fallback up", show=False, id="roster.fallback_up"),
        Binding("a", "add", "Add a fallback", show=False, id="roster.add_fallback"),
        Binding("D,delete", "remove", "Remove", id="roster.remove"),
        Binding("o", "file", "Other file", id="roster.prompt_file"),
        Binding("u", "undo", "Undo", id="roster.undo"),
        Binding("r", "redo", "Redo on the new file", id="roster.redo"),
        Binding("ctrl+s", "save", "Save", id="roster.save"),
        Binding("question_mark", "app.help", "Help", show=False, id="roster.help"),
    ]
    DEFAULT_CSS = """
    Editor {
        #dialog { width: 90; }
        Fields { margin-top: 1; }
        #note { display: none; margin: 1 1 0 1; max-height: 3; color: $text-warning; }
    }
    """

    def __init__(
        self, roster_state: RosterState, draft: Draft, agent: str, first: Edit | None = None
    ) -> None:
        super().__init__(agent)
        self._roster_state, self._who = roster_state, agent
        self._drafts, self._edits = [draft], list[Edit]()
        if first:
            self._record(first)
        self._kept = len(self._edits)  # undoing these would take the agent away
        self._is_stale = self._is_asking = False
        self._fields = Fields()
        self._note = Static(id="note")

    @property
    def _is_edited(self) -> bool:
        return self._drafts[-1].changes != self._drafts[0].changes

    @property
    def _agent(self) -> Agent:
        return self._drafts[-1].roster.agent(self._who)

    @property
    def _field(self) -> str:
        return self._fields.selected or ""

    @property
    def _position(self) -> int:
        """In the agent's chain: 0, unless the cursor is on a fallback."""
        return int(self._field.split()[1]) if self._field.startswith("fallback") else 0

    @property
    def _prompt(self) -> Prompt | None:
        return cast(Prompt, self._field.split()[0]) if self._field.endswith("prompt") else None

    def compose_body(self) -> ComposeResult:
        yield from (self._fields, self._note)

    def on_mount(self) -> None:
        self._chooser = Chooser(self.app, self._roster_state, self._tell)
        self.watch(self._roster_state, "statuses", self._draw)

    def on_resize(self) -> None:
        self._draw()

    def on_option_list_option_highlighted(self) -> None:
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._is_asking or self._is_busy:
            return action == "cancel"
        return {
            "climb": self._field == "level" or bool(self._position),
            "move": bool(self._position),
            "remove": bool(self._position or self._prompt),
            "file": bool(self._prompt),
            "undo": len(self._edits) > self._kept,
            "redo": self._is_stale,
        }.get(action, True)

    def on_option_list_option_selected(self) -> None:
        ask = {ADD: self._ask_fallback, "billing": self._ask_billing, "writes": self._ask_writes}
        ask |= {"purpose": self._ask_purpose, "by phase": self._ask_phases}
        self._ask(self._ask_prompt if self._prompt else ask.get(self._field, self._ask_target))

    def action_add(self) -> None:
        self._ask(self._ask_fallback)

    def action_file(self) -> None:
        self._ask(self._ask_file)

    def action_climb(self, step: int) -> None:
        position = self._position
        now = self._agent.chain[position]
        if ladder := self._chooser.ladder(now):
            rung = ladder.index(nearest(ladder, now.level)) + step if now.level else 0
            self._adjust(position, replace(now, level=ladder[max(0, min(rung, len(ladder) - 1))]))

    def action_move(self, step: Literal[-1, 1]) -> None:
        position = self._position
        if 0 < position + step < len(self._agent.chain):
            self._on_fallback(lambda draft, at: draft.move_fallback(self._who, at, step))
            self._fields.action_move(step)

    def action_remove(self) -> None:
        if part := self._prompt:
            self._apply(lambda draft: draft.set_prompt_file(self._who, part, None))
        else:
            self._on_fallback(lambda draft, at: draft.remove_fallback(self._who, at))

    def action_undo(self) -> None:
        del self._edits[-1], self._drafts[-1]
        self._draw()

    def action_redo(self) -> None:
        """The same edits, on the files as they are now."""
        try:
            drafts = [Draft.open(self._roster_state.project)]
            for edit in self._edits:
                drafts.append(edit(drafts[-1]))
            drafts[self._kept].roster.agent(self._who)
        except (ImpError, OSError) as error:
            return self.refuse(f"Your edits do not fit the new file: {error}")
        self._drafts, self._is_stale = drafts, False
        self.action_save()

    def action_save(self) -> None:
        self._ask(self._save)

    def action_cancel(self) -> None:
        if self._is_asking:  # an engine is slow to list its models
            self.workers.cancel_node(self)
        else:
            self._ask(self._leave)

    def _ask(self, questions: Callable[[], Awaitable[None]]) -> None:
        async def ask() -> None:
            try:
                await questions()
            finally:
                self._is_asking = False
                self._draw()

        if not (self._is_asking or self._is_busy):
            self._is_asking = True
            self.refuse("")
            self.run_worker(ask())

    async def _ask_target(self) -> None:
        position, chooser = self._position, self._chooser
        ask = {"model": chooser.model, "command": chooser.model, "level": chooser.level}
        if target := await ask.get(self._field, chooser.all_three)(self._agent.chain[position]):
            self._adjust(position, target)

    async def _ask_fallback(self) -> None:
        own = self._agent.chain[0]
        if target := await self._chooser.all_three(EngineChoice(own.engine, "", own.level, own.billing)):
            self._apply(lambda draft: draft.add_fallback(self._who, target))

    async def _ask_billing(self) -> None:
        own = self._agent.chain[0]
        if billing := await self.app.push_screen_wait(Choose("Billing", _BILLING, current=own.billing)):
            self._adjust(0, replace(own, billing=cast(Billing, billing)))

    async def _ask_writes(self) -> None:
        now = self._agent.writes
        current = "some paths" if now else "anywhere" if now is None else "nothing"
        choice = await self.app.push_screen_wait(Choose("It may write", _WRITES, current=current))
        if choice == "some paths":
            hint = "One a line, from the project's root: docs/  *.md  src/**/*.py"
            await self._type(
                partial(Ask, "Paths that it may write", hint, "\n".join(now or ()), multiline=True),
                lambda draft, lines: draft.set_writes(
                    self._who, [*filter(None, map(str.strip, lines.split("\n")))]
                ),
            )
        elif choice:
            self._apply(lambda draft: draft.set_writes(self._who, [] if choice == "nothing" else None))

    async def _ask_purpose(self) -> None:
        now = self._drafts[-1].entry(self._who).purpose.strip()
        await self._type(
            partial(Ask, "Purpose", "A note for people.", now, multiline="\n" in now),
            lambda draft, typed: (
                draft if typed == now else draft.set_key(self._who, "purpose", typed.strip() or None)
            ),
        )

    async def _ask_phases(self) -> None:
        self.refuse("Levels by phase are set in the file, under `phase_overrides`.")

    async def _ask_prompt(self) -> None:
        part = self._prompt or "system"
        now = self._agent.system if part == "system" else self._agent.template
        await self._type(
            partial(PromptBox, f"The {self._who}'s {part} prompt", now),
            lambda draft, prompt: draft.set_prompt(self._who, part, prompt),
        )

    async def _ask_file(self) -> None:
        part = self._prompt or "system"
        now = getattr(self._drafts[-1].entry(self._who).prompt_engineering, part) or ""
        await self._type(
            partial(Ask, f"The {part} prompt's file", "A path from the project's root.", now),
            lambda draft, path: draft.set_prompt_file(self._who, part, path.strip() or None),
        )

    async def _type(self, ask: Callable[..., Ask | PromptBox], edit: Callable[[Draft, str], Draft]) -> None:
        """The box stays open, with what was typed, for as long as the edit is refused."""
        await self.app.push_screen_wait(ask(act=lambda typed: self._record(lambda draft: edit(draft, typed))))

    async def _save(self) -> None:
        draft = self._drafts[-1]
        if not self._is_edited:
            self.dismiss(False)
            return
        question = Confirm("Save these changes?", diff_lines(saving.diff(draft)))
        if await self.app.push_screen_wait(question) is True:
            self.attempt(partial(self._write, draft))

    def _write(self, draft: Draft) -> bool:
        try:
            saving.save(draft)
        except saving.ChangedOnDisk as error:
            self._is_stale = True
            raise ImpError(f"{error} Your edits are kept.") from error
        return True

    async def _leave(self) -> None:
        question = Confirm("Drop your edits?", f"The changes to the {self._who} are not saved.")
        if not self._is_edited or await self.app.push_screen_wait(question) is True:
            self.dismiss(False)

    def _record(self, edit: Edit) -> None:
        if (draft := edit(self._drafts[-1])).changes != self._drafts[-1].changes:
            self._drafts.append(draft)
            self._edits.append(edit)

    def _apply(self, edit: Edit) -> None:
        try:
            self._record(edit)
            self.refuse("")
        except ImpError as error:
            self.refuse(str(error))
        self._draw()

    def _adjust(self, position: int, target: EngineChoice) -> None:
        was = self._agent.chain[position]
        self._apply(lambda draft: draft.adjust(self._who, position, was, target))

    def _on_fallback(self, edit: Callable[[Draft, int], Draft]) -> None:
        """The one under the cursor, wherever a redo finds it."""
        position = self._position
        was = self._agent.chain[position]
        self._apply(lambda draft: edit(draft, draft.find_fallback(self._who, position, was)))

    def _tell(self, note: str) -> None:
        self._note.display = bool(note)
        self._note.update(Content(text.printable(note)))

    def _draw(self) -> None:
        agent, draft, cursor = self._agent, self._drafts[-1], self._fields.highlighted or 0
        self._roster_state.probe(agent.chain)
        rows = fields(
            agent, draft.entry(self._who), self._roster_state.statuses, self._chooser.ladder(agent.chain[0])
        )
        self._fields.show({name: field_row(name, value) for name, value in rows.items()})
        self._fields.highlighted = cursor
        self._fields.styles.max_height = max(self.size.height - 12, 3)
        self._tell(next((f"! {warning}" for warning in map(billing_warning, agent.chain) if warning), ""))
        self.box.border_subtitle = "not saved" if self._is_edited else None
        self.refresh_bindings()
