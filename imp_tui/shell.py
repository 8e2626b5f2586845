"""What the cockpit and the wizard share: colours, the help, and a crash that gives nothing away."""

import gc
import os
import sys

from textual.binding import Binding

from screens.help import Help
from widgets.textual_private import PlainCrashApp, set_frame_period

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

    def on_load(self) -> None:
        # A collection holds up the keys: young ones are kept short, and full ones rare.
        gc.set_threshold(5000, 3, 130)
        # While a thread parses, each step from key to paint waits this long for its turn (5 ms by default).
        sys.setswitchinterval(0.0005)
        # A frame that closely follows another waits for up to two of these (1/60 s by default).
        set_frame_period(1 / 200)

    def action_help(self) -> None:
        self.push_screen(Help(self))
