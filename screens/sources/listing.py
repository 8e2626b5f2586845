"""The list of runs: every id that matches the search, but rows only for the part in sight."""

from typing import NamedTuple

from runtime.trace import queries
from runtime.trace.attempts import attempts
from runtime.trace.feed import Feed
from runtime.trace.rows import RunRow
from screens.sources.pulse import Change
from widgets.values import Listing

PAGE = 50


class Window(NamedTuple):
    search: str
    start: int
    stop: int
    state: str = ""

    @classmethod
    def around(cls, search: str, in_sight: range, state: str = "") -> "Window":
        """Whole pages, with one to spare on each side, so that scrolling finds its rows already read."""
        first, last = max(in_sight.start // PAGE - 1, 0), in_sight.stop // PAGE + 2
        return cls(search, first * PAGE, last * PAGE, state)


class ListingSource:
    def __init__(self) -> None:
        self._asked: tuple[str, str] | None = None
        self._ids: list[str] = []
        self._attempts: dict[str, int] = {}
        self._rows: dict[str, RunRow] = {}

    async def read(self, feed: Feed, change: Change, window: Window | None) -> Listing | None:
        if change.history:
            self._asked, self._rows = None, {}
        if window is None:
            return None
        asked = window.search, window.state
        # A run that waits for an approval is still live, so that is no change of history.
        if asked != self._asked or (window.state == "asking" and change.heard):
            self._ids, self._asked = await feed.read(queries.run_ids(*asked)), asked
            # A search finds every attempt.
            earlier, self._attempts = ({}, {}) if any(asked) else await feed.read(attempts())
            self._ids = [key for key in self._ids if key not in earlier]
        wanted = self._ids[window.start : window.stop]
        known = self._rows | change.live
        if missing := [key for key in wanted if key not in known]:
            known |= {run["fda_id"]: run for run in await feed.read(queries.runs_by_id(missing))}
        self._rows = {key: known[key] for key in wanted if key in known}
        return Listing(window.search, window.state, self._ids, self._rows, self._attempts)
