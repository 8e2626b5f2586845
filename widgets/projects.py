"""A project in a row, and its runs in the rows below it."""

from runtime.actions.projects import ProjectStatus, short_path
from runtime.base import text
from runtime.trace.rows import RunRow
from runtime.trace.words import of_run
from widgets.runs import mark
from widgets.spans import Row, Span, column, cut, spread, width_of


def pressing_runs(status: ProjectStatus) -> dict[str, RunRow]:
    return {run["fda_id"]: run for run in (*status.needs_you, *status.running)}


def project_row(status: ProjectStatus, is_open: bool, width: int) -> list[Row]:
    """A long path loses its start, since its end says more."""
    left: list[Span] = [(status.path.name, "strong")]
    if status.branch:
        left.append((f" · {text.headline(status.branch, 24)}", "plain"))
    if is_open:
        left.append((" (open)", "phase"))
    counts, path = _counts(status), short_path(status.path)
    if (room := width - width_of(left) - width_of(counts) - 4) > 8:
        left.append((f"  {path if len(path) <= room else '…' + path[1 - room :]}", "quiet"))
    return [spread(left, counts, width)]


def run_row(run: RunRow, width: int) -> list[Row]:
    return [[("  ", "plain"), *_run(run, width - 2)]]


def problem_row(problem: str, width: int) -> list[Row]:
    return [[(f"  ✗ {problem}", "bad")]]


def brief_row(status: ProjectStatus, names: int, width: int) -> list[Row]:
    """The project with its most pressing run. `names` is the width of the first column."""
    first, *others = pressing_runs(status).values()
    name, more = column(status.path.name, names, "strong"), f", and {len(others)} more" * bool(others)
    return [[*name, *_run(first, width - width_of(name) - len(more)), (more, "quiet")]]


def _run(run: RunRow, width: int) -> Row:
    sign, tone = mark(run)
    state = f" · {of_run(run)}"
    return [
        *cut([(f"{sign} ", tone), (text.headline(run["request"]), "plain")], width - len(state)),
        (state, tone),
    ]


def _counts(status: ProjectStatus) -> list[Span]:
    live, needs = len(status.running), len(status.needs_you)
    return [
        (f"  ● {live} live" * bool(live), "phase"),
        (f"  ! {needs} need{'s' * (needs == 1)} you" * bool(needs), "warn"),
    ]
