"""Answering a run that waits for an approval or an event."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import RunRow
from widgets.dialogs import Dialog, line_field


class Approve(Dialog[str]):
    BINDINGS = [
        Binding("enter,ctrl+s", "answer(True)", "Approve", id="approve.yes", priority=True),
        Binding("ctrl+r", "answer(False)", "Refuse", id="approve.no", priority=True),
    ]
    DEFAULT_CSS = "Approve #question { margin: 1 0; max-height: 12; }"

    def __init__(self, project: Project, run: RunRow) -> None:
        super().__init__(f"{run['fda_id']}: {text.headline(run['request'], 50)}")
        self._project, self._run = project, run
        self._note = line_field(placeholder="A note, or the event's value")

    def compose_body(self) -> ComposeResult:
        yield Static(Content(text.printable(self._run["waits_for"] or "")), id="question")
        yield self._note

    def action_answer(self, approved: bool) -> None:
        # Behind the letters that the field has yet to take in.
        self._note.call_later(lambda: self.attempt(lambda: self._answer(approved, self._note.value)))

    def _answer(self, approved: bool, note: str) -> str:
        from runtime.actions import control

        run_id = self._run["fda_id"]
        if read(self._project.db, queries.run(run_id))["waits_for"] not in (None, self._run["waits_for"]):
            raise ImpError("That was answered elsewhere. The run asks something else now: close this to see.")
        if approved and (event := control.awaited_event(self._project, run_id)):
            control.signal(self._project, run_id, event, note)
        else:
            control.approve(self._project, run_id, approved, note)
        return run_id
