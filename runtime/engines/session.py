"""An engine, and one conversation with it."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

from runtime.engines.adapter import Adapter
from runtime.engines.claude_code.adapter import ClaudeCode
from runtime.engines.codex.adapter import Codex
from runtime.engines.command.adapter import Command
from runtime.engines.cursor.adapter import Cursor
from runtime.engines.events import Answer, EngineName, Event, Request, SessionStarted, Spend, Steered
from runtime.engines.grok.adapter import Grok
from runtime.engines.pi.adapter import Pi
from runtime.engines.send import Interrupted, send


class Session:
    def __init__(self, adapter: Callable[[Request], Adapter], request: Request) -> None:
        self._adapter, self._request = adapter, request
        self._steers: list[str] = []
        self._is_cancelled = False
        self._interrupt = asyncio.Event()

    async def prompt(self, text: str, schema: Mapping[str, Any] | None = None) -> AsyncGenerator[Event, None]:
        """Unless it is cancelled, the last event and no other is an Answer or an EngineFailure.

        An engine that can be held to a JSON `schema` is.
        """
        self._is_cancelled = False
        while not self._is_cancelled:
            self._interrupt.clear()
            if steers := self._steers:
                self._steers = []
                text = "\n\n".join(filter(None, [text, *steers]))
                yield Steered()
            request = replace(self._request, prompt=text, schema=schema)
            try:
                async with aclosing(send(self._adapter, request, self._interrupt)) as events:
                    async for event in events:
                        self._follow(event)
                        if isinstance(event, Answer) and self._steers:  # it came too late for this answer
                            raise Interrupted
                        yield event
                return
            except Interrupted:
                text = "" if self._request.session else text

    def steer(self, text: str) -> None:
        """Have the agent read this before it answers. It is interrupted, and its session resumed."""
        self._steers.append(text)
        self._interrupt.set()

    def cancel(self) -> None:
        """End the prompt under way. The session can take another."""
        self._is_cancelled = True
        self._interrupt.set()

    def _follow(self, event: Event) -> None:
        if isinstance(event, SessionStarted):
            self._request = replace(self._request, session=event.id)
        elif isinstance(event, Spend):
            self._request = replace(self._request, spent=self._request.spent + event.usage)


@dataclass(frozen=True)
class Engine:
    adapter: Callable[[Request], Adapter]

    def open(self, request: Request) -> Session:
        """A new session, or the one that the request names. Nothing starts before the first prompt."""
        return Session(self.adapter, request)


ENGINES: dict[EngineName, Engine] = {
    "pi": Engine(Pi),
    "claude_code": Engine(ClaudeCode),
    "codex": Engine(Codex),
    "cursor": Engine(Cursor),
    "grok": Engine(Grok),
    "command": Engine(Command),
}
