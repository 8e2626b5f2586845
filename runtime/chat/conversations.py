"""The open conversations of one project, up to a cap. Closing them ends every engine."""

import asyncio
import os
import uuid
from collections.abc import Callable
from typing import Self

from runtime.base.errors import ImpError, UsageError
from runtime.base.secrets import Masker
from runtime.chat import trust
from runtime.chat.conversation import Busy, Conversation
from runtime.chat.launch import engine_named
from runtime.chat.transcripts.library import Library
from runtime.config.settings import machine_settings
from runtime.engines.host import Status
from runtime.engines.session import NO_FORK
from runtime.engines.session_files.model import Session
from runtime.project import Project


class Full(ImpError):
    """As many conversations are open as the settings allow."""


class Conversations:
    def __init__(self, project: Project, changed: Callable[[], None] = lambda: None) -> None:
        """`changed` is called often, whenever any of them may look different."""
        self.project = project
        self.open: dict[str, Conversation] = {}
        self.mask = Masker(project.root)
        self._changed = changed
        self._closing: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close_all()

    def new(self, id: str = "", engine: str = "") -> Conversation:
        """With the settings' engine, unless another is named. It starts nothing."""
        settings = machine_settings().chat
        status = Status(str(uuid.uuid4()), engine=engine_named(engine or settings.engine).name)
        if status.engine == engine_named(settings.engine).name:
            status = status._replace(model=settings.model, thinking=settings.thinking or "")
        return self._add(id, status)

    async def saved(self) -> list[Session]:
        """The sessions that began at the top of the project, newest first. One resumes where it began."""
        found, _ = await asyncio.to_thread(Library(self.project, self.mask).sessions)
        return [session for session in found if os.path.realpath(session.cwd) == str(self.project.root)]

    async def resume(self, session_id: str) -> Conversation:
        """A saved session, by its id. One that is open already is not opened twice."""
        await asyncio.gather(
            *map(asyncio.shield, self._closing)
        )  # an engine may hold a session until its end
        saved = {session.id: session for session in await self.saved()}
        for chat in self.open.values():
            if chat.status.session == session_id:
                return chat
        if session_id not in saved:
            raise UsageError(f"There is no session {session_id!r} in this project.")
        chat = self._add("", Status(session_id, str(saved[session_id].path), engine=saved[session_id].origin))
        try:
            await chat.commands()
        except BaseException:
            await self.close(chat)
            raise
        return chat

    async def fork(self, source: Conversation, entry_id: str | None = None) -> tuple[Conversation, str]:
        """A copy, whole or up to one of its `fork_points`, and the text of that message."""
        if source.is_busy:
            raise Busy("This conversation is in the middle of a turn. Fork it when that is over.")
        if source.engine.guarded != "inside":
            raise UsageError(NO_FORK)
        if not source.status.is_saved:
            raise UsageError("Nothing has been said yet, so there is nothing to fork.")
        chat = self._add("", source.status)
        chat.restrict(source.tier, source.is_planning)
        try:
            message = await chat.branch_off(entry_id)
            await chat.rename(f"Fork of {source.title}")
        except BaseException:
            await self.close(chat)
            raise
        return chat, message

    async def set_trust(self, trusted: bool, engine: str = "") -> None:
        """The engine is ended, so that its next start loads the project's code, or no longer does."""
        engine = engine_named(engine or machine_settings().chat.engine).name
        changed = await asyncio.to_thread(trust.set_trust, self.project, trusted, engine)
        its = [chat for chat in self.open.values() if changed & {chat.engine.name, trust.TOOLS}]
        await asyncio.gather(*(chat.sleep() for chat in its if not (trusted and chat.is_busy)))

    async def close(self, chat: Conversation) -> None:
        """Its session stays on disk."""
        self.open.pop(chat.id, None)
        self._changed()
        closing = asyncio.create_task(chat.close())  # it goes on if the caller is cancelled
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
        await asyncio.shield(closing)

    async def close_all(self) -> None:
        await asyncio.gather(*map(self.close, list(self.open.values())), *self._closing)

    def _add(self, id: str, status: Status) -> Conversation:
        settings = machine_settings().chat
        if len(self.open) >= settings.conversations:
            raise Full(f"{len(self.open)} conversations are open. Close one, or raise `chat.conversations`.")
        chat = Conversation(
            id or os.urandom(4).hex(), self.project, settings, self.mask, status, self._changed
        )
        self.open[chat.id] = chat
        self._changed()
        return chat
