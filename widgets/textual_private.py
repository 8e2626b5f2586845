"""Every use of a name that Textual does not promise to keep. They are why its version is pinned."""

import codecs
import os
import select
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import textual.screen
from rich.text import Text
from textual import constants
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.binding import BindingsMap, Keymap, KeymapApplyResult
from textual.drivers.linux_driver import LinuxDriver
from textual.geometry import Size
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget
from textual.worker import WorkerFailed

from runtime.base import text
from widgets.kitty import REPORT_BASE_LAYOUT, KittyKeys


class PlainCrashApp(App[None]):
    def _fatal_error(self) -> None:
        # Textual's own crash screen prints local variables, and those may hold secrets.
        error = self._exception.error if isinstance(self._exception, WorkerFailed) else self._exception
        self.panic(Text(text.printable("".join(traceback.format_exception(error)))))


class _Output:
    """If a write failed, Textual's writing thread would die, and the app would wait for it for ever."""

    def __init__(self, file: IO[str]) -> None:
        self.target, self.fileno = file, file.fileno

    def write(self, data: str) -> None:
        with suppress(OSError):
            self.target.write(data)

    def flush(self) -> None:
        with suppress(OSError):
            self.target.flush()


class TerminalDriver(LinuxDriver):
    """It reads keys in any script, and ends the app when the terminal is gone, with or without a SIGHUP."""

    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self._file: Any = _Output(self._file)

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if self._writer_thread and not constants.DISABLE_KITTY_KEY:
            self.write(REPORT_BASE_LAYOUT)

    def run_input_thread(self) -> None:
        parser, keys = XTermParser(), KittyKeys()
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        while not self.exit_event.is_set():
            data = b""
            if select.select([self.fileno], [], [], 0.1)[0]:
                with suppress(OSError):
                    data = os.read(self.fileno, 4096)
                if not data:
                    os.dup2(os.open(os.devnull, os.O_WRONLY), self._file.fileno())  # for Python's last flush
                    self._loop.call_soon_threadsafe(self._app.exit)
                    return
            typed = keys.feed(decode(data))
            for event in (*(parser.feed(typed) if typed else ()), *parser.tick()):
                self.process_message(event)


def remap_keys(app: App[Any], keymap: Keymap) -> None:
    BindingsMap.apply_keymap = _remapped  # type: ignore[method-assign]
    app.set_keymap(keymap)


def _remapped(self: BindingsMap, keymap: Keymap) -> KeymapApplyResult:
    """Textual's own moves a remapped key to the end, and drops any other action that shared its old key."""
    usual, self.key_to_bindings = list(self), {}
    is_changed = any(binding.id in keymap for _, binding in usual)
    for key, binding in usual:
        if is_changed:  # a display such as ←→ also names the key of a neighbour
            binding = binding.with_key(key, key_display=None)
        if binding.id is None or binding.id not in keymap:
            self.key_to_bindings.setdefault(key, []).append(binding)
            continue
        for own in keymap[binding.id].split(","):
            self.key_to_bindings.setdefault(own, []).insert(0, binding.with_key(own, key_display=None))
    return KeymapApplyResult(set())


def write_to_terminal(app: App[Any], sequence: str) -> None:
    if app._driver:
        app._driver.write(sequence)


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
