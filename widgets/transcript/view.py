"""A conversation with a cursor. At its end it follows what is added, and its last entry may grow."""

from bisect import bisect_left, bisect_right

from textual import events
from textual.binding import Binding
from textual.message import Message

from runtime.engines.session_files.model import Page
from widgets.hints import key_for
from widgets.panel import Panel
from widgets.spans import Row
from widgets.transcript.entries import highlighted
from widgets.transcript.layout import Layout, Place

_START = Place(0, 0)
_STRIDE = 20  # entries that the cursor moves before others are asked for


class TranscriptView(Panel):
    BINDINGS = [
        Binding("enter,space", "fold", "Open or fold", id="transcript.fold"),
        Binding("z", "fold_all", "Open or fold everything", show=False, id="transcript.fold_all"),
        Binding("J", "entry(1)", "Next entry", show=False, id="transcript.next_entry"),
        Binding("K", "entry(-1)", "Previous entry", show=False, id="transcript.last_entry"),
        Binding("n", "match(1)", "Next match", id="transcript.next_match"),
        Binding("N", "match(-1)", "Previous match", show=False, id="transcript.last_match"),
    ]
    COMPONENT_CLASSES = {"match"}
    DEFAULT_CSS = "TranscriptView > .match { color: $text-warning; text-style: bold reverse; }"

    class Moved(Message):
        """`around` or `reach` has changed, so a long transcript needs another page."""

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(title, id)
        self.following = False
        self._entries = Layout()
        self._top = self._cursor = _START
        self._in_sight: list[Place] = []
        self._empty = ""
        self._is_seeking = False  # a new search has had no hit yet
        self._landing = 0  # the direction in which the cursor came to a hit that is still being read
        self._asked: object = None

    @property
    def around(self) -> int | None:
        """The position whose neighbours it needs. None stands for the end."""
        return None if self.following else self._cursor.position // _STRIDE * _STRIDE

    @property
    def reach(self) -> int:
        return 2 * (self.size.height + _STRIDE)

    def show(self, page: Page, tail: bool = False, empty: str = "") -> None:
        """A new subject starts at the top, or follows its end if it is a `tail`."""
        before, self._empty = self._entries.page, empty
        self._entries.take(page)
        if page.subject != before.subject:
            self._top = self._cursor = _START
            self.following, self._landing = tail, 0
        if (page.subject, page.search) != (before.subject, before.search):
            self._is_seeking = bool(page.search)
            self.refresh_bindings()
        if self._is_seeking:
            self._seek()
        self._arrange()

    def row(self, index: int) -> Row:
        if index >= len(self._in_sight):
            return [(f" {self._empty}", "quiet")]
        row, search = self._entries.row(self._in_sight[index]), self._entries.page.search
        return [("▌" if self.is_lit(index) else " ", "phase"), *(highlighted(row, search) if search else row)]

    def is_lit(self, index: int) -> bool:
        return self._in_sight[index : index + 1] == [self._cursor] and self.has_focus

    def copied(self) -> str:
        entry = self._entries.page.entries.get(self._cursor.position)
        return "\n".join(filter(None, [entry.text or entry.target, entry.result])) if entry else ""

    def resized(self) -> None:
        self._entries.width = self.columns - 1
        self._arrange()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "match" or bool(self._entries.page.search)

    def action_move(self, rows: int) -> None:
        place = self._entries.step(self._cursor, rows)
        self._go(
            place if self._entries.row(place) else self._entries.step(place, 1 if rows > 0 else -1), rows
        )

    def action_page(self, direction: int) -> None:
        self._scroll(direction * max(self.size.height - 1, 1))

    def action_edge(self, direction: int) -> None:
        self._go(self._entries.end if direction > 0 else _START, direction)

    def action_entry(self, direction: int) -> None:
        self._go(self._entries.head(self._cursor.position + direction))

    def action_fold(self) -> None:
        self._entries.flip(self._cursor.position)
        self._go(self._entries.head(self._cursor.position))

    def action_fold_all(self) -> None:
        self._entries.flip_all()
        self._go(self._entries.head(self._cursor.position), int(self.following))

    def action_match(self, direction: int) -> None:
        hits, here = self._entries.page.hits, self._cursor
        rows = self._entries.matches(here.position)[::direction]
        further = [place for place in rows if (place.row - here.row) * direction > 0]
        if further:
            self._go(further[0])
        elif hits:
            index = (
                bisect_right(hits, here.position) if direction > 0 else bisect_left(hits, here.position) - 1
            )
            self._cursor, self._landing, self.following = Place(hits[index % len(hits)], 0), direction, False
            self._arrange()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y < len(self._in_sight):
            place = self._in_sight[offset.y]
            self._go(place)
            if any(words.startswith(("▸", "▾")) for words, _ in self._entries.row(place)[:1]):
                self.action_fold()

    def on_mouse_scroll_down(self) -> None:
        self._scroll(3)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-3)

    def _scroll(self, rows: int) -> None:
        self._top = self._entries.step(self._top, rows)
        self.action_move(rows)

    def _go(self, place: Place, direction: int = 0) -> None:
        self._cursor, self._landing, self._is_seeking = place, 0, False
        self.following = direction > 0 and (self.following or place == self._entries.end)
        self._arrange()

    def _seek(self) -> None:
        """To the first hit from the cursor on, or else to the last one before it."""
        page = self._entries.page
        index = bisect_left(page.hits, self._cursor.position)
        if index < len(page.hits) or (page.hits and page.is_complete):
            self._cursor = Place(page.hits[min(index, len(page.hits) - 1)], 0)
            self._landing, self._is_seeking, self.following = 1, False, False

    def _land(self) -> None:
        entries, position = self._entries, self._cursor.position
        entries.peek(position)
        self._cursor = (entries.matches(position) or [entries.head(position)])[:: self._landing][0]
        if self._cursor not in self._in_sight:
            self._top = entries.step(self._cursor, -self.size.height // 3)
        self._landing = 0

    def _arrange(self) -> None:
        entries, below = self._entries, self.size.height - 1
        self._in_sight = self._lay_out(below) if entries.page.length and self.columns and below >= 0 else []
        self.set_length(max(len(self._in_sight), 1))
        self._annotate()
        if self._asked != (self.around, self.reach):
            self._asked = self.around, self.reach
            self.post_message(self.Moved())

    def _lay_out(self, below: int) -> list[Place]:
        entries = self._entries
        if self._landing and self._cursor.position in entries.page.entries:
            self._land()
        self._cursor = entries.end if self.following else entries.clamp(self._cursor)
        bottom = self._cursor
        if not self.following:
            bottom = max(entries.step(min(entries.clamp(self._top), bottom), below), bottom)
        places = entries.up_to(bottom, below + 1)
        self._top = places[0]
        return places

    def _annotate(self) -> None:
        page, position = self._entries.page, self._cursor.position
        notes = []
        if page.search:
            more = "" if page.is_complete else "+"
            found = f"match {bisect_right(page.hits, position)} of {len(page.hits)}{more}"
            notes.append(found if page.hits else "no match" if page.is_complete else "searching…")
        if page.length:
            notes += [
                f"{position + 1}/{page.length}",
                "following" if self.following else f"{key_for('panel.end', 'G')} follows",
            ]
        self.footnote(" · ".join(notes))
