"""The pane in which a run's dev server runs. Closing it stops the server."""

import asyncio
from importlib import import_module

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.worker import get_current_worker

from runtime.base.errors import ImpError
from runtime.project import Project
from screens.suite import KEPT_LINES
from widgets.keybar import KeyBar
from widgets.pager import Pager
from widgets.spans import Line, paragraphs


class Preview(ModalScreen[None]):
    BINDINGS = [Binding("escape,q,ctrl+c", "dismiss", "Stop and close", id="preview.close")]
    AUTO_FOCUS = "Pager"
    DEFAULT_CSS = """
    Preview { align: center bottom; }
    Preview Pager { height: 50%; }
    """

    def __init__(self, project: Project, run_id: str) -> None:
        super().__init__()
        self._project, self._run_id = project, run_id
        self._pager = Pager(f"Preview of {run_id}: ● starting")

    def compose(self) -> ComposeResult:
        yield from (self._pager, KeyBar())

    def on_mount(self) -> None:
        self.run_worker(self._serve())

    async def _serve(self) -> None:
        lines: list[Line] = []
        worker, title = get_current_worker(), f"Preview of {self._run_id}"

        def show(more: list[Line]) -> None:
            lines[:] = [*lines, *more][-KEPT_LINES:]
            if not worker.is_cancelled:
                self._pager.show(lines[:], self._run_id, tail=True)

        def say(new: list[str]) -> None:
            if new and not lines:  # the address comes first
                self._pager.caption(f"{title}: ● {new[0]}")
            show([Line(line.expandtabs(4)) for line in new])

        try:
            action = await asyncio.to_thread(import_module, "runtime.actions.preview")  # slow to load
            code = await action.preview(self._project, self._run_id, say)
        except (ImpError, OSError) as error:
            self._pager.caption(f"{title}: ✗ not started")
            show(paragraphs(str(error), "bad"))
        else:
            self._pager.caption(f"{title}: ■ ended with exit code {code}")
