"""What a conversation tells those who listen to it."""

import asyncio
from collections import deque
from typing import Any, Literal, NamedTuple

from runtime.base.errors import ImpError

BACKLOG = 20_000  # events that a listener may fall behind

Kind = Literal["text", "thinking", "tool_start", "tool_end", "approval", "notice", "error", "done"]


class Event(NamedTuple):
    type: Kind
    data: dict[str, Any]


class Listener:
    """The events of one turn, up to `done`. Adding one never waits, so a slow reader holds up no one."""

    def __init__(self) -> None:
        self.has_ended = False  # the turn has, though not all of it may have been read
        self._events: deque[Event] = deque()
        self._news = asyncio.Event()
        self._is_behind = False

    def add(self, event: Event) -> None:
        self._is_behind |= len(self._events) >= BACKLOG
        if not (self._is_behind or self.has_ended):
            self._events.append(event)
        self.has_ended |= event.type == "done"
        self._news.set()

    def __aiter__(self) -> "Listener":
        return self

    async def __anext__(self) -> Event:
        """Safe to cancel."""
        if self._is_behind:
            raise ImpError(f"The reader fell {BACKLOG:,} events behind. Read the answer as it comes.")
        while not self._events:
            if self.has_ended:
                raise StopAsyncIteration
            self._news.clear()
            await self._news.wait()
        return self._events.popleft()
