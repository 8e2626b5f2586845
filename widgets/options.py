"""A short list with a cursor: Textual's OptionList, with the cockpit's keys, tones and cursor mark."""

from collections.abc import Mapping

from rich.segment import Segment
from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.strip import Strip
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from widgets.panel import Panel
from widgets.spans import Row, cut

_WIDEST = 300
_STYLES = {
    "phase": "bold $text-primary",
    "quiet": "$foreground 65%",
    "good": "$text-success",
    "warn": "$text-warning",
    "bad": "$text-error",
    "strong": "bold",
}


class Options(OptionList, inherit_bindings=False):
    """Enter is left to the form around it. A double click selects."""

    BINDINGS = [each for each in Binding.make_bindings(Panel.BINDINGS) if each.action != "copy"]
    COMPONENT_CLASSES = {"options--mark"}
    DEFAULT_CSS = """
    Options {
        padding: 0; border: none; background: $background; text-wrap: nowrap; text-overflow: ellipsis;
        scrollbar-size-vertical: 1; scrollbar-background: $background; scrollbar-color: $foreground 30%;
        & > .option-list--option { padding: 0 0 0 1; }
        & > .option-list--option-highlighted { background: $foreground 10%; text-style: none; }
        & > .options--mark { color: $text-primary; }
        &:focus {
            border: none; background-tint: $foreground 0%;
            & > .option-list--option-highlighted {
                color: $foreground; background: $primary 22%; text-style: none;
            }
        }
        &.framed { border: round $foreground 30%; min-height: 3; }
        &.framed:focus { border: heavy $primary; }
    }
    """

    def __init__(self, classes: str = "") -> None:
        super().__init__(classes=classes, markup=False)
        self.rows: Mapping[str, Row] = {}

    @property
    def selected(self) -> str | None:
        return option.id if (option := self.highlighted_option) else None

    def show(self, rows: Mapping[str, Row], empty: str = "") -> None:
        """The cursor stays with its key, or else goes to the top."""
        held, old, self.rows = self.selected, self.rows, rows
        if rows and list(rows) == list(old):
            for key in (key for key in rows if rows[key] != old[key]):
                self.replace_option_prompt(key, _content(rows[key]))
        else:
            options = [Option(_content(row), key) for key, row in rows.items()]
            self.set_options(options or [Option(_content([(empty, "quiet")]), disabled=True)])
            self.select(held)

    def select(self, key: str | None) -> None:
        """The first, if none has this key."""
        if self.rows:
            self.highlighted = list(self.rows).index(key) if key is not None and key in self.rows else 0

    def action_move(self, rows: int) -> None:
        if self.highlighted is not None:
            self.highlighted += rows

    def action_page(self, direction: int) -> None:
        self.action_move(direction * self.size.height)

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * len(self.rows))

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if self.rows and "option" in event.style.meta:
            self.highlighted = event.style.meta["option"]
            if event.chain > 1:
                self.action_select()

    def render_line(self, y: int) -> Strip:
        line = super().render_line(y)
        if self.scroll_offset.y + y != self.highlighted:
            return line
        # Textual's cursor is a colour alone, which NO_COLOR takes away.
        mark = self.get_visual_style("option-list--option-highlighted", "options--mark").rich_style
        return Strip([Segment("▌", mark), *line.crop(1)])


def _content(row: Row) -> Content:
    return Content.assemble(*((words, _STYLES.get(tone, "")) for words, tone in cut(row, _WIDEST)))
