"""The tables of a page: their cells by column, and their rows with some cells changed."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from runtime.base.markdown import Document, cell_spans, is_rule
from runtime.plan import words


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Table(NamedTuple):
    header: Row
    rows: list[Row]
    last: int  # the line below which a new row goes

    def column(self, *names: str) -> int | None:
        """The column of the first of these names that the table has."""
        headers = [words.key(cell) for cell in self.header.cells]
        return next((headers.index(name) for name in map(words.key, names) if name in headers), None)


def row(page: Document, number: int) -> Row:
    line = page.prose[number]
    return Row(number, [line[start:end].strip().replace("\\|", "|") for start, end in cell_spans(line)])


def tables(page: Document, lines: range | None = None) -> Iterator[Table]:
    for header, *below in page.tables:
        if lines is None or header in lines:
            filled = (at for at in below if page.prose[at].strip("| \t"))
            rows = [row(page, at) for at in filled if not is_rule(page.prose[at])]
            yield Table(row(page, header), rows, rows[-1].line if rows else min(below, default=header))


def as_row(values: Iterable[str]) -> str:
    return f"| {' | '.join(map(_as_cell, values))} |"


def with_cells(page: Document, number: int, values: Mapping[int, str]) -> str:
    """The row on this line with these columns set, and lengthened if need be. Padding stays."""
    line, cells = page.lines[number], cell_spans(page.prose[number])
    if extra := [values.get(column, "") for column in range(len(cells), max(values, default=-1) + 1)]:
        end = cells[-1][1]
        line = f"{line[:end].rstrip()} {as_row(extra)[:-1]}{line[end:]}".rstrip()
    for column in sorted((column for column in values if column < len(cells)), reverse=True):
        start, new = cells[column][0], _as_cell(values[column])
        old = page.prose[number][slice(*cells[column])].rstrip()
        line = line[: start + len(old) - len(old.lstrip())] + " " * (not old) + new + line[start + len(old) :]
    return line


def _as_cell(value: str) -> str:
    # A last backslash must not escape the pipe after it.
    return value.replace("|", "\\|") + " " * value.endswith("\\") or "—"
