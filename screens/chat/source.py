"""The Chat tab's part of the store. They tell of their own changes, so nothing is polled."""

import asyncio
import time

from textual.reactive import var

from runtime.chat.conversations import Conversations
from runtime.project import Project
from runtime.trace.feed import Feed
from screens.part import Part
from screens.sources.pulse import Change

FRAME_SECONDS = 0.1  # however fast an answer streams, keys get the time between two frames
TYPING_SECONDS = 0.4  # and more of it while the user types, who is not reading then


class Chats(Part):
    version = var(0)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.all = Conversations(project, self._changed)
        self._due: asyncio.TimerHandle | None = None
        self._typed = 0.0

    def yield_to_keys(self, is_typing: bool) -> None:
        self._typed = time.monotonic() * is_typing

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        if self._due:
            self._due.cancel()
            self._publish()

    async def close(self) -> None:
        await self.all.close_all()
        if self._due:
            self._due.cancel()

    def _changed(self) -> None:
        if self._due is None:
            rest = TYPING_SECONDS if time.monotonic() - self._typed < TYPING_SECONDS else FRAME_SECONDS
            self._due = asyncio.get_running_loop().call_later(rest, self._publish)

    def _publish(self) -> None:
        self._due = None
        self.version += 1
