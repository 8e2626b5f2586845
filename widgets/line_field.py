"""The base of every text box of one line."""

from textual import events
from textual.binding import Binding
from textual.widgets import Input

from runtime.base import text


class LineField(Input):
    # As in a box of several lines. Textual's Input would delete the word on the right.
    BINDINGS = [
        Binding("ctrl+backspace,alt+backspace", "delete_left_word", show=False),
        Binding("alt+delete", "delete_right_word", show=False),
    ]

    def on_paste(self, event: events.Paste) -> None:
        # Textual's own handler, which comes next, would keep the first line alone.
        event.text = text.printable(" ".join(filter(None, event.text.splitlines())))
