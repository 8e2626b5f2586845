"""Starting and stopping this machine's scheduler, and how a worker joins it."""

from typing import Any

from textual.app import App, ComposeResult
from textual.binding import Binding

from runtime.base import text
from runtime.cluster import control
from runtime.cluster.status import Status, read_status
from widgets.dialogs import Ask, Confirm, Dialog
from widgets.pager import Pager
from widgets.spans import Line, fold

_WIDTH = 80
_WHERE = (
    "Other machines can then build a goal's tasks. At which address do they reach this one? "
    "With 127.0.0.1, only workers on this machine can join."
)


def open_cluster(app: App[Any]) -> None:
    def show(_: str | None = None) -> None:
        if status := read_status():
            app.push_screen(Cluster(status), lambda said: app.notify(said) if said else None)

    if read_status():
        return show()
    app.push_screen(Ask("Start a cluster", _WHERE, "127.0.0.1", act=control.start), show)


class Cluster(Dialog[str]):
    BINDINGS = [
        Binding("S", "stop", "Stop the scheduler", id="cluster.stop"),
        Binding("escape", "cancel", "Close", id="cluster.close"),
    ]
    DEFAULT_CSS = f"""
    Cluster #dialog {{ width: {_WIDTH}; }}
    Cluster Pager, Cluster Pager:focus {{ border: none; padding: 0; margin-top: 1; }}
    """

    def __init__(self, status: Status) -> None:
        super().__init__("Cluster")
        self._status: Status | None = status
        self._pager = Pager()

    def compose_body(self) -> ComposeResult:
        yield self._pager

    def on_mount(self) -> None:
        self.set_interval(0.5, self._look)

    def on_resize(self) -> None:
        lines = _lines(self._status) if self._status else [Line("The scheduler has stopped.", "warn")]
        rows = sum(len(fold(line, min(_WIDTH, self.size.width) - 5)) for line in lines)
        self._pager.styles.height = min(rows, max(self.size.height - 7, 1))
        self._pager.show(lines)

    def action_stop(self) -> None:
        def stop() -> str:
            control.stop()
            return "The scheduler has stopped."

        question = Confirm(
            "Stop the scheduler?", "Its runs go on here, and its workers wait for the next one."
        )
        self.app.push_screen(question, lambda yes: self.attempt(stop) if yes else None)

    def _look(self) -> None:
        if (status := read_status()) != self._status:
            self._status = status
            self.on_resize()


def _lines(status: Status) -> list[Line]:
    lines = [Line(f"The scheduler listens at {status.address}, and outlives the cockpit.", "good")]
    for each in control.how_to_join(status):
        lines += [Line(each, "phase")] if each.startswith(" ") else [Line(), Line(each)]
    lines += [Line(), Line(text.count(len(status.workers), "worker"), "strong")]
    for worker in status.workers:
        busy = f"{len(worker.runs)} of {text.count(worker.slots, 'slot')} in use"
        lines.append(Line(f"  {text.printable(worker.name)}: {busy}"))
    return lines
