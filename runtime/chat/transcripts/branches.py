"""The tree of a conversation. Entries are numbered in the order of the file, and only its forks are kept."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

NO_ENTRY = -1
MOST_FORKS = 1000  # later ones are read as if they went straight on


class Stretch(NamedTuple):
    """Entries that follow one another, up to the next stretch."""

    start: int
    parent: int  # the entry that it goes on from
    position: int  # of its first entry, in the conversation that leads to it


class End(NamedTuple):
    branch: int
    prompt: int  # the last entry that the user wrote on it
    length: int


class Route:
    """The entries from the root to the end of one branch, by position."""

    def __init__(self, ranges: list[range]) -> None:
        self._ranges = ranges
        self._positions = [0, *accumulate(map(len, ranges))]
        self.shape = [part.start for part in ranges]  # stays the same while the route only grows

    def __len__(self) -> int:
        return self._positions[-1]

    def __getitem__(self, position: int) -> int:
        part = bisect_right(self._positions, position) - 1
        return self._ranges[part][position - self._positions[part]]

    def position_from(self, number: int) -> int:
        """The position of that entry, or of the first one after it."""
        return sum(len(range(part.start, min(part.stop, number))) for part in self._ranges)


class Tree:
    def __init__(self) -> None:
        self.count = 0
        self._stretches = [Stretch(0, NO_ENTRY, 0)]
        self._children: dict[int, list[int]] = {}  # only of the entries that were gone back to
        self._prompts: dict[int, int] = {}  # the last in each stretch

    @property
    def last(self) -> int:
        return self.count - 1

    def add(self, parent: int, is_prompt: bool) -> int:
        if parent != self.last and len(self._stretches) <= MOST_FORKS:
            home = self._stretches[self._stretch_of(parent)]
            self._stretches.append(Stretch(self.count, parent, home.position + parent + 1 - home.start))
            goes_on = self._stretch_of(parent) == self._stretch_of(parent + 1)
            self._children.setdefault(parent, [parent + 1] if goes_on else []).append(self.count)
        if is_prompt:
            self._prompts[len(self._stretches) - 1] = self.count
        self.count += 1
        return self.last

    def route(self, branch: int | None = None) -> Route:
        """Without a branch, the one that was written last: the engine would go on from there."""
        end, ranges = self.last if branch is None else self._end(branch), []
        while end != NO_ENTRY:
            stretch = self._stretches[self._stretch_of(end)]
            ranges.append(range(stretch.start, end + 1))
            end = stretch.parent
        return Route(ranges[::-1])

    def fork(self, parent: int, child: int) -> str:
        children = self._children.get(parent, [])
        return f"branch {children.index(child) + 1} of {len(children)}" if len(children) > 1 else ""

    def ends(self) -> list[End]:
        """Each way that the conversation ends, oldest first."""
        found = []
        for number, stretch in enumerate(self._stretches):
            if (end := self._end(number)) not in self._children:
                length = stretch.position + end + 1 - stretch.start
                found.append(End(number, self._prompts.get(number, end), length))
        return found

    def _stretch_of(self, number: int) -> int:
        return max(bisect_right(self._stretches, number, key=lambda stretch: stretch.start) - 1, 0)

    def _end(self, number: int) -> int:
        return self._stretches[number + 1].start - 1 if number + 1 < len(self._stretches) else self.last
