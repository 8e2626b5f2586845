"""Every use of a name that Textual does not promise to keep. They are why its version is pinned."""

import codecs
import os
import select
import traceback
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import IO, Any, NamedTuple

import textual.screen
from rich.text import Text
from textual import constants
from textual._compositor import Compositor
from textual._context import visible_screen_stack
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.binding import BindingsMap, Keymap, KeymapApplyResult
from textual.drivers.linux_driver import LinuxDriver
from textual.geometry import Region, Size
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget
from textual.worker import WorkerFailed

from runtime.base import text
from widgets.courtesy import key_came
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
                key_came()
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


class _Stretch(NamedTuple):
    """A widget's part of one line of the screen."""

    widget: Widget
    cuts: list[int]  # where the edges of other widgets divide it
    pieces: list[tuple[int, int, int]]  # those that nothing covers: the index, and the first and last column


class _Compositor(Compositor):
    """Textual's own has every widget render all its lines for each frame, be they covered or unchanged."""

    _known: tuple[object, object] = None, None

    def _render_chops(self, crop: Region, is_rendered_line: Callable[[int], bool]) -> list[dict[int, Any]]:
        cuts, visible = self.cuts, self.visible_widgets
        if self._known[0] is not cuts or self._known[1] is not visible:
            self._known, self._lines = (cuts, visible), dict[int, list[_Stretch]]()
            self._areas = {widget: region.intersection(clip) for widget, (region, clip) in visible.items()}
        left, right = crop.column_span
        wanted: dict[Widget, dict[int, _Stretch]] = {}
        for y in filter(is_rendered_line, crop.line_range):
            for stretch in self._lines.get(y) or self._stretches(y):
                if stretch.pieces[0][1] < right and stretch.pieces[-1][2] > left:
                    wanted.setdefault(stretch.widget, {})[y] = stretch
        chops: list[dict[int, Any]] = [dict.fromkeys(line[:-1]) for line in cuts]
        for widget, lines in wanted.items():
            region, area, top = visible[widget][0], self._areas[widget], min(lines)
            part = Region(area.x - region.x, top - region.y, area.width, max(lines) - top + 1)
            for y, strip in enumerate(widget.render_lines(part), top):
                if y in lines:
                    divided = strip.divide(lines[y].cuts)
                    for index, x, _ in lines[y].pieces:
                        chops[y][x] = divided[index] if index < len(divided) else None
        return chops

    def _stretches(self, y: int) -> list[_Stretch]:
        found, free = [], set(self.cuts[y])
        for widget, (x, top, width, height) in self._areas.items():  # from front to back
            if top <= y < top + height:
                edges = [cut for cut in self.cuts[y] if x <= cut <= x + width]
                pieces = [(index, *ends) for index, ends in enumerate(pairwise(edges)) if ends[0] in free]
                free.difference_update(edges[:-1])
                if pieces:
                    found.append(_Stretch(widget, [cut - x for cut in edges[1:]], pieces))
        self._lines[y] = found
        return found


def paint_sparingly() -> None:
    """For every screen that is made from now on."""
    textual.screen.Compositor = _Compositor  # type: ignore[attr-defined]


class WatchedScreen(Screen[None]):
    is_watched = True  # if not, only a frame that is asked for is painted

    def _compositor_refresh(self) -> None:
        if self.is_watched:
            super()._compositor_refresh()
        else:
            self._dirty_widgets.clear()

    def _screen_resized(self, size: Size) -> None:
        # Textual calls it at each change of tab, and so would lay out and paint the screen twice.
        if size != self._size or self._layout_required:
            super()._screen_resized(size)


def mark_styled(screen: Screen[Any]) -> None:
    """A new screen is styled as it is mounted. For that of a mode, Textual also parses all CSS twice more."""
    screen._css_update_count = screen.app._css_update_count


def set_frame_period(seconds: float) -> None:
    textual.screen.UPDATE_PERIOD = seconds  # type: ignore[misc]


def frame_strips(app: App[Any]) -> list[Strip]:
    visible_screen_stack.set(app._background_screens)  # or a dialog would have nothing behind it
    return app.screen._compositor.render_strips()


def has_messages(node: MessagePump) -> bool:
    # Textual holds the next message apart from the queue while it handles one.
    return bool(node.message_queue_size or node._pending_message)


def set_virtual_size(widget: Widget, size: Size) -> None:
    """Setting it plainly lays out the whole screen."""
    widget.set_reactive(Widget.virtual_size, size)
    widget._scroll_update(size)


def restyle_alone(widget: Widget) -> None:
    """Textual's own restyling also works out each component class and scrollbar again."""
    widget._get_component_classes = frozenset  # type: ignore[assignment]
    try:
        widget.app.stylesheet.apply(widget)
    finally:
        del widget._get_component_classes
