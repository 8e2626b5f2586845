"""A conversation's tie to its session, which is opened when needed, watched, and ended when idle."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from contextlib import aclosing, closing, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from runtime.base import text
from runtime.base.assets import asset
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat.events import Event, Listener
from runtime.chat.gate import Gate
from runtime.chat.guard import Guard
from runtime.chat.launch import plan_request, skill_places
from runtime.chat.log import KEPT, Log
from runtime.chat.questions import Answer, Questions
from runtime.chat.transcripts.reading import Query, Reading, Viewport
from runtime.chat.watchdog import Watchdog
from runtime.config.settings import ChatSettings, Rules
from runtime.engines import catalog, events
from runtime.engines.descriptor import Engine
from runtime.engines.host import Dialog, Status
from runtime.engines.session import Command, EngineError, Session
from runtime.engines.session_files import model as stored
from runtime.project import Project


@dataclass
class Turn:
    """From a message until the engine has nothing left to do."""

    over: asyncio.Event = field(default_factory=asyncio.Event)
    is_aborted: bool = False
    problem: str = ""
    goes_on: bool = False  # the engine has begun more by itself


class Link:
    """It is the session's `Host`."""

    def __init__(
        self,
        project: Project,
        settings: ChatSettings,
        mask: Masker,
        status: Status,
        changed: Callable[[], None],
    ) -> None:
        self.status, self.changed, self.engine = status, changed, catalog.ENGINES[status.engine]
        self.commands: list[Command] = []
        self.turn: Turn | None = None
        self.listeners: list[Listener] = []
        self.log = Log(mask)
        self.session: Session | None = None
        self.questions = Questions(lambda question: self.tell([Event("approval", asdict(question))]), changed)
        guard = Guard(project.root, Rules(), settings.tools, engine=self.engine)
        self.gate = Gate(guard, settings, mask, self.questions)
        self.sift = self.gate.sift
        self._watchdog = Watchdog(settings)
        self._project, self._settings, self._mask = project, settings, mask
        self._resumable = status.session if status.is_saved else None
        self._spent = events.Usage()
        self._starting: asyncio.Task[Session] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._closing: set[asyncio.Task[None]] = set()
        self._loaded = ""  # the session whose entries the log holds
        self._is_closed = False

    @property
    def is_starting(self) -> bool:
        return self._starting is not None and not self._starting.done()

    @property
    def note(self) -> str:
        return "\n".join(
            asset(f"chat/{name}") for name in ("note", "plan")[: 1 + self.gate.guard.is_planning]
        )

    def offers(self, tool: str) -> bool:
        return self.gate.guard.offers(tool)

    async def ask(self, dialog: Dialog) -> Answer:
        return await self.gate.ask(dialog)

    def hear(self, event: events.Event) -> None:
        if not isinstance(event, events.EngineFailure):
            self._hear(event)
        elif self.session and not self.is_starting and event != events.STOPPED:
            self.fail(f"{self.engine.title} ended. {event.message} The next message starts it again.")

    def follow(self) -> None:
        if self.turn:
            self.turn.goes_on = True
        elif self.session:
            self.turn = Turn()
            self.spawn(self.converse(self.turn, ""))

    async def wake(self) -> Session:
        """The open session. A caller that leaves does not stop the start that others wait for."""
        if self._is_closed:
            raise ImpError("This conversation is closed. Resume it, or begin another.")
        self._watchdog.touch()
        if self._starting is None or (self._starting.done() and self.session is None):
            self._starting = self.spawn(self._start())
            self.changed()
        starting = self._starting
        await asyncio.wait([starting])
        if starting.cancelled():
            raise EngineError(f"{self.engine.title} was stopped.")
        return starting.result()

    async def refresh(self, session: Session) -> None:
        """The engine may be in another session by now, after a fork or an extension's command."""
        self.status = status = await session.status(self.status)
        if self._loaded and status.file and status.session != self._loaded:
            await self._load()
        self._loaded = status.session
        self.changed()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """In the background, until the conversation is closed."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def tell(self, told: Iterable[Event]) -> None:
        for event in told:
            for listener in self.listeners:
                listener.add(event)
            self.changed()

    def fail(self, problem: str) -> None:
        if self.turn:
            self.turn.problem = problem
        self.tell(self.log.note("error", problem))

    async def converse(self, turn: Turn, message: str) -> None:
        """Take the turn to its end, with all that steers it."""
        try:
            while (session := self.session) and not turn.is_aborted:
                turn.goes_on = False
                async with aclosing(session.prompt(message)) as stream:
                    async for event in stream:
                        if turn is self.turn:
                            self._hear(event)
                if turn is not self.turn or turn.problem or turn.is_aborted:
                    break
                with suppress(ImpError):  # its end is told by `hear`
                    await self.refresh(session)
                if not (session.unread or turn.goes_on):
                    break
                message = ""
        finally:
            if turn is self.turn:
                self.finish()
        if self.engine.has_providers and turn.problem and not (self.status.model or self.turn):
            await self.sleep()  # the next start will see a new login

    def finish(self) -> None:
        if turn := self.turn:
            if self.session:
                self.session.cancel()  # or the next prompt would take along what a failure left unread
            self.tell(self.log.cut_off())
            if turn.is_aborted and not turn.problem:
                list(self.log.note("notice", "Stopped."))
            self.turn = None
            self.gate.drop()
            self._watchdog.clear()
            ending = {"ok": not (turn.problem or turn.is_aborted), "aborted": turn.is_aborted}
            spent = {name: getattr(self.status, name) for name in ("tokens", "cost", "estimated_cost")}
            self.tell([Event("done", ending | spent)])
            turn.over.set()

    async def abort(self) -> None:
        if turn := self.turn:
            turn.is_aborted = True
            self.gate.drop()
            if self.session and not self.is_starting:
                self.session.cancel()
            else:
                await self.sleep()
            await turn.over.wait()

    async def sleep(self) -> None:
        """End the engine. The next use starts it again, in the same session."""
        if self._starting:
            self._starting.cancel()
        if self.turn:
            self.turn.is_aborted = True
        self.finish()
        self._starting = None
        await self._end_session()

    async def close(self) -> None:
        self._is_closed = True
        await self.sleep()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, *self._closing, return_exceptions=True)

    async def _end_session(self) -> None:
        session, self.session = self.session, None
        self.changed()
        if session:
            self._closing.add(ending := asyncio.create_task(session.close()))
            ending.add_done_callback(self._closing.discard)
            await asyncio.shield(ending)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, ImpError):  # those are told where they arise
            self.fail(f"imp itself failed: {error!r}")

    async def _start(self) -> Session:
        root = self._project.root
        try:
            if self.status.is_saved and not self._loaded:
                await self._load()
            request = await asyncio.to_thread(plan_request, self._project, self.status)
        except OSError as error:
            raise EngineError(f"{self.engine.title} could not start: {error}.") from error
        request = replace(
            request, session=self._resumable, spent=self._spent, approve=self.gate.approve, host=self
        )
        session = self.session = self.engine.open(request)
        try:
            self.commands = await session.commands()
            places = await asyncio.to_thread(skill_places, self.engine, self.commands, root)
            self.gate.guard = replace(self.gate.guard, skills=places)
            await self.refresh(session)
        except BaseException as error:
            if self.session is session:
                await self._end_session()
            if isinstance(error, ImpError):
                raise EngineError(f"{self.engine.title} did not start. {error}") from None
            raise
        self.spawn(self._watch(session))
        return session

    async def _load(self) -> None:
        status = self.status
        if not status.is_saved:
            return self.log.load([])
        saved = stored.Session(Path(status.file), status.engine, status.session, "", "", 0, 0)
        seen = await asyncio.to_thread(_read, saved, self._mask)
        self.log.load([entry for _, entry in sorted(seen.page.entries.items())])
        self._loaded, self._spent = status.session, seen.usage
        self.status = status._replace(name=seen.name, tokens=seen.usage.tokens, cost=seen.usage.cost)

    def _hear(self, event: events.Event) -> None:
        self._watchdog.touch()
        status = self.status
        match event:
            case events.SessionStarted(started):
                self._resumable = started
            case events.Spend(usage):
                self._spent += usage
                self.status = status._replace(
                    tokens=status.tokens + usage.tokens,
                    cost=round(status.cost + usage.cost, 6),
                    estimated_cost=round(status.estimated_cost + usage.estimated_cost, 6),
                )
                self.changed()
            case events.Context(tokens, window):
                self.status = status._replace(context=tokens, window=window or status.window)
                self.changed()
            case events.ToolStart():
                self._watchdog.start(event.id, event.tool)
            case events.ToolEnd():
                self._watchdog.end(event.id)
                event = replace(event, result=self.gate.refused.pop(event.id, event.result))
            case events.EngineFailure():
                has_no_model = self.engine.has_providers and event.kind == "login" and not status.model
                self.fail(no_model(self.engine) if has_no_model else event.message)
        self.tell(self.log.hear(event))
        if isinstance(event, events.Prompted | events.Steered | events.ToolOutput):
            self.changed()

    async def _watch(self, session: Session) -> None:
        while self.session is session:
            if self.questions.pending:
                self._watchdog.wait_for_user()
            elif tool := self._watchdog.hung:
                limit = text.duration(self._settings.tool_seconds)
                self.fail(f"`{tool}` was stopped after {limit}. `chat.tool_seconds` sets that limit.")
                self._watchdog.clear()
                await self.abort()
            elif self._watchdog.is_idle and not self.turn:
                await self.sleep()
            await asyncio.sleep(self._watchdog.rest)


def no_model(engine: Engine) -> str:
    return f"{engine.title} has no model. {engine.login}" + " Or run `imp provider add`." * engine.is_default


def _read(saved: stored.Session, mask: Masker) -> Viewport:
    with closing(Reading(saved, mask)) as reading:
        return reading.step(saved, Query(around=None, reach=KEPT), lambda: lambda: False)
