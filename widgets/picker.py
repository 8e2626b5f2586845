"""A list with a cursor. It holds only keys, and asks for an item's rows when they come into sight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.binding import Binding
from textual.message import Message

from widgets.panel import CACHED_ROWS, Panel
from widgets.spans import Row


class Item(NamedTuple):
    """Its rows are `draw(*values, width)`, and are kept until those change."""

    draw: Callable[..., Sequence[Row]]
    values: tuple[object, ...]


class Picker(Panel):
    BINDINGS = [Binding("enter", "choose", "Open", id="picker.open")]

    class Moved(Message):
        """The cursor, or the part of the list in sight, has changed."""

    @dataclass
    class Chosen(Message):
        key: str

    @dataclass
    class Left(Message):
        """The cursor was pushed against an end of the list."""

        direction: int

    def __init__(self, title: str, id: str, item_height: int = 1, keeps_cursor: bool = False) -> None:
        super().__init__(title, id)
        self.keys: Sequence[str] = ()
        self.cursor = 0
        # Before `Moved`, so that what follows the cursor is painted in the same frame.
        self.on_step: Callable[[], None] = lambda: None
        self.item_height = item_height
        self._keeps_cursor = keeps_cursor  # in sight while the focus is elsewhere
        self._item: Callable[[str], Item] | None = None
        self._drawn: dict[str, tuple[Item, int, Sequence[Row]]] = {}
        self._empty = ""

    @property
    def selected(self) -> str | None:
        return self.keys[self.cursor] if self.keys else None

    @property
    def in_sight(self) -> range:
        top = self.scroll_offset.y
        return range(top // self.item_height, (top + self.size.height) // self.item_height + 1)

    def show(self, keys: Sequence[str], item: Callable[[str], Item], empty: str = "") -> None:
        """The cursor stays with its item wherever that has moved to."""
        held, old_keys = self.selected, self.keys
        self.keys, self._item, self._empty = keys, item, empty
        self.set_length(max(len(keys) * self.item_height, 1))
        if keys is not old_keys and keys != old_keys:
            index = keys.index(held) if held is not None and held in keys else 0
            if self.scroll_y and held in keys:
                self.scroll_to(y=self.scroll_y + (index - self.cursor) * self.item_height, animate=False)
            self.cursor = index
            if held != self.selected or not self.scroll_y:
                self._reveal()
            self.repaint()
            self.post_message(self.Moved())

    def select(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.keys) - 1))
        self._reveal()
        self.repaint()
        self.post_message(self.Moved())

    def row(self, index: int) -> Row:
        if not self.keys or not self._item:
            return [(f" {self._empty}", "quiet")]
        position, part = divmod(index, self.item_height)
        key = self.keys[position]
        item, drawn = self._item(key), self._drawn.get(key)
        if drawn is None or drawn[:2] != (item, self.columns):
            if len(self._drawn) > CACHED_ROWS:
                self._drawn.clear()
            drawn = self._drawn[key] = item, self.columns, item.draw(*item.values, self.columns - 1)
        rows = drawn[2]
        if part >= len(rows):
            return ()
        marked = position == self.cursor and (self.has_focus or self._keeps_cursor)
        return [("▌" if marked else " ", "phase"), *rows[part]]

    def is_lit(self, index: int) -> bool:
        return index == self.cursor * self.item_height and self.has_focus and bool(self.keys)

    def copied(self) -> str:
        return self.selected or ""

    def action_move(self, rows: int) -> None:
        if 0 <= self.cursor + rows < len(self.keys):
            self.select(self.cursor + rows)
            self.on_step()
        else:
            self.post_message(self.Left(rows))

    def action_page(self, direction: int) -> None:
        self.select(self.cursor + direction * max(self.size.height // self.item_height, 1))

    def action_edge(self, direction: int) -> None:
        self.select(direction * len(self.keys))

    def action_choose(self) -> None:
        if self.selected is not None:
            self.post_message(self.Chosen(self.selected))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (item := (self.scroll_offset.y + offset.y) // self.item_height) < len(
            self.keys
        ):
            self.select(item)
            if event.chain > 1:
                self.action_choose()

    def resized(self) -> None:
        self.select(self.cursor)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.post_message(self.Moved())

    def _reveal(self) -> None:
        top = self.cursor * self.item_height
        lowest = top + self.item_height - self.size.height
        if self.size.height and not lowest <= self.scroll_y <= top:
            self.scroll_to(y=min(top, max(self.scroll_y, lowest)), animate=False, immediate=True)
