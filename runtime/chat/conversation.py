"""One conversation with Pi: all that a screen, a server or a script can do with it."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from runtime.base import secret_files, text
from runtime.base.errors import ImpError, UsageError
from runtime.base.secrets import Masker
from runtime.chat.events import Listener
from runtime.chat.link import Link, Turn
from runtime.chat.questions import Answer, Question
from runtime.chat.status import Command, Status, model_name
from runtime.chat.transcripts import shown
from runtime.config.roster.validate import suggestion
from runtime.config.settings import ChatSettings, Tier
from runtime.engines.fields import Json
from runtime.engines.pi.rpc import PiError
from runtime.engines.session_files.model import Entry
from runtime.project import Project

LONGEST_MESSAGE = 1_000_000
NO_MODEL = "Pi has no model. Log in with `pi auth login PROVIDER`, or run `imp provider add`."


class Busy(ImpError):
    """The conversation is in the middle of a turn."""


class Conversation:
    """Made by `Conversations`. Its Pi starts at the first call that needs it."""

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
        return self._link.pi is not None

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
        """Begin a turn, or steer the one under way: Pi then reads the message after its current tools."""
        link, is_first = self._link, not self.is_busy
        _check_length(message)
        turn = link.turn = link.turn or Turn()
        if is_first:
            link.log.expect(message, [])
            link.changed()
        try:
            async with turn.sending:
                await asyncio.to_thread(self._mask.add_files, secret_files.find(self._project.root))
                _check_command(message, await self.commands())
        except BaseException:
            if is_first and link.turn is turn:
                link.finish()
            else:
                link.spawn(link.settle())  # Pi may have finished while this held the turn open
            raise
        link.spawn(self._prompt(message, turn))

    async def abort(self) -> list[str]:
        """Stop the turn. Returns the messages that Pi had yet to read."""
        unread = self._link.log.queued
        await asyncio.wait([self._link.spawn(self._link.abort())])  # it goes on if the caller is cancelled
        return unread

    def answer(self, question_id: str, answer: Answer) -> bool:
        """False if the question no longer waits."""
        return self._link.questions.answer(question_id, answer)

    async def commands(self) -> list[Command]:
        """Prompt templates, skills and the commands of extensions."""
        await self._link.wake()
        return self._link.commands

    async def models(self) -> dict[str, int]:
        """Those that Pi has a login for, with their context windows."""
        found = (await self._call("get_available_models"))["models"]
        return {model_name(model): model["contextWindow"].count for model in found}

    async def levels(self) -> list[str]:
        return [level.text for level in (await self._call("get_available_thinking_levels"))["levels"]]

    async def set_model(self, name: str) -> None:
        """`provider/id`, or an id that only one provider has."""
        known = await self.models()
        found = [name] if name in known else [model for model in known if model.partition("/")[2] == name]
        if len(found) != 1:
            hint = f" Name one of {text.listing(found)}." if found else suggestion(name, known)
            raise UsageError(f"`{name}` is not one of the models that Pi has a login for.{hint}")
        provider, _, model = found[0].partition("/")
        await self._change("set_model", provider=provider, modelId=model)

    async def set_thinking(self, level: str) -> None:
        if level not in (levels := await self.levels()):  # Pi would take the nearest, and say nothing
            raise UsageError(f"This model has no thinking level `{level}`. It has {', '.join(levels)}.")
        await self._change("set_thinking_level", level=level)

    async def rename(self, name: str) -> None:
        if not (name := text.headline(name)):
            raise UsageError("The name is empty. Give a few words.")
        await self._change("set_session_name", name=name)

    async def compact(self, focus: str = "") -> None:
        """Have the model sum up the older messages, to free its context."""
        self._check_idle()
        turn = self._link.turn = Turn()
        try:
            async with turn.sending:
                await (await self._link.wake()).call("compact", patient=True, customInstructions=focus)
        finally:
            self._link.spawn(self._link.settle())
        await turn.over.wait()

    async def fork_points(self) -> dict[str, str]:
        """The user's messages by their entries' ids, oldest first."""
        found = (await self._call("get_fork_messages"))["messages"]
        return {row["entryId"].text: shown.headline(row["text"].text, self._mask) for row in found}

    async def branch_off(self, entry_id: str | None) -> str:
        """Go on in a copy of the session: all of it, or up to a message, whose text is returned."""
        data = await (self._change("fork", entryId=entry_id) if entry_id else self._change("clone"))
        if data["cancelled"]:
            raise ImpError("One of Pi's extensions refused the fork.")
        return data["text"].text

    async def sleep(self) -> None:
        """End its Pi. The next use starts another, which reads the project's files anew."""
        await self._link.sleep()

    async def close(self) -> None:
        await self._link.close()

    def _check_idle(self) -> None:
        if self.is_busy:
            raise Busy("This conversation is in the middle of a turn. Wait for it, steer it or abort it.")

    async def _call(self, command: str, **fields: str) -> Json:
        return await (await self._link.wake()).call(command, patient=False, **fields)

    async def _change(self, command: str, **fields: str) -> Json:
        data = await self._call(command, **fields)
        await self._link.refresh(await self._link.wake())
        return data

    async def _prompt(self, message: str, turn: Turn) -> None:
        link = self._link
        async with turn.sending:
            if link.pi and not turn.is_aborted:
                try:
                    # An extension's command is answered only when it is done, with all its dialogs.
                    await link.pi.call("prompt", patient=True, message=message, streamingBehavior="steer")
                except PiError:
                    return  # the link has told of it
                except ImpError as error:
                    link.fail(NO_MODEL if not link.status.model else str(error))  # Pi's own advice is /login
        await link.settle()
        if not (link.status.model or link.turn):
            await link.sleep()  # the next Pi will see a new login


def _check_length(message: str) -> None:
    if not message.strip():
        raise UsageError("The message is empty. Say something.")
    if len(message) > LONGEST_MESSAGE:
        raise UsageError("The message is longer than 1 MB, the limit. Save it as a file, and name that.")


def _check_command(message: str, commands: list[Command]) -> None:
    """A mistyped command must not become a paid prompt."""
    named, known = re.match(r"/([\w:-]+)(?:\s|$)", message), [command.name for command in commands]
    if named and named[1] not in known:
        hint = suggestion(named[1], known) or " Put a space before it to send it as text."
        raise UsageError(f"There is no command /{named[1]}.{hint}")
