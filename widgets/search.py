"""The line that `/` opens. It stays in sight for as long as it holds a search."""

from textual.binding import Binding
from textual.widget import Widget

from widgets.line_field import LineField


class Search(LineField):
    BINDINGS = [
        Binding("enter,ctrl+s", "keep", "Keep the search", id="search.keep"),
        Binding("escape", "drop", "Clear the search", id="search.clear"),
    ]
    DEFAULT_CSS = """
    Search { display: none; padding: 0 2 !important; background: $primary 22%; }
    """

    def __init__(self, placeholder: str, target: Widget) -> None:
        super().__init__(placeholder=placeholder, max_length=200, compact=True)
        self.cursor_blink = False
        self.target = target

    def open(self) -> None:
        self.display = True
        self.screen.set_focus(self)

    def clear(self) -> None:
        super().clear()
        self.display = False

    def action_keep(self) -> None:
        self.screen.set_focus(self.target)
        self.display = bool(self.value)

    def action_drop(self) -> None:
        self.screen.set_focus(self.target)
        self.clear()
