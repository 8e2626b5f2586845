"""A patch with a cursor. Long lines wrap, and only the rows in sight are drawn."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from rich.cells import chop_cells
from textual.binding import Binding

from widgets.patch import LONGEST_LINE, DiffLine, Kind
from widgets.picker import Item, Picker
from widgets.spans import Line, Row, Span, Tone

_GUTTER = 8  # a line's number, and its sign
_TONES: dict[Kind, Tone] = {
    "file": "phase",
    "note": "quiet",
    "comment": "warn",
    "+": "good",
    "-": "bad",
    "!": "bad",
}
_GROUNDS: dict[Kind, str] = {"+": "added", "-": "removed"}


def as_lines(lines: list[DiffLine]) -> list[Line]:
    """For a pager."""
    return [Line(line.text, _TONES.get(line.kind, "plain"), _gutter(line), wraps=False) for line in lines]


class DiffView(Picker):
    BINDINGS = [
        Binding(
            "c,enter",
            "screen.comment",
            "Comment",
            id="diff.comment",
            tooltip="for the agent, at the next resume",
        ),
        Binding("right_curly_bracket", "file(1)", "Next file", id="diff.next_file"),
        Binding("left_curly_bracket", "file(-1)", "Previous file", show=False, id="diff.last_file"),
    ]
    COMPONENT_CLASSES = {"added", "removed"}
    DEFAULT_CSS = """
    DiffView {
        & > .added { background: $success 14%; }
        & > .removed { background: $error 18%; }
    }
    """

    def __init__(self, id: str) -> None:
        super().__init__("", id)
        self._lines: Sequence[DiffLine] = []
        self._starts = [0]  # the first row of each line, and then the number of rows
        self._subject: object = None
        self._room = 0
        self._patch = self._note = ""

    @property
    def line(self) -> DiffLine | None:
        return self._lines[self._index(self.cursor)] if self._lines else None

    def present(self, lines: Sequence[DiffLine], subject: object, patch: str, note: str, empty: str) -> None:
        """A new `subject` starts at the top."""
        self._patch, self._note = patch, note
        if (subject, empty) != (self._subject, self._empty) or lines != self._lines:
            is_same = subject == self._subject
            self._lines, self._subject, self._empty = lines, subject, empty
            self._wrap(keeps_place=is_same)
        self._annotate()

    def select(self, index: int) -> None:
        super().select(index)
        self._annotate()

    def ground(self, index: int) -> str:
        kind = self._lines[self._index(index)].kind if index < self._starts[-1] else " "
        return _GROUNDS.get(kind, "plain")

    def copied(self) -> str:
        return self._patch

    def action_choose(self) -> None:
        self.call_later(self.run_action, "screen.comment")

    def action_file(self, direction: int) -> None:
        files = [y for y, line in zip(self._starts, self._lines, strict=False) if line.kind == "file"]
        ahead = (y for y in files[::direction] if (y - self.cursor) * direction > 0)
        if (start := next(ahead, None)) is not None:
            self.scroll_to(y=start, animate=False, immediate=True)
            self.select(start)

    def resized(self) -> None:
        if self._room != self._room_now():
            self._wrap(keeps_place=True)
        super().resized()

    def _room_now(self) -> int:
        return max(self.columns - _GUTTER - 1, 8) if self.columns else LONGEST_LINE

    def _wrap(self, keeps_place: bool) -> None:
        held, above = (
            (self._index(self.cursor), self.cursor - self.scroll_offset.y) if keeps_place else (0, 0)
        )
        room = self._room = self._room_now()
        self._starts = [0, *accumulate(_height(line.text, room) for line in self._lines)]
        self.keys, self.cursor = [], 0
        self.show(list(map(str, range(self._starts[-1]))), self._item_at, self._empty)
        row = self._starts[min(held, len(self._lines))]
        self.scroll_to(y=row - above, animate=False)
        self.select(row)

    def _index(self, row: int) -> int:
        return bisect_right(self._starts, row) - 1

    def _item_at(self, key: str) -> Item:
        index = self._index(int(key))
        return Item(_draw, (self._lines[index], int(key) - self._starts[index], self._room))

    def _annotate(self) -> None:
        path = self.line.path if self.line else ""
        self.footnote(" · ".join(filter(None, [path if len(path) < 30 else f"…{path[-29:]}", self._note])))


def _height(code: str, room: int) -> int:
    return (len(code) - 1) // room + 1 if code.isascii() and code else len(_pieces(code, room))


def _pieces(code: str, room: int) -> list[str]:
    return chop_cells(code, room) or [code]


def _gutter(line: DiffLine, piece: int = 0) -> Row:
    if line.kind == "file":
        return [("━━━━━━━ ", "phase")]
    sign = {"note": " ", "comment": "»"}.get(line.kind, line.kind)
    number = line.number if line.number and not piece else ""
    return [(f"{number:>5} ", "quiet"), (f"{sign} ", _TONES.get(line.kind, "plain"))]


def _draw(line: DiffLine, piece: int, room: int, width: int) -> list[Row]:
    """`piece` counts the rows of a line that wraps."""
    *before, words = _pieces(line.text, room)[: piece + 1]
    tone = _TONES.get(line.kind, "plain") if not line.number else "plain"
    spans: list[Span] = []
    at = -sum(map(len, before))
    for part, its_tone in line.syntax or [(line.text, tone)]:
        if shown := part[max(-at, 0) : max(len(words) - at, 0)]:
            spans.append((shown, its_tone))
        at += len(part)
    return [[*_gutter(line, piece), *spans]]
