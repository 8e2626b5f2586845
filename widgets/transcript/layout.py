"""Walking the rows of a transcript without knowing how many it has: only entries near sight are laid out."""

from typing import NamedTuple

from runtime.engines.session_files.model import Entry, Page
from widgets.spans import Row, plain
from widgets.transcript.entries import entry_rows

_LOADING: list[Row] = [[("…", "quiet")]]
_KEPT = 500  # entries whose rows are remembered


class Place(NamedTuple):
    position: int  # of an entry
    row: int


class Layout:
    def __init__(self) -> None:
        self.page = Page()
        self.width = 0
        self._all_open = False
        self._flipped: set[int] = set()
        self._peeked: int | None = None  # open only until the search moves on
        self._laid: dict[int, tuple[tuple[Entry, bool, int], list[Row]]] = {}

    def take(self, page: Page) -> None:
        if page.subject != self.page.subject:
            self._flipped, self._peeked, self._laid = set(), None, {}
        self.page = page

    def is_open(self, position: int) -> bool:
        return position == self._peeked or self._all_open != (position in self._flipped)

    def peek(self, position: int) -> None:
        self._peeked = None if self._all_open != (position in self._flipped) else position

    def flip(self, position: int) -> None:
        if position == self._peeked:
            self._peeked = None
        else:
            self._flipped ^= {position}

    def flip_all(self) -> None:
        self._all_open, self._flipped, self._peeked = not self._all_open, set(), None

    def rows(self, position: int) -> list[Row]:
        entry = self.page.entries.get(position)
        if entry is None:
            return _LOADING
        look, laid = (entry, self.is_open(position), self.width), self._laid.get(position)
        if laid is None or laid[0] != look:
            rows = entry_rows(*look)
            rows = rows[1:] if position == 0 and rows and not rows[0] else rows
            if len(self._laid) >= _KEPT:
                del self._laid[next(iter(self._laid))]
            laid = self._laid[position] = look, rows or _LOADING
        return laid[1]

    def row(self, place: Place) -> Row:
        return self.rows(place.position)[place.row]

    def matches(self, position: int) -> list[Place]:
        words = self.page.search.lower()
        rows = enumerate(self.rows(position))
        return [Place(position, number) for number, row in rows if words in plain(row).lower()]

    def head(self, position: int) -> Place:
        """An entry's first row that is not a gap."""
        position = max(0, min(position, self.page.length - 1))
        return Place(position, 0 if self.rows(position)[0] or len(self.rows(position)) == 1 else 1)

    @property
    def end(self) -> Place:
        return self.clamp(Place(self.page.length, 0))

    def clamp(self, place: Place) -> Place:
        position = max(min(place.position, self.page.length - 1), 0)
        last = len(self.rows(position)) - 1
        return Place(position, last if position < place.position else min(place.row, last))

    def up_to(self, last: Place, count: int) -> list[Place]:
        """That many rows, or as many as there are from the start."""
        places = [Place(last.position, row) for row in range(last.row, max(last.row - count, -1), -1)]
        for position in range(last.position - 1, -1, -1):
            if (room := count - len(places)) <= 0:
                break
            places += [Place(position, row) for row in range(len(self.rows(position)))[: -room - 1 : -1]]
        return places[::-1]

    def step(self, place: Place, rows: int) -> Place:
        """That many rows on, or back, but no further than an end."""
        position, row = place.position, place.row + rows
        while row < 0 and position > 0:
            position -= 1
            row += len(self.rows(position))
        while position < self.page.length - 1 and row >= len(self.rows(position)):
            row -= len(self.rows(position))
            position += 1
        return self.clamp(Place(position, max(row, 0)))
