"""A run's conversation on a tab: the view, kept up with the trace."""

from runtime.engines.session_files.model import Page
from screens.sources.conversation import RunConversation
from screens.store import Store
from widgets.hints import key_for
from widgets.transcript.view import TranscriptView


class ConversationView(TranscriptView):
    """Its tab follows `told` of its `part`, and then calls `turn_to`."""

    DEFAULT_CSS = "ConversationView { height: 1fr; link-style: none; link-color: $foreground; }"

    def __init__(self, store: Store) -> None:
        super().__init__(id="conversation")
        self._store, self.part = store, store.part(RunConversation)
        self._drawn: object = None

    def turn_to(self, run_id: str | None, search: str = "") -> None:
        part = self.part
        if self.screen.is_current and run_id != part.run_id:
            part.run_id = run_id
            self._store.hurry()
        is_read = bool(part.told and part.told[0] == run_id)
        if (drawn := (run_id, is_read and part.told, search)) != self._drawn:
            self._drawn = drawn
            page = Page.of((run_id, is_read), part.entries if is_read else [], search)
            self.show(
                page,
                tail=True,
                empty=""
                if is_read
                else "Reading…"
                if run_id
                else f"Press {key_for('run.new', 'n')} to start a run.",
            )
