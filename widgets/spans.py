"""Rows of toned text. Views build them from outside text freely: nothing here is read as markup."""

import textwrap
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from runtime.base import text
from runtime.trace import describe

Tone = describe.Tone | Literal["strong", "match"]
Span = tuple[str, Tone]
Row = Sequence[Span]


class Line(NamedTuple):
    """A line of a pager. The text wraps beside its lead, or is cut at the edge."""

    text: str = ""
    tone: Tone = "plain"
    lead: Row = ()
    wraps: bool = True


def paragraphs(body: str, tone: Tone = "plain", lead: Row = ()) -> list[Line]:
    return [Line(line, tone, lead) for line in text.printable(body).expandtabs(4).strip("\n").split("\n")]


def plain(row: Row) -> str:
    return "".join(words for words, _ in row)


def width_of(row: Row) -> int:
    return sum(cell_len(words) for words, _ in row)


def cut(row: Row, width: int) -> list[Span]:
    """The row on one line and no wider than `width`, with nothing in it that a terminal would obey."""
    kept: list[Span] = []
    for words, tone in row:
        words = text.printable(words).replace("\n", " ").replace("\t", " ")
        size = cell_len(words)
        if size > width:
            return [*kept, (set_cell_size(words, width - 1) + "…", tone)] if width > 0 else kept
        kept.append((words, tone))
        width -= size
    return kept


def spread(left: Row, right: Row, width: int) -> list[Span]:
    """One part at each edge. The left one gives way."""
    room = width - width_of(right)
    kept = cut(left, room - 1 if right else room)
    return [*kept, (" " * (room - width_of(kept)), "plain"), *right]


def column(words: str, width: int, tone: Tone = "plain") -> list[Span]:
    return spread([(words, tone)], [(" ", "plain")], width + 2)


def noted(key: str, note: str, key_width: int) -> Row:
    return [*column(key, key_width), (note, "quiet")] if note else [(key, "plain")]


def fold(line: Line, width: int) -> list[Row]:
    indent = width_of(line.lead)
    room = max(width - indent, 8)
    if not line.wraps or cell_len(line.text) <= room:
        return [[*line.lead, (line.text, line.tone)]]
    # textwrap counts characters, and some take two cells.
    pieces = [piece for part in textwrap.wrap(line.text, room) for piece in chop_cells(part, room)]
    blank: Row = [(" " * indent, "plain")]
    return [[*(blank if index else line.lead), (piece, line.tone)] for index, piece in enumerate(pieces)]
