"""One conversation with an engine. Runs, Chat and the server all speak through it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Any, NamedTuple, Self

from runtime.engines import plans
from runtime.engines.events import Answer, Event, PlanWindow, Request, SessionStarted, Spend, Steered
from runtime.engines.prices import Estimator


class Interrupted(Exception):
    """Raised by `Session.turn`, once the engine has stopped."""


class Command(NamedTuple):
    """What a message may begin with, after a `/`."""

    name: str
    description: str = ""
    source: str = "prompt"  # or extension, or skill
    path: str = ""


class Session(ABC):
    """Its program starts at the first use and may run until `close`. A use after that resumes the session.

    An engine gives `turn` and `close`, and `deliver` if it takes input while it works.
    """

    def __init__(self, request: Request) -> None:
        self.request = request  # its `session` and `spent` follow the events
        self.interrupt = asyncio.Event()
        self.unread: list[str] = []  # steers
        self._is_cancelled = False
        self._estimator = Estimator()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def prompt(self, text: str, schema: Mapping[str, Any] | None = None) -> AsyncGenerator[Event, None]:
        """Unless it is cancelled, the last event and no other is an Answer or an EngineFailure.

        No Answer comes while a steer is unread. An engine that can be held to a JSON `schema` is.
        """
        self._is_cancelled = False
        while not self._is_cancelled:
            self.interrupt.clear()
            steers, self.unread = self.unread, []
            text = "\n\n".join(filter(None, [text, *steers]))
            for steer in steers:
                yield Steered(steer)
            try:
                async with aclosing(self.turn(text, schema)) as events:
                    async for event in events:
                        event = self._estimator.priced(event, self.request.target.model)
                        self.follow(event)
                        if isinstance(event, Answer) and self.unread:  # it came too late for this answer
                            raise Interrupted
                        yield event
                return
            except Interrupted:
                text = "" if self.request.session else text

    def steer(self, text: str) -> None:
        """Have the agent read this before it answers: by its live input, or else by a stop and a resume."""
        self.unread.append(text)
        if not self.deliver(text):
            self.interrupt.set()

    def cancel(self) -> list[str]:
        """End the prompt under way, and return the steers that it never read."""
        self._is_cancelled = True
        self.interrupt.set()
        unread, self.unread = self.unread, []
        return unread

    @abstractmethod
    def turn(self, text: str, schema: Mapping[str, Any] | None) -> AsyncGenerator[Event, None]:
        """Send one prompt, and end with an Answer or an EngineFailure.

        When `interrupt` is set, stop the engine and raise `Interrupted`.
        """

    @abstractmethod
    async def close(self) -> None:
        """End the program and all that it started."""

    def deliver(self, text: str) -> bool:
        """Hand a steer to the working engine, if it can take one. `turn` then yields its `Steered`."""
        return False

    async def commands(self) -> list[Command]:
        return []

    async def models(self) -> dict[str, int]:
        """Those that can be chosen, with their context windows or 0. Empty if the engine lists none."""
        return {}

    async def choose(self, model: str = "", level: str = "") -> None:
        """Change either, from the next prompt on."""
        now = self.request.target
        target = replace(now, model=model or now.model, level=level or now.level)
        self.request = replace(self.request, target=target)
        await self.close()

    def follow(self, event: Event) -> None:
        if isinstance(event, SessionStarted):
            self.request = replace(self.request, session=event.id)
        elif isinstance(event, Spend):
            self.request = replace(self.request, spent=self.request.spent + event.usage)
        elif isinstance(event, PlanWindow):
            plans.record(self.request.target.engine, event)
        elif isinstance(event, Steered) and event.text in self.unread:
            self.unread.remove(event.text)
