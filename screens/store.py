"""The one reactive store. It polls the trace and publishes values; screens watch them and never read."""

import asyncio
import os
import time
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar, cast

from textual.dom import DOMNode
from textual.reactive import var

from runtime.base import clock
from runtime.base.errors import ImpError
from runtime.git.branch import BranchWatch
from runtime.project import Project
from runtime.trace.feed import Feed
from screens.part import Part
from screens.sources.listing import ListingSource, Window
from screens.sources.overview import OverviewSource
from screens.sources.pulse import Change, Pulse
from widgets.values import Detail, Listing, Overview, Pulls, Trouble

if TYPE_CHECKING:
    from screens.sources.detail import DetailSource

POLL_SECONDS = 0.5
REST_SECONDS = 0.04
LOOK_SECONDS = 0.03  # between looks at a followed run's log
TICK_SECONDS = 1  # of the clocks on screen, and of the look at live runs' processes

P = TypeVar("P", bound=Part)


class Store(DOMNode):
    problem = var("")  # why the trace cannot be read
    is_set_up = var(True)
    branch = var("")
    now = var("")  # moves only while a run is live, so an idle cockpit draws nothing
    overview: var[Overview | None] = var(None)
    unready: var[dict[str, Trouble]] = var(dict)  # by engine, as the engines themselves say
    pulls: var[Pulls] = var(Pulls)
    listing: var[Listing | None] = var(None)
    detail: var[Detail | None] = var(None)

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.is_shown = True  # it rests while the cockpit shows another project
        self._branch = BranchWatch(project)
        self._feed: Feed | None = None
        self._detail: DetailSource | None = None
        self._window: Window | None = None
        self._run_id: str | None = None
        self._asked = asyncio.Event()
        self._reading = asyncio.Lock()
        self._is_over = False
        self._ticked = 0.0
        self._following: asyncio.Task[None] | None = None
        self._parts: dict[type[Part], Part] = {}
        self._in_sight: list[Part] = []
        self._behind: set[Part] = set()  # they have missed polls, so any row of the trace may differ
        self._forget()

    @property
    def wanted(self) -> object:
        return self._window, self._run_id, [part.wanted for part in self._in_sight]

    @property
    def troubles(self) -> dict[str, Trouble]:
        return self.unready | (self.overview.troubles if self.overview else {})

    def part(self, kind: type[P]) -> P:
        if kind not in self._parts:
            self._parts[kind] = kind(self.project)
        return cast(P, self._parts[kind])

    def want_parts(self, parts: list[Part]) -> None:
        self._behind |= set(parts) - set(self._in_sight)
        self._in_sight = parts
        self.hurry()

    def hurry(self) -> None:
        """Read now rather than at the next poll."""
        self._asked.set()

    def want_runs(self, window: Window | None, run_id: str | None) -> None:
        """Say which part of the list and which run are on screen. What nobody looks at is not read."""
        if (window, run_id) != (self._window, self._run_id):
            self._window, self._run_id = window, run_id
            self._asked.set()

    async def poll(self) -> None:
        while not self._is_over:
            if self.is_shown:
                await self.refresh_now()
                self._start_following()
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._asked.wait()
                    # The key's own frame goes first, and a key that is held down is not read after each time.
                    while self._asked.is_set() and not self._is_over:
                        self._asked.clear()
                        await asyncio.sleep(REST_SECONDS)

    async def refresh_now(self, tick: bool = False) -> None:
        async with self._reading:
            if self._is_over:
                return
            self._asked.clear()
            if tick := tick or time.monotonic() - self._ticked >= TICK_SECONDS:
                self.branch = await asyncio.to_thread(self._branch.name)
            try:
                trace = await self._read(tick)
            except (ImpError, OSError) as error:
                self._forget()
                trace, self.problem = None, str(error)
            else:
                self.problem = ""
            for part in self._in_sight:
                await self._read_part(part, trace)

    async def close(self) -> None:
        self._is_over = True
        self._asked.set()
        async with self._reading:
            if self._following:
                self._following.cancel()
            if self._feed:
                await self._feed.close()
            for part in self._parts.values():
                await part.close()

    def _start_following(self) -> None:
        if self._following and self._following.done():
            self._following.result()  # a crash must not pass unseen
            self._following = None
        self._following = self._following or asyncio.create_task(self._follow())

    async def _follow(self) -> None:
        """While a live run is in sight, read its words as they come, and nothing else."""
        logs, seen = str(self.project.sessions), 0
        while self.is_shown and not self._is_over:
            live = self._pulse.live
            if not (part := next((each for each in self._in_sight if each.followed in live), None)):
                return
            run_id, before = str(part.followed), seen
            with suppress(OSError):
                seen = os.stat(f"{logs}/{run_id}/events.jsonl").st_mtime_ns
            if seen != before:
                async with self._reading:
                    if self._feed and not (self._is_over or self.problem):
                        await self._read_part(part, (self._feed, Change(live, frozenset([run_id]))))
            await asyncio.sleep(LOOK_SECONDS)

    async def _read_part(self, part: Part, trace: tuple[Feed, Change] | None) -> None:
        if trace and part in self._behind:
            self._behind.remove(part)
            trace = trace[0], replace(trace[1], history=True)
        try:
            await part.read(trace)
        except (ImpError, OSError) as error:
            part.problem = str(error)
        else:
            part.problem = ""

    async def _read(self, tick: bool) -> tuple[Feed, Change]:
        self._feed = feed = self._feed or Feed(self.project.db)
        news = await feed.poll()
        if news == "replaced":
            self._forget()
        change = await self._pulse.take(feed, written=news != "same", check_processes=tick)
        if tick:
            self._ticked = time.monotonic()
            self.is_set_up = self.project.is_set_up
        if change.history or change.heard or (tick and change.live):
            self.now = clock.stamp()
        overview = await self._overview.read(feed, change)
        self.pulls, self.overview = self._with_watch(self._overview.pulls, tick), overview
        self.listing = await self._listing.read(feed, change, self._window)
        self.detail = await self._read_detail(feed, change)
        return feed, change

    def _with_watch(self, pulls: Pulls, tick: bool) -> Pulls:
        if not pulls.by_url:
            return pulls
        from runtime.actions.pulls.watcher import watcher

        return replace(pulls, is_watched=bool(watcher(self.project)) if tick else self.pulls.is_watched)

    async def _read_detail(self, feed: Feed, change: Change) -> Detail | None:
        """A run that goes out of sight is kept, so that coming back to it reads only its new events."""
        if self._run_id is None:
            return None
        if self._detail is None or self._detail.run_id != self._run_id:
            from screens.sources.detail import DetailSource  # slow to load, and Home needs none

            self._detail = DetailSource(self.project, self._run_id)
        has_missed_polls = self.detail is None
        return await self._detail.read(feed, replace(change, history=True) if has_missed_polls else change)

    def _forget(self) -> None:
        self._pulse, self._overview, self._listing = Pulse(), OverviewSource(), ListingSource()
        self._detail = None
