"""The Sessions tab's part of the store. It reads in a thread, in slices that end when the user moves on."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, NamedTuple

from textual.reactive import var

from runtime.base import clock, secret_files
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat.transcripts.library import Library
from runtime.chat.transcripts.reading import Query, Reading, Viewport
from runtime.chat.transcripts.telemetry import Command, Telemetry
from runtime.engines.session_files.model import Pause, Session
from runtime.project import Project
from runtime.trace.feed import Feed
from screens.part import Part
from screens.sources.pulse import Change
from widgets.courtesy import give_way

Shelf = Literal["Sessions", "Runs", "Commands"]
LIVE_SECONDS = 60  # a file that was written this lately counts as live
_SLICE_SECONDS = 0.1
_FIRST_SLICE_SECONDS = 0.01  # after a key, which waits for its answer
_SCAN_SHARE = 0.003  # of the time, at most, goes to looking for new files
_LONGEST_REST = 30
_SETTLED_BYTES = 8 << 20  # `imp tui --once` waits for no more of a file than this


class Scope(NamedTuple):
    shelf: Shelf = "Sessions"
    everywhere: bool = False
    visit: int = 0  # a new one has the folders read at once


@dataclass(frozen=True)
class Shelved:
    scope: Scope
    items: dict[str, Session | Command] = field(default_factory=dict)
    live: frozenset[str] = frozenset()
    is_whole: bool = True
    problem: str = ""


class Failure(NamedTuple):
    session: Session
    problem: str


class Sessions(Part):
    shelved: var[Shelved | None] = var(None)
    viewport: var[Viewport | Failure | None] = var(None)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.hurry: Callable[[], None] = lambda: None
        self._wish: tuple[Scope, Session | None, Query] = Scope(), None, Query()
        self._granted: object = None
        self._reading: tuple[Session, Reading] | None = None
        self._next_scan = 0.0
        self._slices = 0

    @property
    def wanted(self) -> object:
        return self._wish, self._slices

    @cached_property
    def _library(self) -> Library:
        return Library(self.project, self._mask)

    def want(self, scope: Scope, session: Session | None, query: Query) -> None:
        if (scope, session, query) != self._wish:
            self._wish = scope, session, query
            self.hurry()

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        shelved, viewport = await asyncio.to_thread(self._work)
        self.shelved, self.viewport = shelved, viewport
        is_reading = isinstance(viewport, Viewport) and not viewport.page.is_complete
        if is_reading or not shelved.is_whole:
            self._slices += not (isinstance(viewport, Viewport) and viewport.size > _SETTLED_BYTES)
            self.hurry()

    async def close(self) -> None:
        self._put_down()

    @cached_property
    def _mask(self) -> Masker:
        return Masker(self.project.root)

    @cached_property
    def _telemetry(self) -> Telemetry:
        return Telemetry(self.project, self._mask)

    def _work(self) -> tuple[Shelved, Viewport | Failure | None]:
        scope, session, query = wish = self._wish
        is_new, self._granted = wish != self._granted, wish

        def budget(seconds: float) -> Pause:
            deadline = time.monotonic() + seconds

            def pause() -> bool:
                give_way()
                return self._wish is not wish or time.monotonic() > deadline

            return pause

        shelved = self.shelved
        if not shelved or shelved.scope != scope or (time.monotonic() >= self._next_scan and not is_new):
            began = time.thread_time()
            shelved = self._shelve(scope, budget(3 * _SLICE_SECONDS))
            rest = min((time.thread_time() - began) / _SCAN_SHARE, _LONGEST_REST)
            self._next_scan = time.monotonic() + rest * shelved.is_whole
        seconds = _FIRST_SLICE_SECONDS if is_new else _SLICE_SECONDS
        return shelved, self._look(session, query, partial(budget, seconds))

    def _shelve(self, scope: Scope, pause: Pause) -> Shelved:
        try:
            self._mask.add_files(secret_files.find(self.project.root))  # it may have gained a secret
            if scope.shelf == "Commands":
                commands, is_whole = self._telemetry.commands(pause)
                return Shelved(scope, {command.id: command for command in commands}, is_whole=is_whole)
            library = self._library
            found, is_whole = (
                library.runs(pause) if scope.shelf == "Runs" else library.sessions(scope.everywhere, pause)
            )
        except (ImpError, OSError) as error:
            return Shelved(scope, problem=str(error))
        lately = clock.epoch(clock.stamp()) - LIVE_SECONDS
        live = frozenset(key_of(session) for session in found if session.modified > lately)
        return Shelved(scope, {key_of(session): session for session in found}, live, is_whole)

    def _look(
        self, session: Session | None, query: Query, budget: Callable[[], Pause]
    ) -> Viewport | Failure | None:
        if self._reading and (session is None or session.path != self._reading[0].path):
            self._put_down()
        if session is None:
            return None
        try:
            self._reading = self._reading or (session, Reading(session, self._mask))
            return self._reading[1].step(session, query, budget)
        except (ImpError, OSError) as error:
            self._put_down()
            return Failure(session, str(error))

    def _put_down(self) -> None:
        if self._reading:
            self._reading[1].close()
        self._reading = None


def key_of(session: Session) -> str:
    """What `y` copies."""
    return session.id if session.origin == "run" else str(session.path)
