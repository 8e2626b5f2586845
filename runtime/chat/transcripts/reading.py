"""Serving a viewer from an open transcript: the entries near its cursor, and the hits of its search."""

import sqlite3
from array import array
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat.transcripts import shown
from runtime.chat.transcripts.branches import NO_ENTRY, Route
from runtime.chat.transcripts.run_transcript import open_transcript
from runtime.chat.transcripts.track import Track
from runtime.chat.transcripts.transcript import Rewritten
from runtime.engines.events import Usage
from runtime.engines.session_files.model import Branch, Entry, Lane, Page, Pause, Session


class Query(NamedTuple):
    lane: str | None = None  # None: the first
    branch: int | None = None  # None: the latest
    around: int | None = 0  # a position, or None for the end
    reach: int = 100  # how many entries to read on each side of it
    search: str = ""


@dataclass(frozen=True, eq=False)
class Viewport:
    session: Session
    page: Page
    lanes: list[Lane]
    lane: Lane | None
    branches: list[Branch]  # empty unless it has forked
    usage: Usage  # of all lanes and branches
    name: str
    size: int
    unread: int
    damaged: int
    is_cut_off: bool


class Reading:
    """Not for two threads at once."""

    _viewport: Viewport | None
    _state: object  # what that viewport was made from

    def __init__(self, session: Session, mask: Masker) -> None:
        self._mask = mask
        self._start(session)

    def step(self, session: Session, query: Query, budget: Callable[[], Pause]) -> Viewport:
        """Index, load and search, each until its `budget()` is spent. With no news, it returns the same."""
        try:
            try:
                self._transcript.session = session  # it may have gained a subagent
                self._transcript.advance(budget())
            except (Rewritten, FileNotFoundError):
                self.close()
                self._start(session)
                self._transcript.advance(budget())
            state = query, self._transcript.size, self._transcript.unread, len(self._transcript.tracks)
            if self._viewport is None or not self._viewport.page.is_complete or state != self._state:
                self._state, self._viewport = state, self._look(query, budget)
        except FileNotFoundError as error:
            raise ImpError(f"{error.filename} is gone.") from error
        except sqlite3.OperationalError as error:
            raise ImpError(f"The index cannot be written to the temporary folder: {error}.") from error
        return self._viewport

    def close(self) -> None:
        self._transcript.close()

    def _start(self, session: Session) -> None:
        self._transcript = open_transcript(session, self._mask)
        self._viewport = self._state = None
        self._loaded: dict[object, Entry] = {}
        self._sought: object = None
        self._searched = 0
        self._hits = array("i")

    def _look(self, query: Query, budget: Callable[[], Pause]) -> Viewport:
        transcript, lanes = self._transcript, self._transcript.lanes()
        lane = next((lane for lane in lanes if lane.key == query.lane), lanes[0] if lanes else None)
        subject = transcript.session.path, query.lane
        page, branches = Page(subject, is_complete=not transcript.unread), []
        if lane:
            track = transcript.tracks[lane.key]
            route, branches = track.tree.route(query.branch), transcript.branches(track)
            entries, is_loaded = self._load(track, route, query, budget())
            is_searched = self._search(track, route, query.search, budget())
            is_complete = is_loaded and is_searched and page.is_complete
            page = Page(subject, len(route), entries, query.search, self._hits[:], is_complete)
        return Viewport(
            session=transcript.session,
            page=page,
            lanes=lanes,
            lane=lane and lane._replace(model=shown.headline(lane.model, self._mask)),
            branches=branches,
            usage=transcript.usage,
            name=transcript.name,
            size=transcript.size,
            unread=transcript.unread,
            damaged=transcript.damaged,
            is_cut_off=transcript.is_cut_off,
        )

    def _load(self, track: Track, route: Route, query: Query, pause: Pause) -> tuple[dict[int, Entry], bool]:
        """The nearest first, in case there is no time for all."""
        middle = len(route) if query.around is None else min(query.around, len(route))
        wanted = range(max(middle - query.reach, 0), min(middle + query.reach, len(route)))
        known, self._loaded, entries, is_paused = self._loaded, {}, {}, False
        for position in sorted(wanted, key=lambda position: abs(position - middle)):
            number = route[position]
            key = self._transcript.addresses(track, number), query.search
            if key not in known and not is_paused:
                raw = self._transcript.raw_entry(track, number)
                known[key], is_paused = shown.cleaned(raw, self._mask, search=query.search), pause()
            if entry := known.get(key):
                fork = track.tree.fork(route[position - 1] if position else NO_ENTRY, number)
                self._loaded[key], entries[position] = entry, entry._replace(fork=fork) if fork else entry
        return entries, len(entries) == len(wanted)

    def _search(self, track: Track, route: Route, words: str, pause: Pause) -> bool:
        if (sought := (track.number, route.shape, words)) != self._sought:
            self._sought, self._searched = sought, 0
        if track.changed_from is not None:
            self._searched = min(self._searched, route.position_from(track.changed_from))
            track.changed_from = None
        del self._hits[bisect_left(self._hits, self._searched) :]
        while words and self._searched < len(route):
            raw = self._transcript.raw_entry(track, route[self._searched])
            if raw.has(words) and shown.cleaned(raw, self._mask, search=words).has(words):
                self._hits.append(self._searched)
            self._searched += 1
            if pause():
                break
        return not words or self._searched >= len(route)
