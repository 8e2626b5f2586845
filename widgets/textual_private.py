"""Every use of a name that Textual does not promise to keep. They are why its version is pinned."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import textual.screen
from rich.text import Text
from textual.app import App
from textual.geometry import Size
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget
from textual.worker import WorkerFailed

from runtime.base import text


class PlainCrashApp(App[None]):
    def _fatal_error(self) -> None:
        # Textual's own crash screen prints local variables, and those may hold secrets.
        error = self._exception.error if isinstance(self._exception, WorkerFailed) else self._exception
        self.panic(Text(text.printable("".join(traceback.format_exception(error)))))


class WatchedScreen(Screen[None]):
    is_watched = True  # if not, only a frame that is asked for is painted

    def _compositor_refresh(self) -> None:
        if self.is_watched:
            super()._compositor_refresh()
        else:
            self._dirty_widgets.clear()


def set_frame_period(seconds: float) -> None:
    textual.screen.UPDATE_PERIOD = seconds  # type: ignore[misc]


def frame_strips(app: App[Any]) -> list[Strip]:
    return app.screen._compositor.render_strips()


def has_messages(node: MessagePump) -> bool:
    # Textual holds the next message apart from the queue while it handles one.
    return bool(node.message_queue_size or node._pending_message)


def set_virtual_size(widget: Widget, size: Size) -> None:
    """Setting it plainly lays out the whole screen."""
    widget.set_reactive(Widget.virtual_size, size)
    widget._scroll_update(size)


@contextmanager
def rows_kept(widget: Widget, shift: int) -> Iterator[None]:
    """Rows that a scroll only moves keep their frames and colours. Textual would make each again."""
    cache, rows = widget._styles_cache, range(widget.gutter.top, widget.gutter.top + widget.size.height)
    moved = {
        y - shift: strip
        for y, strip in cache._cache.items()
        if y in rows and y - shift in rows and not cache.is_dirty(y)
    }
    yield
    cache._cache.update(moved)
    cache._dirty_lines.difference_update(moved)
