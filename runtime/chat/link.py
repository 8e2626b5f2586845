"""A conversation's tie to its Pi, which is started when needed, watched, and started again after its end."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any
from weakref import WeakSet

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat.events import Event, Listener
from runtime.chat.gate import DIALOGS, Gate
from runtime.chat.launch import plan_launch
from runtime.chat.log import Log
from runtime.chat.questions import Questions
from runtime.chat.status import Command, Status, read_commands, read_status, skill_places
from runtime.chat.watchdog import Watchdog
from runtime.config.settings import ChatSettings
from runtime.engines.fields import Json
from runtime.engines.pi.rpc import PiError, Rpc
from runtime.project import Project

ABORT_SECONDS = 5  # that Pi gets to stop, before it is ended


@dataclass
class Turn:
    """From a message until Pi has nothing left to do."""

    sending: asyncio.Lock = field(default_factory=asyncio.Lock)  # held until Pi has taken a message
    over: asyncio.Event = field(default_factory=asyncio.Event)
    is_running: bool = False
    is_aborted: bool = False
    has_failed: bool = False


class Link:
    def __init__(
        self,
        project: Project,
        settings: ChatSettings,
        mask: Masker,
        status: Status,
        changed: Callable[[], None],
    ) -> None:
        self.status, self.changed = status, changed
        self.commands: list[Command] = []
        self.turn: Turn | None = None
        self.listeners: list[Listener] = []
        self.log = Log(mask)
        self.pi: Rpc | None = None
        self.questions = Questions(lambda question: self.tell(Event("approval", asdict(question))), changed)
        self._watchdog = Watchdog(settings)
        self.gate = Gate(project.root, settings, mask, self.questions, self._watchdog.start)
        self._project, self._settings, self._mask = project, settings, mask
        self._starting: asyncio.Task[Rpc] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._started: WeakSet[Rpc] = WeakSet()  # with those that are still ending
        self._is_loaded = self._is_closed = False

    @property
    def is_starting(self) -> bool:
        return self._starting is not None and not self._starting.done()

    async def wake(self) -> Rpc:
        """The running Pi. A caller that leaves does not stop the start that others wait for."""
        if self._is_closed:
            raise ImpError("This conversation is closed. Resume it, or begin another.")
        self._watchdog.touch()
        if self._starting is None or (self._starting.done() and self.pi is None):
            self._starting = self.spawn(self._start())
            self.changed()
        starting = self._starting
        await asyncio.wait([starting])
        if starting.cancelled():
            raise PiError("Pi was stopped.")
        return starting.result()

    async def refresh(self, pi: Rpc) -> None:
        """Pi may be in another session by now, after a fork or an extension's command."""
        status = await read_status(pi)
        if status.session != self.status.session or not self._is_loaded:
            log = Log(self._mask)
            await asyncio.to_thread(log.load, await pi.call("get_entries"))
            if self._is_loaded or log.entries:
                log.expect(self.log.sent, self.log.queued)
                self.log = log
        self.status, self._is_loaded = status, True
        self.changed()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """In the background, until the conversation is closed."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def tell(self, event: Event) -> None:
        if self.turn and event.type == "error":
            self.turn.has_failed = True
        for listener in self.listeners:
            listener.add(event)
        self.changed()

    def fail(self, problem: str) -> None:
        self.tell(self.log.note("error", problem))

    async def settle(self) -> None:
        """End the turn, unless Pi has more to do."""
        turn = self.turn
        if self.pi:
            with suppress(ImpError):  # its end is told by `_ended`
                await self.refresh(self.pi)
        if turn and turn is self.turn and not (turn.is_running or turn.sending.locked()):
            self.finish()

    def finish(self) -> None:
        if turn := self.turn:
            if turn.is_aborted and not turn.has_failed:
                self.log.note("notice", "Stopped.")
            elif self.log.problem and not turn.has_failed:
                self.tell(Event("error", {"message": self.log.problem}))
            self.turn, self.log.problem = None, ""
            self.gate.drop()
            self.log.cut_off()
            self._watchdog.clear()
            ending = {"ok": not (turn.has_failed or turn.is_aborted), "aborted": turn.is_aborted}
            self.tell(Event("done", {**ending, "tokens": self.status.tokens, "cost": self.status.cost}))
            turn.over.set()

    async def abort(self) -> None:
        """If Pi does not stop, it is ended."""
        if (turn := self.turn) is None:
            return
        turn.is_aborted = True
        self._interrupt()
        try:
            await asyncio.wait_for(turn.over.wait(), ABORT_SECONDS)
        except TimeoutError:
            await self.sleep()

    async def sleep(self) -> None:
        """End Pi. The next use starts it again, in the same session."""
        pi, self.pi = self.pi, None
        if self._starting:
            self._starting.cancel()
        self._starting = None
        if self.turn:
            self.turn.is_aborted = True
        self.finish()
        self.changed()
        if pi:
            await pi.close()

    async def close(self) -> None:
        self._is_closed = True
        await self.sleep()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, *(pi.close() for pi in self._started), return_exceptions=True)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, ImpError):  # those are told where they arise
            self.fail(f"imp itself failed: {error!r}")

    async def _start(self) -> Rpc:
        try:
            launch = await asyncio.to_thread(plan_launch, self._project, self.status.options())
        except OSError as error:
            raise PiError(f"Pi could not start: {error}.") from error
        pi = self.pi = Rpc(launch, self._hear, self._ended)
        self._started.add(pi)
        try:
            self.commands = await read_commands(pi)
            self.gate.guard = replace(self.gate.guard, skills=skill_places(self.commands, self._project.root))
            await self.refresh(pi)
        except BaseException:
            self.pi = None if self.pi is pi else self.pi
            await pi.close()
            raise
        finally:
            self.changed()
        self.spawn(self._watch(pi))
        return pi

    def _ended(self, cause: str) -> None:
        self.pi = None
        if not self.is_starting:  # else those who wait for the start are told
            self.gate.drop()
            self.fail(f"{cause} The conversation is kept, and the next message starts Pi again.")
            self.finish()

    def _interrupt(self) -> None:
        self.gate.drop()
        if self.pi:
            self.pi.tell("clear_queue")  # or Pi would go on with what waits in it
            self.pi.tell("abort")

    def _hear(self, record: Json) -> None:
        kind = record["type"].text
        self._watchdog.touch()
        for event in self.log.hear(record):
            self.tell(event)
        if kind == "agent_start" or record["data"]["disposition"].text == "started":
            self.turn = self.turn or Turn()  # an extension may begin one
            self.turn.is_running = True
            if self.turn.is_aborted:  # while Pi was still getting ready
                self._interrupt()
        elif kind == "agent_settled" and self.turn:
            self.turn.is_running = False
            self.spawn(self.settle())
        elif kind == "turn_end":
            self.spawn(self.settle())  # for the context and the cost so far
        elif kind == "tool_execution_end":
            self._watchdog.end(record["toolCallId"].text)
        elif kind == "extension_ui_request" and record["method"].text in DIALOGS and self.pi:
            self.spawn(self._reply(self.pi, record))
        self.changed()

    async def _reply(self, pi: Rpc, request: Json) -> None:
        fields: dict[str, object] = {"cancelled": True}
        try:
            fields = await self.gate.reply(request)
        finally:
            pi.tell("extension_ui_response", id=request["id"].text, **fields)

    async def _watch(self, pi: Rpc) -> None:
        while self.pi is pi:
            if self.questions.pending:
                self._watchdog.wait_for_user()
            elif tool := self._watchdog.hung:
                limit = text.duration(self._settings.tool_seconds)
                self.fail(f"`{tool}` was stopped after {limit}. `chat.tool_seconds` sets that limit.")
                self._watchdog.clear()
                await self.abort()
            elif self._watchdog.is_idle and not (self.turn or pi.is_awaited):
                await self.sleep()
            await asyncio.sleep(self._watchdog.rest)
