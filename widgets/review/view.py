"""The diff of a review: it folds what was seen, shows more context, searches, and says what is chosen."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from textual.binding import Binding
from textual.message import Message

from runtime.actions.review.values import Diff, File, Note, Place, quote
from runtime.base import text
from widgets.diff import DiffView
from widgets.patch import DiffLine
from widgets.review import sheet

MORE = 10  # lines of context at each end of a gap


class Shown(NamedTuple):
    review: Diff
    patch: str
    sections: Mapping[str, Sequence[DiffLine]]  # by path. Of a long patch, only the start at first.
    wholes: Mapping[str, Sequence[str]]  # the new files that were asked for


class ReviewView(DiffView):
    BINDINGS = [
        Binding("enter", "choose", "Open", show=False, id="diff.open", tooltip="hidden lines, or a comment"),
        Binding("shift+down", "extend(1)", "Range", id="diff.range_down", tooltip="choose lines downwards"),
        Binding("shift+up", "extend(-1)", "Range upwards", show=False, id="diff.range_up"),
        Binding("plus", "more", "More context", id="diff.more"),
        Binding("minus", "less", "Less context", show=False, id="diff.less"),
    ]

    class Wants(Message):
        """`revealed` has a file that has yet to be read."""

    def __init__(self) -> None:
        super().__init__("diff")
        self.revealed: dict[str, set[int]] = defaultdict(set)
        self._shown: Shown | None = None
        self._sought: re.Pattern[str] | None = None
        self._matches: list[int] = []
        self._opened: set[str] = set()  # seen, and unfolded all the same
        self._by_file: dict[str, tuple[object, list[DiffLine]]] = {}

    @property
    def file(self) -> File | None:
        path = self.line and self.line.path
        return (
            next((file for file in self._shown.review.files if file.path == path), None)
            if self._shown
            else None
        )

    @property
    def places(self) -> list[Place]:
        """The chosen lines of the cursor's file: those of the new side, then those that were removed."""
        path = self.line.path if self.line else ""
        lines = [line for entry in self.chosen for line in self.lines_of(entry) if line.path == path]
        found = []
        for is_removed in (False, True):
            if side := [line for line in lines if line.number and (line.kind == "-") == is_removed]:
                last = side[-1].number if len(side) > 1 else 0
                found.append(Place(path, side[0].number, last, is_removed, quote(side[0].text)))
        return found

    @property
    def changes(self) -> list[DiffLine]:
        path = self.line.path if self.line else ""
        lines = (line for entry in self.chosen for line in self.lines_of(entry))
        return [line for line in lines if line.kind in ("+", "-") and line.path == path]

    def show(self, shown: Shown | None, subject: object, empty: str) -> None:
        self._shown, lines = shown, sheet.overview(shown.review) if shown else []
        notes: dict[str, list[Note]] = defaultdict(list)
        for note in shown.review.notes if shown else ():
            notes[note.place.path].append(note)
        for file in shown.review.files if shown else ():
            assert shown
            path, revealed = file.path, frozenset(self.revealed.get(file.path, ()))
            is_folded = file.is_seen and not (self._sought or path in self._opened)
            given = (
                file,
                shown.sections.get(path, ()),
                notes[path],
                shown.wholes.get(path),
                revealed,
                is_folded,
            )
            if path not in self._by_file or self._by_file[path][0] != given:
                self._by_file[path] = given, sheet.file_lines(*given)
            lines += self._by_file[path][1]
        if lines and shown and not shown.review.files:
            lines.append(DiffLine("note", empty))
        self.present(lines, subject, shown.patch if shown else "", "", empty)

    def search(self, words: str) -> None:
        """The cursor goes to the first match from where it is."""
        was, self._sought = self._sought, re.compile(re.escape(words), re.IGNORECASE) if words else None
        if was and not words and self.file:
            self._opened.add(self.file.path)
        if bool(was) != bool(words):
            self._recompose()
        self.mark_matches(self._sought)
        self._match()
        if self._matches and self.cursor not in self._matches:
            self.step(1)
        self.annotate()

    def step(self, direction: int) -> bool:
        """To the next match, or without a search to the next note. It wraps around."""
        stops = self._matches if self._sought else self.entries(lambda line: line.kind in ("remark", "!"))
        return self._step_to(stops, direction)

    def step_to_unproven(self) -> bool:
        """To the first line of the next such place."""
        firsts = {
            (note.place.path, note.place.line)
            for note in (self._shown.review.notes if self._shown else ())
            if note.kind == "unproven"
        }
        return self._step_to(
            self.entries(lambda line: line.kind in ("+", " ") and (line.path, line.number) in firsts), 1
        )

    def _step_to(self, stops: list[int], direction: int) -> bool:
        if stops and not self.jump(stops, direction):
            self.select(stops[0 if direction > 0 else -1], self.size.height // 3)
        return bool(stops)

    def go_to(self, path: str) -> None:
        if found := self.entries(lambda line: line.kind == "file" and line.path == path):
            self.select(found[0], above=0)

    def fold_when_seen(self, paths: Sequence[str]) -> None:
        self._opened -= set(paths)

    def end_range(self) -> None:
        self.anchor_at = None
        self.select(self.cursor)

    def annotate(self) -> None:
        file, files = self.file, self._shown.review.files if self._shown else []
        self.caption(f"{files.index(file) + 1}/{len(files)}  {file.path}" if file else "Overview")
        if self.anchor_at is not None:
            self.footnote(f"{text.count(len(self.chosen), 'line')} chosen")
        elif self._sought:
            at = f"{self._matches.index(self.cursor) + 1} of " if self.cursor in self._matches else ""
            self.footnote(f"{at}{len(self._matches)} found" if self._matches else "not found")
        else:
            self.footnote("")

    def action_extend(self, direction: int) -> None:
        if self.line:
            self.anchor_at = self.cursor if self.anchor_at is None else self.anchor_at
            self.select(self.cursor + direction)

    async def action_choose(self) -> None:
        line, file = self.line, self.file
        if line and line.kind == "gap":
            self._reveal(line.path, self._ends(line.hidden))
        elif line and file and line.kind == "file" and file.is_seen:
            self._opened ^= {file.path}
            self._recompose()
        else:
            await self.run_action(
                "screen.message" if line and line.note is sheet.MESSAGE else "screen.comment"
            )

    def action_more(self) -> None:
        """Above and below the lines that the cursor is in."""
        if not (line := self.line):
            return
        gaps = self.entries(lambda each: each.kind == "gap" and each.path == line.path)
        above = [self.lines_of(at)[0].hidden[-MORE:] for at in gaps if at <= self.cursor][-1:]
        below = [self.lines_of(at)[0].hidden[:MORE] for at in gaps if at >= self.cursor][:1]
        self._reveal(line.path, {number for lines in (*above, *below) for number in lines})

    def action_less(self) -> None:
        if self.line and self.revealed.pop(self.line.path, None):
            self._recompose()

    def _ends(self, hidden: range) -> set[int]:
        """Those of a gap that have lines beside them."""
        if hidden.start == 1 and hidden.stop < sheet.END:
            return set(hidden[-2 * MORE :])
        has_below = bool(self.lines_of(self.cursor + 1)[0].number)
        return {*hidden[:MORE], *hidden[-MORE:]} if has_below else set(hidden[: 2 * MORE])

    def _reveal(self, path: str, numbers: set[int]) -> None:
        if numbers:
            self.revealed[path] |= numbers
            self._recompose()
            self.post_message(self.Wants())

    def _recompose(self) -> None:
        self.show(self._shown, self._subject, self._empty)

    def _lay_out(self, lines: Sequence[DiffLine], keeps_place: bool, is_split: bool | None = None) -> None:
        super()._lay_out(lines, keeps_place, is_split)
        self._match()
        self.annotate()

    def _match(self) -> None:
        sought = self._sought
        self._matches = (
            self.entries(lambda line: line.kind != "gap" and sought.search(line.text)) if sought else []
        )
