"""The conversation of the run that is in sight, read from its events."""

from typing import TYPE_CHECKING

from textual.reactive import var

from runtime.project import Project
from runtime.trace import queries
from runtime.trace.feed import Feed
from screens.part import Part
from screens.sources.pulse import Change

if TYPE_CHECKING:
    from runtime.engines.session_files.model import Entry
    from widgets.transcript.of_run import Story

KEPT = 4  # runs, so that coming back to one reads only its new events
_BATCH = 200  # few enough to decode between two key presses


class RunConversation(Part):
    told: var[tuple[str, int] | None] = var(None)  # the run, and the last event that `entries` hold

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.run_id: str | None = None
        self.entries: list[Entry] = []
        self._stories: dict[str, tuple[Story, int]] = {}
        self._first: str | None = None
        self._read_last: str | None = None  # news of any other run has gone by unread

    @property
    def wanted(self) -> object:
        return self.run_id

    @property
    def followed(self) -> str | None:
        return self.run_id

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        was_read, self._read_last = self._read_last == self.run_id, self.run_id
        if not (trace and (run_id := self.run_id)):
            return
        feed, change = trace
        if was_read and self.told and self.told[0] == run_id and not change.touches(run_id):
            return
        if change.history and (first := await feed.read(queries.first_event_id())) != self._first:
            self._first, self._stories, self.told = first, {}, None  # the trace was rebuilt
        from widgets.transcript.of_run import Story  # slow to load, and Home mostly needs none

        story, position = self._stories.pop(run_id, (Story(), 0))
        while run_id == self.run_id:
            events = await feed.read(queries.events(run_id, position, _BATCH))
            for event in events:
                story.take(event)
                position = event["rowid"]
            if len(events) < _BATCH:
                break
        self._stories = dict([*self._stories.items(), (run_id, (story, position))][-KEPT:])
        if run_id == self.run_id:
            self.entries, self.told = story.entries[:], (run_id, position)
        else:
            self.told = None
