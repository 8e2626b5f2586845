"""A patch with a cursor, unified or side by side. Long lines wrap, and only the rows in sight are drawn."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.message import Message

from widgets.panel import CACHED_ROWS, Panel
from widgets.patch import CODE, LONGEST_LINE, DiffLine, with_syntax
from widgets.review.drawing import TONES, Pen
from widgets.review.pairing import arrange
from widgets.spans import Line, Row

LEXED_AROUND = 120  # lines on each side of those in sight
MOST_COLOURED = 10_000  # lines whose syntax is kept
MARGIN = 2  # rows kept in sight around the cursor


def as_lines(lines: list[DiffLine]) -> list[Line]:
    """For a pager."""
    return [Line(line.text, TONES.get(line.kind, "plain"), _gutter(line), wraps=False) for line in lines]


def _gutter(line: DiffLine) -> Row:
    if line.kind == "file":
        return [("━━━━━━━ ", "phase")]
    sign = " " if line.kind == "note" else line.kind
    return [(f"{line.number or '':>5} ", "quiet"), (f"{sign} ", TONES.get(line.kind, "plain"))]


class DiffView(Panel):
    """The cursor is on an entry: one line, or side by side an added line and its twin."""

    BINDINGS = [
        Binding("enter", "choose", "Review", show=False, id="diff.open"),
        Binding("right_curly_bracket", "file(1)", "Next file", id="diff.next_file"),
        Binding("left_curly_bracket", "file(-1)", "Previous file", show=False, id="diff.last_file"),
        Binding("right_parenthesis", "hunk(1)", "Next hunk", show=False, id="diff.next_hunk"),
        Binding("left_parenthesis", "hunk(-1)", "Previous hunk", show=False, id="diff.last_hunk"),
        Binding("vertical_line", "split", "Side by side", id="diff.split", tooltip="or unified"),
    ]
    COMPONENT_CLASSES = {
        *("added", "added-word", "removed", "removed-word", "absent"),
        *("heading", "remark", "match", "dropped"),
    }
    DEFAULT_CSS = """
    DiffView {
        & > .added { background: $success 12%; }
        & > .added-word { background: $success 32%; }
        & > .removed { background: $error 14%; }
        & > .removed-word { background: $error 38%; }
        & > .absent { background: $foreground 3%; }
        & > .heading { background: $foreground 11%; }
        & > .remark { background: $foreground 5%; }
        & > .match { background: $warning 45%; text-style: underline; }
        & > .dropped { color: $foreground 55%; text-style: strike; }
    }
    """

    class Moved(Message):
        """The cursor has."""

    def __init__(self, id: str) -> None:
        super().__init__("", id)
        self.cursor = 0
        self.anchor_at: int | None = None  # the other end of a range
        self.is_split = False
        self._lines: Sequence[DiffLine] = []
        self._order: Sequence[int] = []  # the line of each entry
        self._twins: dict[int, int] = {}
        self._two_sided: set[str] = set()  # the files that are drawn side by side
        self._starts = [0]  # the first row of each entry, and then the number of rows
        self._pen = Pen(0, 0)
        self._drawn: dict[int, list[Row]] = {}
        self._syntax: dict[object, Row] = {}
        self._is_lexing = False
        self._subject: object = None
        self._patch = self._note = self._empty = ""

    @property
    def line(self) -> DiffLine | None:
        return self._lines[self._order[self.cursor]] if self._order else None

    @property
    def chosen(self) -> range:
        other = self.cursor if self.anchor_at is None else self.anchor_at
        return range(min(other, self.cursor), min(max(other, self.cursor) + 1, len(self._order)))

    def lines_of(self, entry: int) -> list[DiffLine]:
        at = self._order[entry]
        has_twin = self.is_split and at in self._twins
        return [self._lines[self._twins[at]], self._lines[at]] if has_twin else [self._lines[at]]

    def entries(self, test: Callable[[DiffLine], object]) -> list[int]:
        found = {at for at, line in enumerate(self._lines) if test(line)}
        if self.is_split:
            found |= {self._twins[at] for at in found if at in self._twins}
        return [entry for entry, at in enumerate(self._order) if at in found]

    def present(self, lines: Sequence[DiffLine], subject: object, patch: str, note: str, empty: str) -> None:
        """A new `subject` starts at the top. Otherwise the cursor stays with its line."""
        self._patch, self._note = patch, note
        if (subject, empty) != (self._subject, self._empty) or lines != self._lines:
            is_same, self._subject, self._empty = subject == self._subject, subject, empty
            self._lay_out(lines, keeps_place=is_same)
        self.annotate()

    def mark_matches(self, sought: re.Pattern[str] | None) -> None:
        self._pen, self._drawn = self._pen._replace(sought=sought), {}
        self.repaint()

    def select(self, entry: int, above: int | None = None) -> None:
        """With so many rows `above` it, or else with the least scrolling."""
        self.cursor = max(0, min(entry, len(self._order) - 1))
        if self._order and (height := self.size.height):
            first, end = self._starts[self.cursor : self.cursor + 2]
            margin = min(MARGIN, height // 4)
            nearest = min(max(self.scroll_offset.y, end + margin - height), first - margin)
            self.scroll_to(y=nearest if above is None else first - above, animate=False, immediate=True)
        self.repaint()
        self.annotate()
        self.post_message(self.Moved())

    def jump(self, entries: Sequence[int], direction: int, above: int | None = None) -> bool:
        """To the nearest of these in that direction, if there is one."""
        found = next((each for each in entries[::direction] if (each - self.cursor) * direction > 0), None)
        if found is not None:
            is_near = 0 <= self._starts[found] - self.scroll_offset.y < self.size.height * 2 // 3
            self.select(found, above if above is not None or is_near else self.size.height // 3)
        return found is not None

    def annotate(self) -> None:
        path = self.line.path if self.line else ""
        self.footnote(" · ".join(filter(None, [path if len(path) < 30 else f"…{path[-29:]}", self._note])))

    def row(self, index: int) -> Row:
        if not self._order:
            return [(f" {self._empty}", "quiet")]
        entry = self._entry_at(index)
        if entry not in self._drawn:
            if len(self._drawn) > CACHED_ROWS:
                self._drawn.clear()
            self._drawn[entry] = self._draw(self._order[entry])
        bar = "▌" if entry in self.chosen else " "
        return [(bar, "phase"), *self._drawn[entry][index - self._starts[entry]]]

    def is_lit(self, index: int) -> bool:
        return self.has_focus and self._entry_at(index) in self.chosen

    def ground(self, index: int) -> str:
        kind = self._lines[self._order[self._entry_at(index)]].kind if index < self._starts[-1] else " "
        return "heading" if kind == "file" else "remark" if kind in ("remark", "!") else "plain"

    def copied(self) -> str:
        if self.anchor_at is None:
            return self._patch
        return "\n".join(line.text for entry in self.chosen if (line := self.lines_of(entry)[-1]).number)

    def action_move(self, rows: int) -> None:
        first, end = self._starts[self.cursor : self.cursor + 2] if self._order else (0, 0)
        top, height = self.scroll_offset.y, self.size.height
        if end - first > height and (top < end - height if rows > 0 else top > first):
            super().action_move(rows)  # through a line that is higher than the view
        else:
            self.select(self.cursor + rows)

    def action_page(self, direction: int) -> None:
        row, top = self._starts[self.cursor], self.scroll_offset.y
        entry = self._entry_at(max(row + direction * max(self.size.height - 1, 1), 0))
        above = min(max(row - top, 0), self.size.height - 1)
        self.select(entry + direction * (entry == self.cursor), above)

    def action_edge(self, direction: int) -> None:
        self.select(direction * len(self._order))

    async def action_choose(self) -> None:
        await self.run_action("screen.on_run('diff')")

    def action_file(self, direction: int) -> None:
        self.jump(self.entries(lambda line: line.kind == "file"), direction, above=0)

    def action_hunk(self, direction: int) -> None:
        lines = [(entry, self._lines[at].kind) for entry, at in enumerate(self._order)]
        code = [(entry, kind in "+-") for entry, kind in lines if kind not in ("remark", "!", "note")]
        pairs = pairwise(code)
        self.jump([entry for (_, was), (entry, is_change) in pairs if is_change and not was], direction)

    def action_split(self) -> None:
        self._lay_out(self._lines, keeps_place=True, is_split=not self.is_split)

    async def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            self.select(self._entry_at(self.scroll_offset.y + offset.y))
            if event.chain > 1:
                await self.action_choose()

    def resized(self) -> None:
        if self._pen.width != self._drawn_width():
            self._lay_out(self._lines, keeps_place=True)
        self.select(self.cursor)

    def _drawn_width(self) -> int:
        return self.columns - 1 if self.columns else LONGEST_LINE

    def _entry_at(self, row: int) -> int:
        return bisect_right(self._starts, row) - 1

    def _lay_out(self, lines: Sequence[DiffLine], keeps_place: bool, is_split: bool | None = None) -> None:
        ends = self.cursor, self.cursor if self.anchor_at is None else self.anchor_at
        held = [self.lines_of(entry)[-1] for entry in ends] if keeps_place and self._order else []
        above = self._starts[self.cursor] - self.scroll_offset.y if held else 0
        self._lines, self.is_split = lines, self.is_split if is_split is None else is_split
        self._order, self._twins = arrange(lines, self.is_split)
        digits = len(str(max((max(line[3:5]) for line in lines if line.number), default=0)))
        self._pen, self._drawn = Pen(self._drawn_width(), max(digits, 3), self._pen.sought), {}
        # A file that is all new, or all gone, has no other side to show.
        signs = {(line.path, line.kind) for line in lines} if self.is_split else set()
        self._two_sided = {
            path for path, kind in signs if kind == " " or (kind == "-" and (path, "+") in signs)
        }
        self._starts = [0, *accumulate(self._heights())]
        self.cursor = min(self._find(held[0]), max(len(self._order) - 1, 0)) if held else 0
        self.anchor_at = self._find(held[1]) if held and self.anchor_at is not None else None
        self.set_length(max(self._starts[-1], 1))
        self.select(self.cursor, above)

    def _heights(self) -> list[int]:
        pens = self._pen, self._pen.half
        rooms, heights = [pen.room for pen in pens], []
        for line in self._lines:
            is_code, words = line.kind in CODE, line.text
            side = is_code and line.path in self._two_sided
            is_simple = is_code and words.isascii()
            heights.append(-(-len(words) // rooms[side]) or 1 if is_simple else pens[side].height(line))
        if not self.is_split:
            return heights
        return [max(heights[at], heights[self._twins.get(at, at)]) for at in self._order]

    def _find(self, held: DiffLine) -> int:
        """The same line if it is still there, or else what stands nearest to where it was."""
        near = [(at, line) for at, line in enumerate(self._lines) if line.path == held.path]
        same = [(at, line) for at, line in near if line.text == held.text and line.kind == held.kind]
        if not near:
            return max(min(self.cursor, len(self._order) - 1), 0)
        at, _ = min(same or near, key=lambda each: abs(each[1].position - held.position))
        if self.is_split and self._lines[at].kind == "-":
            at = self._twins.get(at, at)
        return self._order.index(at)

    def _draw(self, at: int) -> list[Row]:
        line, twin = self._coloured(at), self._coloured(self._twins[at]) if at in self._twins else None
        is_split = line.kind in CODE and line.path in self._two_sided
        return self._pen.both(line, twin) if is_split else self._pen.rows(line, twin)

    def _coloured(self, at: int) -> DiffLine:
        line = self._lines[at]
        if line.kind not in CODE or line.syntax:
            return line
        if line[:4] not in self._syntax and not self._is_lexing:
            self._is_lexing = True
            self.run_worker(self._lex(self._lines[max(at - LEXED_AROUND, 0) : at + 2 * LEXED_AROUND]))
        return line._replace(syntax=self._syntax.get(line[:4], ()))

    async def _lex(self, lines: Sequence[DiffLine]) -> None:
        """Drawing again asks for whatever is still plain."""
        await asyncio.sleep(0.03)  # the plain rows are painted first
        found = await asyncio.to_thread(with_syntax, lines)
        kept = self._syntax if len(self._syntax) < MOST_COLOURED else {}
        self._syntax = {line[:4]: line.syntax for line in found} | kept
        self._is_lexing, self._drawn = False, {}
        self.repaint()

    def _tone(self, tone: str, ground: str) -> Style:
        tone, _, own = tone.partition("/")
        look = super()._tone(tone, own or ground)
        return look + self.get_component_rich_style(own).without_color if own == "match" else look
