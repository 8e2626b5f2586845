"""The pane in which the project's tests run. Closing it stops them."""

import asyncio
import time
from collections.abc import Iterable
from importlib import import_module

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.worker import get_current_worker

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.project import Project
from widgets.keybar import KeyBar
from widgets.pager import Pager
from widgets.spans import Line, paragraphs

KEPT_LINES = 5000


class Suite(ModalScreen[None]):
    BINDINGS = [
        Binding("t", "again", "Run again", id="suite.again"),
        Binding("escape,q", "dismiss", "Close", id="suite.close"),
        Binding("ctrl+c", "dismiss", "Stop and close", show=False, id="suite.stop"),
    ]
    AUTO_FOCUS = "Pager"
    DEFAULT_CSS = """
    Suite { align: center bottom; }
    Suite Pager { height: 75%; }
    """

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._pager = Pager()

    def compose(self) -> ComposeResult:
        yield from (self._pager, KeyBar())

    def on_mount(self) -> None:
        self.action_again()

    def action_again(self) -> None:
        self.run_worker(self._run(), exclusive=True)

    async def _run(self) -> None:
        lines: list[Line] = []
        began, worker = time.monotonic(), get_current_worker()

        def show(more: Iterable[Line]) -> None:
            lines.extend(more)
            if len(lines) > 2 * KEPT_LINES:
                lines[:-KEPT_LINES] = [Line("… earlier output was dropped", "quiet")]
            if not worker.is_cancelled:  # or the pane is gone, or shows the next try
                self._pager.show(lines[:], began, tail=True, note=text.duration(time.monotonic() - began))

        self._pager.caption("Tests: ● running")
        show([])
        try:
            suite = await asyncio.to_thread(import_module, "runtime.actions.suite")  # slow to load
            code = await suite.run_suite(
                self._project, lambda new: show(Line(line.expandtabs(4)) for line in new)
            )
        except (ImpError, OSError) as error:
            self._pager.caption("Tests: ✗ no result")
            show(paragraphs(str(error), "bad"))
        else:
            verdict = f"✗ failed with exit code {code}" if code else "✓ passed"
            self._pager.caption(f"Tests: {verdict}")
            show([Line(), Line(verdict, "bad" if code else "good")])
