"""Lines to read. At its end a pager can follow what is added; scrolling up ends that."""

from collections.abc import Sequence

from widgets.hints import key_for
from widgets.panel import Panel
from widgets.spans import Line, Row, fold, plain


class Pager(Panel):
    DEFAULT_CSS = "Pager { padding-left: 1; }"

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(title, id)
        self._lines: Sequence[Line] = []
        self._rows: list[Row] = []
        self._folded_at = 0
        self._subject: object = None
        self._is_tail = self._following = False
        self._note = ""

    def show(self, lines: Sequence[Line], subject: object = None, tail: bool = False, note: str = "") -> None:
        """A new `subject` starts at the top, or at the end if it is a `tail`."""
        is_new = subject != self._subject
        self._subject, self._is_tail, self._note = subject, tail, note
        if is_new:
            self._following = tail
        if is_new or lines != self._lines:
            known = len(self._lines) if lines[: len(self._lines)] == self._lines else 0
            self._lines = lines
            self._fold(known)
        if is_new and not tail:
            self.scroll_to(y=0, animate=False)
        self._annotate()

    def row(self, index: int) -> Row:
        return self._rows[index]

    def copied(self) -> str:
        return "\n".join(plain(line.lead) + line.text for line in self._lines)

    def resized(self) -> None:
        self._fold(len(self._lines))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self.size.height:
            self._following = self._is_tail and new_value >= self.max_scroll_y
            self._annotate()

    def _fold(self, known: int) -> None:
        """Wrap the lines past the first `known`. A hidden pager has no width, and waits for one."""
        if not known or self._folded_at != self.columns:
            known, self._rows, self._folded_at = 0, [], self.columns
        if self.columns:
            self._rows += [row for line in self._lines[known:] for row in fold(line, self.columns)]
        following = self._following
        self.set_length(len(self._rows))
        if following:
            self.scroll_to(y=self.max_scroll_y, animate=False)
        self._following = following

    def _annotate(self) -> None:
        below = self.max_scroll_y - self.scroll_offset.y
        paused = (
            f"{below} more below · {key_for('panel.end', 'G')} follows"
            if self._is_tail and not self._following
            else ""
        )
        self.footnote(" · ".join(filter(None, [self._note, paused])))
