"""An engine whose input stays open: it takes prompts, steers and answers as JSON lines while it works."""

import asyncio
import itertools
import json
from abc import abstractmethod
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from runtime.base.errors import ImpError, UsageError
from runtime.engines.adapter import Adapter
from runtime.engines.events import (
    Answer,
    Approve,
    Decision,
    EngineFailure,
    Event,
    Request,
    Steered,
    ToolStart,
)
from runtime.engines.failures import classify
from runtime.engines.fields import Json
from runtime.engines.host import Status
from runtime.engines.session import NO_FORK, Command, EngineError

ANSWER_SECONDS = 60


class LiveAdapter(Adapter):
    """A turn lasts from `prompt`, or from the engine's own `began`, until it is `settled`."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.is_busy = self.is_stopping = False
        self.steers: list[str] = []  # handed over, and not yet read
        self.commands: list[Command] = []
        self.models: dict[str, int] = {}
        self.opened = asyncio.Event()  # it is ready, or has ended
        self.ending = ""  # why it has
        self._outbox: asyncio.Queue[tuple[str, bool]] = asyncio.Queue()
        self._has_sent = False
        self._ids = map(str, itertools.count(1))
        self._replies: dict[str, asyncio.Future[Json]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._write: Callable[[bytes], None] = lambda _: None
        self.emit: Callable[[Event | None], None] = lambda _: None

    @abstractmethod
    async def open(self) -> None:
        """The handshake."""

    @abstractmethod
    async def say(self, text: str, is_steer: bool) -> None:
        """Send a message. An ImpError fails the turn."""

    @abstractmethod
    def interrupt(self) -> None:
        """Have it drop its queue and settle."""

    @abstractmethod
    def envelope(self, number: str, method: str, fields: dict[str, Any]) -> dict[str, Any]:
        """A call as the engine takes it."""

    @abstractmethod
    async def status(self, known: Status) -> Status: ...

    @abstractmethod
    async def rename(self, name: str) -> None: ...

    async def choose(self, model: str, level: str) -> bool:
        """False if it takes a new start."""
        return False

    async def levels(self) -> list[str] | None:
        """Of the model in use, if the engine tells."""
        return None

    async def fork_points(self) -> dict[str, str]:
        return {}

    async def fork(self, point: str | None) -> str:
        raise UsageError(NO_FORK)

    @property
    def grace(self) -> int:
        """A steer that crossed the answer on its way begins another turn."""
        return int(bool(self.steers) and isinstance(self.outcome, Answer))

    def connect(self, write: Callable[[bytes], None], emit: Callable[[Event | None], None]) -> None:
        """`emit` takes events from outside `read`, or None when only the attributes have changed."""
        self._write, self.emit = write, emit
        self.spawn(self._send_all())

    def disconnect(self, ending: str) -> None:
        self.ending = ending
        self.opened.set()
        for task in self._tasks:
            task.cancel()
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(EngineError(ending))

    def prompt(self, text: str) -> None:
        self.began()
        self._has_sent = False
        self._outbox.put_nowait((text, False))

    def steer(self, text: str) -> None:
        self.steers.append(text)
        self._outbox.put_nowait((text, True))

    def stop(self) -> None:
        self.is_stopping, self.steers = True, []
        while not self._outbox.empty():
            self._outbox.get_nowait()
        if self._has_sent:
            self.interrupt()
        elif self.is_busy:
            self.settle(Answer(""))
            self.emit(None)

    def began(self) -> None:
        self.is_busy, self._has_sent, self.settled, self.outcome = True, True, False, None

    def settle(self, outcome: Answer | EngineFailure) -> None:
        self.outcome, self.settled = outcome, True

    def rest(self) -> None:
        """The turn's outcome has been told."""
        self.is_busy = self.is_stopping = self.settled = False
        self.outcome = None
        self.retries.clear()

    def has_read(self, steer: str) -> Iterator[Steered]:
        if steer in self.steers:
            self.steers.remove(steer)
            yield Steered(steer)

    def tell(self, message: dict[str, Any]) -> None:
        self._write(json.dumps(message).encode() + b"\n")

    async def call(self, method: str, /, *, patient: bool = False, **fields: Any) -> Json:
        """The reply. A `patient` call has no deadline."""
        if self.ending:
            raise EngineError(self.ending)
        number = next(self._ids)
        self._replies[number] = asyncio.get_running_loop().create_future()
        self.tell(self.envelope(number, method, fields))
        try:
            async with asyncio.timeout(None if patient else ANSWER_SECONDS):
                return await self._replies[number]
        except TimeoutError:
            raise EngineError(f"It did not answer `{method}` in {ANSWER_SECONDS} seconds.") from None
        finally:
            del self._replies[number]

    def replied(self, number: str, result: Json, error: str = "") -> None:
        if (reply := self._replies.get(number)) and not reply.done():
            reply.set_exception(ImpError(error)) if error else reply.set_result(result)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Beside the reading. If it fails, the engine is ended, since it may be waiting for an answer."""

        def done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                is_told = isinstance(error, ImpError)
                self.emit(
                    classify(str(error)) if is_told else EngineFailure("crash", f"imp failed: {error!r}")
                )

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(done)

    def consult(self, call: ToolStart, answer: Callable[[Decision], None]) -> None:
        async def ask(approve: Approve) -> None:
            answer(await approve(call))

        if self.request.approve and not self.is_stopping:
            self.spawn(ask(self.request.approve))
        else:
            answer(Decision(False, "Nobody is there to approve this call."))

    async def _send_all(self) -> None:
        await self.open()
        self.opened.set()
        while True:
            text, is_steer = await self._outbox.get()
            self._has_sent = True
            try:
                await self.say(text, is_steer)
            except ImpError as error:
                if is_steer or isinstance(error, EngineError):
                    raise
                self.settle(classify(str(error)))
            if self.is_stopping:  # while the engine was still getting ready
                self.interrupt()
            self.emit(None)
