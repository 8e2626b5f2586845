"""What the cockpit and the wizard share: the terminal, the keys, and a crash that gives nothing away."""

import asyncio
import gc
import os
import sys

from textual.binding import Binding
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver

from imp_tui import keymap
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.machine import machine_file
from screens.help import Help
from widgets.hints import use_keymap
from widgets.textual_private import (
    PlainCrashApp,
    TerminalDriver,
    paint_sparingly,
    remap_keys,
    set_frame_period,
)

KEYS = [
    Binding("T", "toggle_dark", "Light or dark", show=False, id="app.theme"),
    Binding("question_mark", "help", "Help", id="app.help"),
    Binding("q,ctrl+c", "quit", "Quit", id="app.quit"),
]


class Shell(PlainCrashApp):
    TITLE = "imp"

    def __init__(self) -> None:
        # In the terminal's own colours, Textual answers NO_COLOR with no colour rather than with greys.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"

    def get_driver_class(self) -> type[Driver]:
        usual = super().get_driver_class()
        return TerminalDriver if usual is LinuxDriver else usual

    def on_load(self) -> None:
        # A collection holds up the keys: young ones are kept short, and full ones rare.
        gc.set_threshold(5000, 3, 130)
        # While a thread parses, each step from key to paint waits this long for its turn (5 ms by default).
        sys.setswitchinterval(0.0005)
        # A frame that closely follows another waits for up to two of these (1/60 s by default).
        set_frame_period(1 / 1000)
        paint_sparingly()
        self._take_keys()

    def _take_keys(self) -> None:
        use_keymap({})
        try:
            if keys := keymap.read_keymap():
                remap_keys(self, keys)
                use_keymap(keys)
                self.run_worker(self._check_keys(keys))
        except (ImpError, OSError) as error:
            self.call_later(self._warn_of_keys, f"The usual keys apply. {error}")

    async def _check_keys(self, keys: dict[str, str]) -> None:
        if found := await asyncio.to_thread(keymap.problems, keys):
            self._warn_of_keys("\n".join([*found, f"See `keys` in {machine_file()}."]))

    def _warn_of_keys(self, problem: str) -> None:
        self.notify(text.printable(problem), severity="warning", timeout=15, markup=False)

    def action_help(self) -> None:
        self.push_screen(Help(self))
