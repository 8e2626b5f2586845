"""A diff's lines as rows: the gutter, the wrapping, and the backgrounds of changed words and matches."""

import re
import textwrap
from collections.abc import Sequence
from itertools import accumulate, groupby, zip_longest
from typing import NamedTuple, cast

from rich.cells import cell_len, chop_cells

from widgets.patch import CODE, DiffLine, Kind
from widgets.review.pairing import Stretch, changed_words
from widgets.spans import Row, Span, Tone, cut, width_of

TONES: dict[Kind, Tone] = {
    "file": "phase",
    "note": "quiet",
    "gap": "quiet",
    "+": "good",
    "-": "bad",
    "!": "bad",
}
_GROUNDS: dict[Kind, str] = {"+": "added", "-": "removed"}
_WIDEST_PROSE = 100


def on(tone: str, ground: str) -> Tone:
    """A tone with a background of its own."""
    return cast(Tone, f"{tone}/{ground}" if ground else tone)


class Pen(NamedTuple):
    width: int
    digits: int  # of the largest line number
    sought: re.Pattern[str] | None = None

    @property
    def gutter(self) -> int:
        """A cell for the line's mark, its number, and its sign between spaces."""
        return self.digits + 4

    @property
    def half(self) -> "Pen":
        return self._replace(width=(self.width - 1) // 2)

    @property
    def room(self) -> int:
        return max(self.width - self.gutter, 4)

    def height(self, line: DiffLine) -> int:
        if line.kind not in CODE:
            return 1 if line.kind in ("file", "gap") else len(self._prose(line))
        return len(chop_cells(line.text, self.room)) or 1

    def rows(self, line: DiffLine, twin: DiffLine | None) -> list[Row]:
        if line.kind in CODE:
            return self._code(line, twin)
        toned = line.syntax or [(line.text, TONES.get(line.kind, "plain"))]
        if line.kind == "file":
            return [self._heading(line)]
        if line.kind == "gap":
            return [[(f"{'⋯':>{self.digits + 1}}   ", "quiet"), *toned]]
        if line.kind == "note":
            lead: Row = [(" " * (self.gutter if line.path else 1), "plain")]
        else:
            lead = [(" " * (self.gutter - 2 if line.path else 1), "plain"), ("▎ ", toned[0][1])]
        looks, rows, at = self._looks(line.text, toned, ""), list[Row](), 0
        for piece in self._prose(line):
            at = max(line.text.find(piece, at), 0)
            rows.append([*lead, *_spans(piece, looks[at:])])
            at += len(piece)
        return rows

    def both(self, line: DiffLine, twin: DiffLine | None) -> list[Row]:
        """The old file on the left, and the new one on the right."""
        half = self.half
        left = line._replace(number=line.other) if line.kind == " " else line if line.kind == "-" else twin
        right = None if line.kind == "-" else line
        sides = [half._code(own, other) if own else [] for own, other in ((left, right), (right, left))]
        blanks = [half._blank(own) for own in (left, right)]
        return [[*(a or blanks[0]), ("│", "quiet"), *(b or blanks[1])] for a, b in zip_longest(*sides)]

    def _blank(self, line: DiffLine | None) -> Row:
        ground = "absent" if line is None else _ground(line)
        return [(" " * self.gutter, "plain"), (" " * self.room, on("plain", ground))]

    def _code(self, line: DiffLine, twin: DiffLine | None) -> list[Row]:
        ground = _ground(line)
        toned = [(line.text, on("dropped", ""))] if line.is_dropped and line.kind == "+" else line.syntax
        marked = []
        if twin and ground:
            is_new = line.kind == "+"
            marked = changed_words(*((twin.text, line.text) if is_new else (line.text, twin.text)))[is_new]
        looks = self._looks(line.text, toned or [(line.text, "plain")], ground, marked)
        sign: Span = (f" {line.kind} ", "quiet" if line.is_dropped else TONES.get(line.kind, "plain"))
        number: Span = (f"{line.number:>{self.digits}}", sign[1] if ground else "quiet")
        rows, at = list[Row](), 0
        for piece in chop_cells(line.text, self.room) or [line.text]:
            gutter = (
                [(" " * (self.digits + 1), "plain"), (" ↪ ", "quiet")] if rows else [line.mark, number, sign]
            )
            rest = (" " * (self.room - cell_len(piece)), on("plain", ground))
            rows.append(cast(Row, [*gutter, *_spans(piece, looks[at:]), rest]))
            at += len(piece)
        return rows

    def _heading(self, line: DiffLine) -> Row:
        """The first span of its toned text is the file's name, which loses its start if it must."""
        (name, tone), *about = line.syntax or [(line.text, TONES["file"])]
        room = max(self.width - width_of(about) - 4, 12)
        name = name if len(name) <= room else f"…{name[-room + 1 :]}"
        left = [line.mark, (" ", TONES["file"]), *_spans(name, self._looks(name, [(name, tone)], ""))]
        return cut(
            [*left, (" " * max(self.width - width_of([*left, *about]) - 1, 1), tone), *about], self.width
        )

    def _prose(self, line: DiffLine) -> list[str]:
        room = min(self.room, _WIDEST_PROSE)
        parts = [part for each in line.text.split("\n") for part in textwrap.wrap(each, room) or [""]]
        return [piece for part in parts for piece in chop_cells(part, room) or [""]]

    def _looks(self, words: str, toned: Row, ground: str, marked: Sequence[Stretch] = ()) -> list[Tone]:
        """For each character."""
        grounds = [ground] * len(words)
        for start, end in marked:
            grounds[start:end] = [f"{ground}-word"] * (end - start)
        for match in self.sought.finditer(words) if self.sought else ():
            grounds[match.start() : match.end()] = ["match"] * len(match[0])
        tones = (tone for part, tone in toned for _ in part)
        return [on(tone, own) for tone, own in zip(tones, grounds, strict=False)]


def _ground(line: DiffLine) -> str:
    return "" if line.is_dropped else _GROUNDS.get(line.kind, "")


def _spans(piece: str, looks: list[Tone]) -> list[Span]:
    runs = [(look, len(list(same))) for look, same in groupby(looks[: len(piece)])]
    ends = accumulate(length for _, length in runs)
    return [(piece[end - length : end], look) for (look, length), end in zip(runs, ends, strict=True)]
