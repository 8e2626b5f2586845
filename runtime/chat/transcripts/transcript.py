"""A session, opened: its files are indexed a slice at a time, and any entry is read back from its file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path

from runtime.base.secrets import Masker
from runtime.chat.transcripts import shown
from runtime.chat.transcripts.index import Address, Index
from runtime.chat.transcripts.lines import LONGEST, Lines, line_at, opening
from runtime.chat.transcripts.track import Track
from runtime.engines.adapter import highest
from runtime.engines.events import Usage
from runtime.engines.fields import Json
from runtime.engines.session_files.model import Branch, Entry, Lane, Pause, Session
from runtime.engines.session_files.record import Record
from runtime.engines.session_files.rows import PARSERS, Parser

MAIN = ""  # the key of a session's own lane
Loader = Callable[[int], list[Record] | None]  # from an offset

_TOO_LONG = Entry("notice", f"A row of over {LONGEST >> 20} MB is left out.")
_CHANGED = Entry("notice", "This row has changed on disk.")


class Rewritten(Exception):
    """A file was replaced or shortened, so the index no longer holds."""


@dataclass
class Feed:
    lines: Lines
    parse: Parser
    lane: str


class Transcript:
    def __init__(self, session: Session, mask: Masker) -> None:
        self.session = session
        self.tracks: dict[str, Track] = {}
        self.damaged = 0  # lines
        self._mask = mask
        self._index = Index()
        self._feeds: dict[Path, Feed] = {}
        self._loaders: list[Loader] = [lambda _: [Record([_TOO_LONG])]]
        self._sources: dict[tuple[Path, Parser], int] = {}
        self._row = lru_cache(maxsize=2)(self._load_row)  # a row of calls, and one of their results
        self._titles: dict[tuple[int, int], str] = {}

    @property
    def size(self) -> int:
        return sum(feed.lines.size for feed in self._feeds.values())

    @property
    def unread(self) -> int:
        return sum(feed.lines.unread for feed in self._feeds.values())

    @property
    def is_cut_off(self) -> bool:
        return any(feed.lines.is_cut_off for feed in self._feeds.values())

    @property
    def usage(self) -> Usage:
        """Claude Code's own total has the cost, and also the requests that left no row."""
        summed = sum((track.lane("", "").usage for track in self.tracks.values()), Usage())
        return highest(summed, self.tracks[MAIN].reported) if MAIN in self.tracks else summed

    @property
    def name(self) -> str:
        """As the user has named the session."""
        return shown.headline(self.tracks[MAIN].name, self._mask) if MAIN in self.tracks else ""

    def advance(self, pause: Pause = lambda: False) -> None:
        """Index what has been written since the last call."""
        self._find_feeds()
        # All are measured before any is read, so that what one says of another is never behind it.
        if not all(feed.lines.look() for feed in reversed(self._feeds.values())):
            raise Rewritten
        for feed in self._feeds.values():
            for offset, line in feed.lines:
                self._take_line(feed, offset, line)
                if pause():
                    return

    def lanes(self) -> list[Lane]:
        """The lanes that hold something. The session's own is first."""
        return [
            track.lane(key, "main" if key == MAIN else self._lane_name(track))
            for key, track in self.tracks.items()
            if track.tree.count or track.lane(key, "").usage.tokens
        ]

    def branches(self, track: Track) -> list[Branch]:
        ends = track.tree.ends()
        if len(ends) < 2:
            return []
        return [Branch(end.branch, self._title(track, end.prompt), end.length) for end in ends]

    def addresses(self, track: Track, number: int) -> tuple[Address, Address | None]:
        """They change only when the entry does."""
        return self._index.find(track.number, number)

    def raw_entry(self, track: Track, number: int) -> Entry:
        """Not masked, and of any length: pass it through `shown`."""
        start, end = self.addresses(track, number)
        entry = self._entry_at(start)
        if end is None:
            return entry
        answer = self._entry_at(end)
        return entry._replace(result=answer.result, failed=answer.failed)

    def close(self) -> None:
        self._index.close()

    def _find_feeds(self) -> None:
        session = self.session
        assert session.origin != "run"
        folder = session.path.with_suffix("")
        for path in (session.path, *session.helpers, *sorted(folder.rglob("*.jsonl"))):
            if path not in self._feeds and (path == session.path or path.is_file()):
                lane = MAIN if path == session.path else str(path)
                self._feeds[path] = Feed(Lines(path), PARSERS[session.origin], lane)
                track = self._track(lane)
                if (about := path.with_suffix(".meta.json")).is_file():  # Claude Code's, of a subagent
                    track.name = Json.parse(opening(about))["description"].text

    def _take_line(self, feed: Feed, offset: int, line: str | None) -> None:
        if line is None:
            self._take(feed.lane, [Record([_TOO_LONG])], 0, offset)
            return
        records, path, parse = feed.parse(line), feed.lines.path, feed.parse
        if records is None:
            self.damaged += 1
            return
        if (path, parse) not in self._sources:
            self._sources[path, parse] = self._add_loader(lambda offset: parse(line_at(path, offset)))
        self._take(feed.lane, records, self._sources[path, parse], offset)

    def _add_loader(self, loader: Loader) -> int:
        self._loaders.append(loader)
        return len(self._loaders) - 1

    def _take(self, lane: str, records: list[Record], source: int, offset: int) -> None:
        parts = count()
        for record in records:
            addresses = [Address(source, offset, next(parts)) for _ in record.entries]
            is_own = not record.lane or (record.owner and lane != MAIN)  # the file is that subagent's
            self._track(lane if is_own else f"{lane}/{record.lane}").take(record, addresses)

    def _track(self, key: str) -> Track:
        if key not in self.tracks:
            self.tracks[key] = Track(self._index, len(self.tracks))
        return self.tracks[key]

    def _lane_name(self, track: Track) -> str:
        if track.name:
            return shown.headline(track.name, self._mask)
        return self._title(track, 0) if track.tree.count else "subagent"

    def _title(self, track: Track, number: int) -> str:
        if (key := (track.number, number)) not in self._titles:
            entry = self.raw_entry(track, number)
            self._titles[key] = shown.headline(entry.target or entry.text or entry.title, self._mask)
        return self._titles[key]

    def _entry_at(self, address: Address) -> Entry:
        entries = self._row(address.source, address.offset)
        return entries[address.part] if address.part < len(entries) else _CHANGED

    def _load_row(self, source: int, offset: int) -> list[Entry]:
        records = self._loaders[source](offset) or []
        return [entry._replace(at=record.at) for record in records for entry in record.entries]
