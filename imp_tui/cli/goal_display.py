"""A goal's live progress in a plain terminal."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from runtime.base import clock, text
from runtime.goal import control, report
from runtime.goal.driver import Listener
from runtime.goal.journal import Journal, Record
from runtime.trace.reader import read


@contextmanager
def live_display(print_line: Listener) -> Iterator[Listener]:
    # No refreshing thread, since the goal forks.
    with Live(auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False) as live:

        def listener(journal: Journal, record: Record | None) -> None:
            with suppress(OSError):
                if record:
                    live.update(Group(), refresh=True)
                    print_line(journal, record)
                live.update(_frame(journal), refresh=True)

        yield listener


def _frame(journal: Journal) -> Group:
    done, total = report.tasks_done(journal), journal.header.total
    bar, lanes = Table.grid(padding=(0, 1)), Table.grid(padding=(0, 2))
    paused = " · paused" if control.is_paused(journal.project) else ""
    bar.add_row(ProgressBar(max(total, 1), done, width=30), f"{done} of {text.count(total, 'task')}{paused}")
    for lane in read(journal.project.db, report.lanes(journal)):
        doing = "landing" if lane.is_landing else lane.phase
        doing = f"goes on at {clock.local(lane.waits_until, '%H:%M')}" if lane.waits_until else doing
        age = text.duration(time.time() - clock.epoch(lane.started_at))
        lanes.add_row(Text(f"● {lane.key}", "bold"), Text(text.headline(lane.title, 40)), Text(doing), age)
    return Group(Text(), bar, lanes)
