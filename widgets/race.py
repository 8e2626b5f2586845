"""A race's entrants as a table."""

from collections.abc import Sequence

from rich.cells import cell_len

from runtime.trace.race import COLUMNS, Entrant
from widgets.runs import mark
from widgets.spans import Row, Span, Tone, column, cut

_RUN, _MODEL, _VERDICT = map(COLUMNS.index, ("Run", "Model", "Verdict"))


def widths_of(table: Sequence[Sequence[str]], width: int) -> tuple[int, ...]:
    """The run's id stands in the second row, and the model gives way where room is short."""
    widths = [max(map(cell_len, cells)) for cells in zip(COLUMNS, *table, strict=True)]
    widths[_RUN] = 0
    over = sum(size + 2 for size in widths if size) - 1 - width
    widths[_MODEL] = max(widths[_MODEL] - max(over, 0), len(COLUMNS[_MODEL]))
    return tuple(widths)


def heading(widths: Sequence[int]) -> Row:
    return _cells(COLUMNS, widths, ["quiet"] * len(COLUMNS))


def entrant_rows(entrant: Entrant, cells: Sequence[str], widths: Sequence[int], width: int) -> list[Row]:
    tones: list[Tone] = ["plain"] * len(COLUMNS)
    tones[_MODEL], tones[_VERDICT] = "strong", "good" if entrant.verdict == "passed" else mark(entrant.run)[1]
    return [_cells(cells, widths, tones), cut([(f"   {entrant.id}  {entrant.standing.why}", "quiet")], width)]


def _cells(cells: Sequence[str], widths: Sequence[int], tones: Sequence[Tone]) -> list[Span]:
    shown = zip(cells, widths, tones, strict=True)
    return [span for cell, size, tone in shown if size for span in column(cell, size, tone)]
