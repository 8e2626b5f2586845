"""One conversation with an engine: all that a screen, a server or a script can do with it."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from runtime.base import secret_files, text
from runtime.base.assets import asset
from runtime.base.errors import ImpError, UsageError
from runtime.base.secrets import Masker
from runtime.chat.events import Listener
from runtime.chat.link import Link, Turn
from runtime.chat.questions import Answer, Question
from runtime.chat.transcripts import shown
from runtime.config.roster.validate import suggestion
from runtime.config.settings import ChatSettings, Tier
from runtime.engines.descriptor import Engine
from runtime.engines.host import Status
from runtime.engines.session import Command
from runtime.engines.session_files.model import Entry
from runtime.project import Project

LONGEST_MESSAGE = 1_000_000


class Busy(ImpError):
    """The conversation is in the middle of a turn."""


class Conversation:
    """Made by `Conversations`. Its engine starts at the first call that needs it."""

    def __init__(
        self,
        id: str,
        project: Project,
        settings: ChatSettings,
        mask: Masker,
        status: Status,
        changed: Callable[[], None],
    ) -> None:
        self.id = id
        self._project, self._mask = project, mask
        self._link = Link(project, settings, mask, status, changed)
        self._sending = asyncio.Lock()  # keeps messages in their order
        self._told_to_plan = False

    @property
    def engine(self) -> Engine:
        return self._link.engine

    @property
    def status(self) -> Status:
        return self._link.status

    @property
    def entries(self) -> list[Entry]:
        """Masked. While an answer streams, the last one grows."""
        return self._link.log.entries

    @property
    def questions(self) -> list[Question]:
        return self._link.questions.pending

    @property
    def is_busy(self) -> bool:
        return self._link.turn is not None

    @property
    def state(self) -> str:
        if self.questions:
            return "asking"
        return "starting" if self._link.is_starting else "working" if self.is_busy else "idle"

    @property
    def is_awake(self) -> bool:
        return self._link.session is not None

    @property
    def title(self) -> str:
        first = next((entry.text for entry in self.entries if entry.kind == "user"), "")
        return shown.headline(self.status.name or first[:2000], self._mask, 80) or "New conversation"

    @property
    def tier(self) -> Tier:
        return self._link.gate.guard.tier

    @property
    def is_planning(self) -> bool:
        return self._link.gate.guard.is_planning

    def restrict(self, tier: Tier | None = None, is_planning: bool | None = None) -> None:
        """It holds from the next tool call on, also in the middle of a turn."""
        gate = self._link.gate
        is_planning = self.is_planning if is_planning is None else is_planning
        gate.guard = replace(gate.guard, tier=tier or self.tier, is_planning=is_planning)
        self._link.changed()

    @asynccontextmanager
    async def ask(self, message: str) -> AsyncIterator[Listener]:
        """Send a message, and read the turn's events up to `done`. Leaving earlier aborts the turn."""
        self._check_idle()
        listener = Listener()
        self._link.listeners.append(listener)
        try:
            await self.send(message)
            yield listener
        finally:
            self._link.listeners.remove(listener)
            if self.is_busy and not listener.has_ended:
                await self.abort()

    async def send(self, message: str) -> None:
        """Begin a turn, or steer the one under way: the agent then reads it after its current tools."""
        _check_length(message)
        link, begun = self._link, None
        if not link.turn:
            begun = link.turn = Turn()
            link.log.expect(message, [])
            link.changed()
        try:
            async with self._sending:
                await asyncio.to_thread(self._mask.add_files, secret_files.find(self._project.root))
                session = await link.wake()
                message = _with_command(message, await self.commands() if message[0] == "/" else [])
        except BaseException:
            if begun and link.turn is begun:
                link.finish()
            raise
        if begun:
            link.spawn(link.converse(begun, self._with_mode(message)))
        elif link.turn and not link.turn.is_aborted:
            link.log.expect(link.log.sent, [*link.log.queued, message])
            session.steer(message)
            link.changed()
        else:  # the turn has ended meanwhile
            await link.abort()
            await self.send(message)

    async def abort(self) -> list[str]:
        """Stop the turn. Returns the messages that the agent had yet to read."""
        unread = [*self._link.log.queued]
        await asyncio.wait([self._link.spawn(self._link.abort())])  # it goes on if the caller is cancelled
        return unread

    def answer(self, question_id: str, answer: Answer) -> bool:
        """False if the question no longer waits."""
        return self._link.questions.answer(question_id, answer)

    async def commands(self) -> list[Command]:
        """Prompt templates, skills and the commands of extensions."""
        session = await self._link.wake()
        self._link.commands = await session.commands()
        return self._link.commands

    async def models(self) -> dict[str, int]:
        """Those that the engine offers, with their context windows where it tells them."""
        return await (await self._link.wake()).models()

    async def levels(self) -> list[str]:
        return await (await self._link.wake()).levels()

    async def set_model(self, name: str) -> None:
        """`provider/id`, or an id that only one provider has. An engine that lists none takes any name."""
        known = await self.models()
        found = [model for model in known if model.partition("/")[2] == name]
        found = [name] if name in known or not (known or self.engine.has_providers) else found
        if len(found) != 1:
            hint = f" Name one of {text.listing(found)}." if found else suggestion(name, known)
            raise UsageError(f"`{name}` is not one of the models that {self.engine.title} offers.{hint}")
        await self._choose(model=found[0])

    async def set_thinking(self, level: str) -> None:
        if level not in (levels := await self.levels()):  # the engine would take the nearest, and say nothing
            raise UsageError(f"This model has no thinking level `{level}`. It has {', '.join(levels)}.")
        await self._choose(level=level)

    async def rename(self, name: str) -> None:
        if not (name := text.headline(name)):
            raise UsageError("The name is empty. Give a few words.")
        await (await self._link.wake()).rename(name)
        self._link.status = self.status._replace(name=name)
        self._link.changed()

    async def compact(self, focus: str = "") -> None:
        """Have the model sum up the older messages, to free its context."""
        await self._link.wake()
        if not (self.engine.history or "compact" in [command.name for command in await self.commands()]):
            raise UsageError(f"{self.engine.title} has no command that compacts. Begin another with /new.")
        self._check_idle()
        turn = self._link.turn = Turn()
        self._link.spawn(self._link.converse(turn, f"/compact {focus}".strip()))
        await turn.over.wait()
        if turn.problem:
            raise ImpError(turn.problem)

    async def fork_points(self) -> dict[str, str]:
        """The user's messages by their entries' ids, oldest first."""
        found = await (await self._link.wake()).fork_points()
        return {point: shown.headline(words, self._mask) for point, words in found.items()}

    async def branch_off(self, entry_id: str | None) -> str:
        """Go on in a copy of the session: all of it, or up to a message, whose text is returned."""
        session = await self._link.wake()
        message = await session.fork(entry_id)
        await self._link.refresh(session)
        return message

    async def sleep(self) -> None:
        """End its engine. The next use starts another, which reads the project's files anew."""
        await self._link.sleep()

    async def close(self) -> None:
        await self._link.close()

    def _check_idle(self) -> None:
        if self.is_busy:
            raise Busy("This conversation is in the middle of a turn. Wait for it, steer it or abort it.")

    async def _choose(self, model: str = "", level: str = "") -> None:
        if not self._link.gate.guard.is_inside:  # it takes a new start
            self._check_idle()
        session = await self._link.wake()
        await session.choose(model, level)
        await self._link.refresh(session)

    def _with_mode(self, message: str) -> str:
        """An engine whose system text is fixed hears of plan mode with the next message."""
        if (
            self._link.gate.guard.is_inside
            or message.startswith("/")
            or self._told_to_plan == self.is_planning
        ):
            return message
        self._told_to_plan = self.is_planning
        return f"{message}\n\n{asset('chat/plan' if self.is_planning else 'chat/plan_off').strip()}"


def _check_length(message: str) -> None:
    if not message.strip():
        raise UsageError("The message is empty. Say something.")
    if len(message) > LONGEST_MESSAGE:
        raise UsageError("The message is longer than 1 MB, the limit. Save it as a file, and name that.")


def _with_command(message: str, commands: list[Command]) -> str:
    """A mistyped command must not become a paid prompt. One of imp's own may go without its plugin's name."""
    named, known = re.match(r"/([\w:-]+)(?:\s|$)", message), [command.name for command in commands]
    if not named or named[1] in known:
        return message
    if f"imp:{named[1]}" in known:
        return f"/imp:{message[1:]}"
    hint = suggestion(named[1], known) or " Put a space before it to send it as text."
    raise UsageError(f"There is no command /{named[1]}.{hint}")
