"""A session through an adapter: one program for all prompts if its input stays open, else one for each."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from dataclasses import replace
from typing import Any

from runtime.engines.adapter import Adapter
from runtime.engines.events import Event, Request
from runtime.engines.host import Status
from runtime.engines.live import LiveAdapter
from runtime.engines.process import Outcome, Process
from runtime.engines.session import Command, EngineError, Interrupted, Session

STOP_SECONDS = 5  # that a live engine gets to stop, before it is ended


class ProcessSession(Session):
    def __init__(self, adapter: Callable[[Request], Adapter], request: Request) -> None:
        super().__init__(request)
        self._adapter = adapter
        self._process: Process | None = None
        self._turn: asyncio.Queue[Event] | None = None  # takes the events until an outcome
        self._unprompted: asyncio.Queue[Event] | None = None  # a turn that nobody reads yet

    async def turn(self, text: str, schema: Mapping[str, Any] | None) -> AsyncGenerator[Event, None]:
        events, self._unprompted = self._unprompted, None
        if text or not events:
            live = self._live
            if not live or live.is_busy or live.request.schema != schema:
                await self.close()
            events = self._turn = asyncio.Queue()
            if live := self._started(replace(self.request, prompt=text, schema=schema)).live:
                live.prompt(text)
        stopper, is_over = asyncio.create_task(self._stop_when_asked()), False
        try:
            while not isinstance(event := await events.get(), Outcome):
                yield event
            is_over = True
        finally:
            stopper.cancel()
            if not is_over:
                await self.close()
        if self.interrupt.is_set():
            raise Interrupted
        yield event

    def deliver(self, text: str) -> bool:
        if not ((live := self._live) and live.is_busy) or live.is_stopping or self._unprompted:
            return False
        live.steer(text)
        return True

    async def close(self) -> None:
        if process := self._process:
            await process.close()
            self._process = None if self._process is process else self._process

    async def commands(self) -> list[Command]:
        return (await self._opened()).commands

    async def models(self) -> dict[str, int]:
        return (await self._opened()).models

    async def levels(self) -> list[str]:
        return await (await self._opened()).levels() or await super().levels()

    async def choose(self, model: str = "", level: str = "") -> None:
        if not await (await self._opened()).choose(model, level):
            await super().choose(model, level)

    async def status(self, known: Status) -> Status:
        return await (await self._opened()).status(known)

    async def rename(self, name: str) -> None:
        await (await self._opened()).rename(name)

    async def fork_points(self) -> dict[str, str]:
        return await (await self._opened()).fork_points()

    async def fork(self, point: str | None) -> str:
        return await (await self._opened()).fork(point)

    @property
    def _live(self) -> LiveAdapter | None:
        return self._process.live if self._process and not self._process.ending else None

    def _started(self, request: Request) -> Process:
        if not self._process:
            self._process = Process(self._adapter, request, self._hear)
        return self._process

    async def _opened(self) -> LiveAdapter:
        if not self._live:
            await self.close()
        live = self._started(self.request).live
        assert live, "only an engine that can ask for approval is attended"
        await live.opened.wait()
        if live.ending:
            raise EngineError(live.ending)
        return live

    async def _stop_when_asked(self) -> None:
        await self.interrupt.wait()
        if live := self._live:
            live.stop()
            await asyncio.sleep(STOP_SECONDS)
        await self.close()

    def _hear(self, event: Event) -> None:
        host = self.request.host
        if host and not self._turn and (live := self._live) and live.is_busy:
            self._turn = self._unprompted = asyncio.Queue()
            host.follow()
        if self._turn:
            self._turn.put_nowait(event)
            self._turn = None if isinstance(event, Outcome) else self._turn
        elif host:
            host.hear(self.follow(event))
