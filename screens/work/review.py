"""Reading a plan that waits, and then approving it, sending it back or discarding it."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.plan.values import numbers
from runtime.project import Project
from runtime.trace.rows import RunRow
from screens.plan.browser import WIDE
from widgets.dialogs import Ask, Confirm, Dialog
from widgets.hints import key_for
from widgets.picker import Item, Picker
from widgets.plan import rows, sheets
from widgets.plan.reader import Reader, Sheet

if TYPE_CHECKING:  # the actions are slow to load, so they load off the UI thread
    from runtime.actions.proposal import Proposal

Entry = tuple[Item, Callable[[], Sheet]]


class Review(Dialog[str]):
    """Closes with what to tell the user."""

    BINDINGS = [
        Binding("A", "approve", "Approve", id="review.approve"),
        Binding("c", "send_back", "Ask for changes", id="review.send_back"),
        Binding("D", "discard", "Discard", id="review.discard"),
        Binding("tab", "app.focus_next", "List or text", show=False, id="review.focus"),
        Binding("escape", "cancel", "Later", id="review.close"),
    ]
    DEFAULT_CSS = """
    Review #dialog { width: 100%; height: 100%; padding: 0; border: none; border-top: heavy $primary; }
    Review #dialog-foot { margin: 0; padding: 0 1; }
    Review Picker, Review Reader { width: 1fr; height: 1fr; }
    """

    def __init__(self, project: Project, run: RunRow) -> None:
        super().__init__("")
        self._about = text.headline(run["request"], 50)
        # A frame without corners puts no space around its title.
        self.box.border_title = Text(f" Approve this plan? {self._about} ")
        self._project, self._run_id = project, run["fda_id"]
        self._list, self._reader = Picker("", "proposed", 2, keeps_cursor=True), Reader("proposed-text")
        self._panes = Container(self._list, self._reader)
        self._entries: dict[str, Entry] = {}

    def compose_body(self) -> ComposeResult:
        yield self._panes

    def on_mount(self) -> None:
        self._list.show([], lambda key: self._entries[key][0], "Reading…")
        self.run_worker(self._read())

    def on_resize(self) -> None:
        is_wide = self.size.width >= WIDE
        self._panes.styles.layout = "horizontal" if is_wide else "vertical"
        self._list.styles.height = "1fr" if is_wide else "2fr"

    def on_picker_moved(self) -> None:
        if self._list.selected:
            self._reader.show(self._entries[self._list.selected][1]())

    def on_picker_chosen(self) -> None:
        self.set_focus(self._reader)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "approve" or bool(self._entries)  # never unseen

    def action_approve(self) -> None:
        def land() -> str:
            from runtime.goal.mapping import approve

            if approve(self._project, self._run_id):
                return "The plan is landing, and then its goal builds it."
            return f"The plan is landing. Then {key_for('work.goal', 'R')} starts a goal."

        self.attempt(land)

    def action_send_back(self) -> None:
        def resume(note: str) -> None:
            from runtime.actions.comments import resume_with

            if not note.strip():
                raise ImpError("Say what the planner should change.")
            resume_with(self._project, self._run_id, note, (), retry_unchanged=False)

        def sent(note: str | None) -> None:
            if note:
                self.dismiss("The planner has your note. Its plan will wait for you again.")

        prompt = "What should the planner change? The rest of its plan stays."
        self.app.push_screen(Ask("Ask for changes", prompt, multiline=True, act=resume), sent)

    def action_discard(self) -> None:
        def discard() -> str:
            from runtime.workflows.launch import resume

            return resume.discard(self._project, self._run_id)

        question = Confirm("Discard this plan?", "Its branch is deleted. Your own plan stays as it is.")
        self.app.push_screen(question, lambda yes: self.attempt(discard) if yes else None)

    async def _read(self) -> None:
        def read() -> "Proposal":
            from runtime.actions.proposal import proposal

            return proposal(self._project, self._run_id)

        def is_awaited() -> bool:
            from runtime.goal.mapping import is_awaited

            return is_awaited(self._project, self._run_id)

        try:
            found = await asyncio.to_thread(read)
            if await asyncio.to_thread(is_awaited):
                self.box.border_title = Text(f" Approve this plan, and build it? {self._about} ")
        except (ImpError, OSError) as error:
            return self.refuse(str(error))
        self._entries = dict(_entries(found))
        self.refuse(found.obstacle)
        kinds = list(found.tasks.values())
        counts = [f"{kinds.count(kind)} {kind}" for kind in ("new", "changed", "removed") if kind in kinds]
        kept = len(found.after.tasks.keys() - found.tasks.keys())
        self._list.caption(f"Tasks: {', '.join([*counts, *[f'{kept} as before'] * bool(kept)]) or 'none'}")
        self._list.show(list(self._entries), lambda key: self._entries[key][0], "It changes nothing.")
        self.refresh_bindings()


def _entries(found: "Proposal") -> Iterator[tuple[str, Entry]]:
    for number, kind in sorted(found.tasks.items()):
        plan = found.before if kind == "removed" else found.after
        task = plan.tasks[number]
        after = f"after {numbers(task.blocked_by[:4])}{' …' * (len(task.blocked_by) > 4)}" * bool(
            task.blocked_by
        )
        note, proof = (
            "  ".join(filter(None, [after, task.milestone])),
            f"$ {task.proof}" if task.proof else "no proof",
        )
        item = Item(rows.proposed_rows, (kind, f"{number:02} {task.title}", note, proof))
        yield f"{number:02}", (item, partial(sheets.task_sheet, plan, task))
    for name, kind in found.milestones.items():
        plan = found.before if kind == "removed" else found.after
        stone = plan.milestones[name]
        about = text.count(len(stone.tasks), "task"), f"Done when: {'; '.join(stone.done_when)}"
        item = Item(rows.proposed_rows, (kind, f"{name} {stone.name}", *about))
        yield name, (item, partial(sheets.milestone_sheet, plan, stone))
    for path, (kind, content) in found.documents.items():
        item = Item(rows.proposed_rows, (kind, path, "", text.headline(content)))
        yield path, (item, partial(Sheet, path, (), content, path.rpartition(".")[2].lower()))
