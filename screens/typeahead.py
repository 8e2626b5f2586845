"""Keys that come faster than the screen acts wait their turn.

Textual hands each key at once to the widget with the focus. Typed ahead, the letters after `n` or `/`
would run as commands, and the `D` after a `j` would go to the run that the cursor is about to leave.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from textual.app import App
from textual.dom import DOMNode
from textual.events import Event

from widgets.textual_private import has_messages

PATIENCE = 2  # seconds; a screen that never comes to rest must not keep the user from quitting


class TypeAhead:
    def __init__(self, app: App[Any], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self._held: deque[Event] = deque()
        self._path: list[DOMNode] = []  # what the last key went through, which may have lost the focus since
        self._since = 0.0

    async def take(self, event: Event) -> None:
        if not self._held and self._is_at_rest():
            return await self._hand_over(event)
        if not self._held:
            self._since = time.monotonic()
            self._app.call_later(self._release)
        self._held.append(event)

    async def _release(self) -> None:
        """It runs in the app's own queue, and so never in the middle of a key's action."""
        waited = time.monotonic() - self._since
        if self._is_at_rest():
            await self._hand_over(self._held.popleft())
            self._since = time.monotonic()
        elif waited > PATIENCE:
            await self._hand_over(self._held.popleft())
        if self._held:
            await asyncio.sleep(0 if waited < 0.01 else 0.002)
            self._app.call_later(self._release)

    async def _hand_over(self, event: Event) -> None:
        self._path = self._focus_path()
        await self._deliver(event)

    def _focus_path(self) -> list[DOMNode]:
        return (self._app.focused or self._app.screen).ancestors_with_self

    def _is_at_rest(self) -> bool:
        if getattr(self._app.screen, "is_behind", False):
            return False
        nodes = *self._focus_path(), *(node for node in self._path if node.is_running)
        return not any(map(has_messages, nodes))
