"""The base of every view: a framed, scrolling panel that draws only the rows in sight."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Self

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from runtime.base import text
from widgets.spans import Row, Span, cut, width_of
from widgets.textual_private import restyle_alone, set_virtual_size

CACHED_ROWS = 500
_PAINTED_ROWS = 160  # two screens of a tall panel
ZOOM_KEYS = (  # for the app, and for a screen of several panels that hides the app's keys
    Binding("Z", "app.zoom", "Zoom", show=False, id="app.zoom", tooltip="give the panel the whole screen"),
    Binding("Z", "app.unzoom", "Zoom out", id="app.zoom"),
)


Look = tuple[tuple[Span, ...], str]  # a row, and its ground


class _Frame(NamedTuple):
    """One state of the frame, such as with the focus, and the rows that were painted within it."""

    rows: range  # the lines between its top and its bottom
    paint: Callable[[Look], Strip]
    edges: dict[int, tuple[object, Strip]]  # the other lines, each with its label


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
        self._painted: dict[int, Look] = {}  # by line, as last painted
        self._frames: dict[object, _Frame] = {}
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
        """Send only the stretch of rows that differ. While a run is live, most stay as they are."""
        top, (width, height) = self.scroll_offset.y, self.size
        length, painted = self.virtual_size.height, self._painted

        def is_stale(y: int) -> bool:
            return y not in painted or painted[y] != self._look(top + y, length)

        # From both ends: when the rows have moved, the first and the last tell it all.
        if (first := next(filter(is_stale, range(height)), None)) is not None:
            end = next(filter(is_stale, range(height - 1, first, -1)), first) + 1
            self._painted = {y: look for y, look in painted.items() if not first <= y < end}
            super().refresh(Region(0, first, width, end - first))

    def refresh(self, *regions: Region, **options: bool) -> Self:
        self._painted = {}
        return super().refresh(*regions, **options)

    def on_resize(self) -> None:
        self.columns = max(self.size.width - 1, 0)  # less the scrollbar's gutter
        self.resized()
        self.refresh()

    def resized(self) -> None:
        raise NotImplementedError

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._frames, self._tones = {}, {}

    def watch_has_focus(self, has_focus: bool) -> None:
        kept = self._frames, self._tones  # the focus restyles the frame alone
        restyle_alone(self)
        self._frames, self._tones = kept

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual would frame each row anew whenever it moves, or the focus or a label changes."""
        size = self.outer_size
        if not self.columns:  # Textual paints once before it tells the size
            return [Strip.blank(crop.width, self.rich_style)] * crop.height
        key = size, self.columns, self.styles.border
        if key not in self._frames:
            self._frames = {**dict([*self._frames.items()][-1:]), key: self._frame()}
        frame, top, length = self._frames[key], self.scroll_offset.y, self.virtual_size.height
        strips = []
        for y in crop.line_range:
            if y in frame.rows:
                line = y - frame.rows.start
                if line not in self._painted:
                    self._painted[line] = self._look(top + line, length)
                strips.append(frame.paint(self._painted[line]))
            else:
                strips.append(self._edge(frame, y))
        return strips if crop.width == size.width else [each.crop(crop.x, crop.right) for each in strips]

    def render_line(self, y: int) -> Strip:
        return Strip.blank(0)  # Textual draws only the frame

    def _edge(self, frame: _Frame, y: int) -> Strip:
        label = (self.border_subtitle if y else self.border_title), self.hover_style
        if y not in frame.edges or frame.edges[y][0] != label:
            frame.edges[y] = label, super().render_lines(Region(0, y, self.outer_size.width, 1))[0]
        return frame.edges[y][1]

    def _frame(self) -> _Frame:
        (width, height), gutter = self.outer_size, self.styles.gutter
        (empty,) = super().render_lines(Region(0, gutter.top, width, 1))
        left, right = empty.crop(0, gutter.left), empty.crop(width - gutter.right, width)
        filters, background = self.get_line_filters(), self.background_colors[1]

        @lru_cache(_PAINTED_ROWS)
        def paint(look: Look) -> Strip:
            row, ground = cut(look[0], min(self.columns, width - gutter.width)), look[1]
            segments = [Segment(words, self._tone(tone, ground)) for words, tone in row]
            filler = self._tone("plain", ground).background_style
            segments.append(Segment(" " * (width - gutter.width - width_of(row)), filler))
            for each in filters:
                segments = each.apply(segments, background)
            return Strip([*left, *(segment for segment in segments if segment.text), *right], width)

        return _Frame(range(gutter.top, height - gutter.bottom), paint, {})

    def _look(self, index: int, length: int) -> Look:
        row = tuple(self.row(index)) if index < length else ()
        return row, "cursor" if self.is_lit(index) else self.ground(index)

    def _tone(self, tone: str, ground: str) -> Style:
        if (tone, ground) not in self._tones:
            style = self.get_component_rich_style
            self._tones[tone, ground] = style(tone) + Style(bgcolor=style(ground).bgcolor)
        return self._tones[tone, ground]
