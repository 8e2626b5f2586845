"""A goal under way: its progress, a lane for each job, its workers, and the landing queue."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from runtime.base import clock, text
from widgets import runs
from widgets.goal.values import Goal
from widgets.panel import Panel
from widgets.plan.rows import bar
from widgets.spans import Row, Span, column, cut, plain, spread
from widgets.stages import chips
from widgets.values import Progress

if TYPE_CHECKING:
    from runtime.goal.journal import Record

_STATES: dict[str, Span] = {
    "under way": ("● under way", "phase"),
    "paused": ("‖ paused", "warn"),
    "stopping": ("■ stopping", "warn"),
}
_FEWEST_ROWS, _MOST_ROWS = 4, 8  # for lanes. They take a fifth of the screen, so the plan stays in sight.
_NARROWEST_CELL, _WIDEST_CELL = 14, 44

_Lane = tuple["Record | None", Progress | None]


class GoalPanel(Panel, can_focus=False):
    DEFAULT_CSS = "GoalPanel { padding-left: 1; display: none; }"

    def __init__(self) -> None:
        super().__init__("Jobs")
        self._shown: tuple[Goal, Mapping[str, Progress], str] | None = None
        self._rows: list[Row] = []

    def show(self, goal: Goal, live: Mapping[str, Progress], now: str) -> int:
        """Returns its height."""
        self._shown = goal, live, now
        self.resized()
        self.fit(len(self._rows), len(self._rows) + 2)
        return len(self._rows) + 2

    def row(self, index: int) -> Row:
        return self._rows[index]

    def copied(self) -> str:
        return "\n".join(map(plain, self._rows))

    def resized(self) -> None:
        if self._shown:
            (goal, live, now), width = self._shown, self.columns
            lanes = [(each, live.get(each.run or "") if each else None) for each in goal.lanes]
            rows = min(max(self.app.size.height // 5, _FEWEST_ROWS), _MOST_ROWS)
            self._rows = [
                _progress(goal, width),
                *([_workers(goal, width)] if goal.options.cluster else []),
                *(_lanes(lanes, now, width) if len(lanes) <= rows else _grid(lanes, rows, width)),
                _landing([(record.key, progress) for record, progress in lanes if record and progress]),
            ]
            self.set_length(len(self._rows))


def _progress(goal: Goal, width: int) -> Row:
    left: list[Span] = [
        *bar(goal.done, goal.total, width // 4),
        (f" {goal.done} of {text.count(goal.total, 'task')}", "strong"),
        (f"  ✗ {goal.failed} failed" * bool(goal.failed), "bad"),
        (f"  ! {goal.held} held" * bool(goal.held), "warn"),
    ]
    return spread(left, [_STATES[goal.state]], width)


def _lanes(lanes: list[_Lane], now: str, width: int) -> list[Row]:
    return [[(f"{at} ", "quiet"), *_lane(*lane, now, width - 2)] for at, lane in enumerate(lanes, 1)]


def _grid(lanes: list[_Lane], rows: int, width: int) -> list[Row]:
    """For more jobs than rows: a cell for each busy one, down the columns, and a count of the rest."""
    busy = [_cell(record, progress) for record, progress in lanes if record]
    across = max(width // _NARROWEST_CELL, 1)
    most = _MOST_ROWS * across
    rest: list[Row] = [[(f"○ {len(lanes) - len(busy)} idle", "quiet")]] * (len(busy) < len(lanes))
    if len(busy) + len(rest) > most:
        busy, rest = busy[: most - 1], [[(f"+ {len(busy) - most + 1} more", "quiet")]]
    cells = [*busy, *rest]
    rows = max(rows, math.ceil(len(cells) / across))
    size = min(width // math.ceil(len(cells) / rows), _WIDEST_CELL)
    return [
        [span for cell in cells[row::rows] for span in spread(cell, [(" ", "plain")], size)]
        for row in range(min(len(cells), rows))
    ]


def _cell(record: "Record", progress: Progress | None) -> Row:
    mark: Span = runs.mark(progress.run) if progress else ("●", "phase")
    phase = f"{progress.phases[-1]['name']} " if progress and progress.phases else ""
    return [mark, (f" {record.key} ", "quiet"), (phase, "phase"), (record.title, "plain")]


def _workers(goal: Goal, width: int) -> Row:
    """Each with the tasks in its slots."""
    label: Span = ("Workers", "quiet")
    if not (cluster := goal.cluster):
        return cut([label, ("  The cluster has stopped, so the tasks are built here.", "warn")], width)
    if not cluster.workers:
        return cut([label, (f"  None. `imp cluster join {cluster.address}` adds one.", "warn")], width)
    keys, row = {each.run: each.key for each in goal.lanes if each}, [label]
    for worker in cluster.workers:
        row += [(f"  {text.printable(worker.name)}", "strong")]
        row += [(f" {keys.get(run, '●')}", "phase") for run in worker.runs]
        row += [(" ○" * (worker.slots - len(worker.runs)), "quiet")]
    busy = sum(len(worker.runs) for worker in cluster.workers)
    tally = f"{busy} of {text.count(cluster.slots, 'slot')}" + f", {len(cluster.waiting)} waiting" * bool(
        cluster.waiting
    )
    return spread(cut(row, width - len(tally) - 2), [(tally, "quiet")], width)


def _lane(record: "Record | None", progress: Progress | None, now: str, width: int) -> Row:
    if record is None:
        return [("○ idle", "quiet")]
    named = min(width * 2 // 5, 44)
    name: Row = [(f"{record.key} ", "quiet"), *column(record.title, named - len(record.key))]
    if progress is None:
        return [("● ", "phase"), *name]
    run, room = progress.run, width - named - 13
    if run["waits_until"]:
        doing: Row = [(f"goes on at {clock.local(run['waits_until'], '%H:%M')}: {progress.doing}", "warn")]
    elif run["waits_for"]:
        doing = [(run["waits_for"], "warn")]
    else:
        again = f"attempt {record.attempts + 1}  " * (record.step == "build" and record.attempts > 0)
        # The first two, the request and the setup, are the same in every run.
        doing = [(again, "warn"), *chips(progress.phases[2:] or progress.phases, room - len(again))]
    return spread(
        [runs.mark(run), (" ", "plain"), *name, *cut(doing, room + 2)],
        [(runs.took(run, now), "quiet")],
        width,
    )


def _landing(lanes: list[tuple[str, Progress]]) -> Row:
    """In the order in which they began to wait for their turn."""
    phases = [(progress.phases[-1], key) for key, progress in lanes if progress.phases]
    queue = sorted((phase["started_at"], key) for phase, key in phases if phase["name"] == "commit")
    names: Span = (" ← ".join(key for _, key in queue), "phase") if queue else ("empty", "quiet")
    return [("Landing queue  ", "quiet"), names]
