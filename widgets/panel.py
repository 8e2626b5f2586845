"""The base of every view: a framed, scrolling panel that draws only the rows in sight."""

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from runtime.base import text
from widgets.spans import Row, cut
from widgets.textual_private import rows_kept, set_virtual_size

CACHED_ROWS = 500
ZOOM_KEYS = (  # for the app, and for a screen of several panels that hides the app's keys
    Binding("Z", "app.zoom", "Zoom", show=False, id="app.zoom", tooltip="give the panel the whole screen"),
    Binding("Z", "app.unzoom", "Zoom out", id="app.zoom"),
)


class Panel(ScrollView, can_focus=True, inherit_bindings=False):
    BINDINGS = [
        Binding("down,j", "move(1)", "Down", show=False, id="panel.down"),
        Binding("up,k", "move(-1)", "Up", show=False, id="panel.up"),
        Binding("pagedown,ctrl+d", "page(1)", "Page down", show=False, id="panel.page_down"),
        Binding("pageup,ctrl+u", "page(-1)", "Page up", show=False, id="panel.page_up"),
        Binding("home,g", "edge(-1)", "To the top", show=False, id="panel.top"),
        Binding("end,G", "edge(1)", "To the end, and follow", show=False, id="panel.end"),
        Binding("y", "copy", "Copy the item or the text", show=False, id="panel.copy"),
    ]
    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"phase", "plain", "quiet", "good", "warn", "bad", "strong", "cursor"}
    DEFAULT_CSS = """
    Panel {
        background: $background;
        border: round $foreground 30%;
        border-title-color: $foreground;
        border-title-style: bold;
        border-subtitle-color: $foreground 70%;
        overflow: hidden auto;
        scrollbar-size-vertical: 1;
        scrollbar-gutter: stable;
        scrollbar-background: $background;
        scrollbar-color: $foreground 30%;
        &:focus { border: heavy $primary; }
        & > .phase { color: $text-primary; text-style: bold; }
        & > .quiet { color: $foreground 65%; }
        & > .good { color: $text-success; }
        & > .warn { color: $text-warning; }
        & > .bad { color: $text-error; }
        & > .strong { text-style: bold; }
        & > .cursor { background: $primary 22%; }
    }
    """

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self._title = self._footnote = ""
        self._painted: dict[int, tuple[object, Strip]] = {}
        self._tones: dict[tuple[str, str], Style] = {}
        self.columns = 0  # kept here because every row needs it, and `size` is slow to work out
        self.caption(title)

    def row(self, index: int) -> Row:
        raise NotImplementedError

    def is_lit(self, index: int) -> bool:
        return False

    def ground(self, index: int) -> str:
        """The component class that gives the row its background, unless it is lit."""
        return "plain"

    def copied(self) -> str:
        raise NotImplementedError

    def action_move(self, rows: int) -> None:
        self.scroll_to(y=self.scroll_y + rows, animate=False)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(self.size.height - 1, 1))

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * self.virtual_size.height)

    def action_copy(self) -> None:
        if copied := text.printable(self.copied()):
            self.app.copy_to_clipboard(copied)
            self.notify(f"Copied {text.headline(copied, 40)}", markup=False, timeout=2)

    def caption(self, title: str) -> None:
        if title != self._title:
            self._title, self.border_title = title, Text(text.headline(title))

    def footnote(self, note: str) -> None:
        if note != self._footnote:
            self._footnote, self.border_subtitle = note, Text(text.headline(note)) if note else None

    def set_length(self, rows: int) -> None:
        size = Size(0, rows)
        if size != self.virtual_size:
            set_virtual_size(self, size)
        self.repaint()

    def fit(self, rows: int, most: int) -> None:
        """Be as high as the rows and the frame need, up to `most`."""
        height = min(max(rows, 1) + 2, max(most, 3))
        if self.styles.height is None or self.styles.height.value != height:
            self.styles.height = height

    def repaint(self) -> None:
        """Send only the rows that differ. While a run is live, most stay as they are."""
        top, (width, height) = self.scroll_offset.y, self.size
        stale = [
            Region(0, y, width, 1)
            for y in range(height)
            if (known := self._painted.get(top + y)) is None or known[0] != self._look(top + y)
        ]
        if stale:
            self.refresh(*stale)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        with rows_kept(self, round(new_value) - round(old_value)):
            super().watch_scroll_y(old_value, new_value)

    def on_resize(self) -> None:
        self.columns = max(self.size.width - 1, 0)  # less the scrollbar's gutter
        self.resized()
        self.refresh()

    def resized(self) -> None:
        raise NotImplementedError

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painted, self._tones = {}, {}

    def watch_has_focus(self, has_focus: bool) -> None:
        kept = self._painted, self._tones  # the focus restyles the frame alone
        super().watch_has_focus(has_focus)
        self._painted, self._tones = kept

    def render_lines(self, crop: Region) -> list[Strip]:
        if not self.columns and self.size.width > 1:  # Textual paints once before it tells the size
            return [Strip.blank(crop.width, self.rich_style)] * crop.height
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        look, known = self._look(index), self._painted.get(index)
        if known is None or known[0] != look:
            if len(self._painted) > CACHED_ROWS:
                self._painted.clear()
            known = self._painted[index] = look, self._paint(look[0], look[1])
        return known[1]

    def _look(self, index: int) -> tuple[Row, str, int]:
        row = self.row(index) if index < self.virtual_size.height else ()
        return row, "cursor" if self.is_lit(index) else self.ground(index), self.columns

    def _paint(self, row: Row, ground: str) -> Strip:
        segments = [Segment(words, self._tone(tone, ground)) for words, tone in cut(row, self.columns)]
        filler = self._tone("plain", ground).background_style
        return Strip(segments).adjust_cell_length(self.size.width, filler)

    def _tone(self, tone: str, ground: str) -> Style:
        if (tone, ground) not in self._tones:
            style = self.get_component_rich_style
            self._tones[tone, ground] = style(tone) + Style(bgcolor=style(ground).bgcolor)
        return self._tones[tone, ground]
