"""One conversation with an engine. Runs, Chat and the server all speak through it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Any, NamedTuple, Self

from runtime.base.errors import ImpError, UsageError
from runtime.engines import plans
from runtime.engines.catalog import ENGINES
from runtime.engines.events import (
    Answer,
    Event,
    Request,
    SessionStarted,
    Spend,
    Steered,
    Text,
    Thinking,
    ToolStart,
)
from runtime.engines.host import Status
from runtime.engines.plan_window import PlanWindow
from runtime.engines.prices import Estimator

NO_FORK = "This engine's conversations cannot be forked here. Begin another with /new."


class Interrupted(Exception):
    """Raised by `Session.turn`, once the engine has stopped."""


class EngineError(ImpError):
    """The engine is missing, has ended, or does not answer."""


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
        self._is_cancelled = self._is_held = self._has_begun = False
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
            self._is_held = self._has_begun = False
            steers, self.unread = self.unread, []
            text = "\n\n".join(filter(None, [text, *steers]))
            for steer in steers:
                yield Steered(steer)
            try:
                async with aclosing(self.turn(text, schema)) as events:
                    async for event in events:
                        event = self.follow(event)
                        self._has_begun |= isinstance(event, Text | Thinking | ToolStart)
                        self._break_in()
                        if isinstance(event, Answer) and self.unread:  # it came too late for this answer
                            raise Interrupted
                        yield event
                return
            except Interrupted:
                text = "" if self.request.session else text

    def steer(self, text: str) -> None:
        """Have the agent read this before it answers: by its live input, or else by a stop and a resume."""
        self.unread.append(text)
        self._is_held |= not self.deliver(text)
        self._break_in()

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

    async def levels(self) -> list[str]:
        return list(ENGINES[self.request.target.engine].levels)

    async def status(self, known: Status) -> Status:
        """What is `known`, with what only the engine can tell."""
        target, session = self.request.target, self.request.session or known.session
        return known._replace(session=session, model=target.model, thinking=target.level)

    async def rename(self, name: str) -> None:  # noqa: B027
        """In the engine's own list of sessions, if it has one."""

    async def fork_points(self) -> dict[str, str]:
        """The user's messages by their ids, oldest first."""
        return {}

    async def fork(self, point: str | None) -> str:
        """Go on in a copy: of all, or up to a message, whose text is returned."""
        raise UsageError(NO_FORK)

    def _break_in(self) -> None:
        """Sooner, the prompt would be lost. With no session to resume, the steer waits for the answer."""
        if self._is_held and self._has_begun and self.request.session:
            self.interrupt.set()

    def follow(self, event: Event) -> Event:
        """Keep up with an event, and give it a price if it lacks one."""
        event = self._estimator.priced(event, self.request.target.model)
        if isinstance(event, SessionStarted):
            self.request = replace(self.request, session=event.id)
        elif isinstance(event, Spend):
            self.request = replace(self.request, spent=self.request.spent + event.usage)
        elif isinstance(event, PlanWindow):
            plans.record(self.request.target.engine, event)
        elif isinstance(event, Steered) and event.text in self.unread:
            self.unread.remove(event.text)
        return event
