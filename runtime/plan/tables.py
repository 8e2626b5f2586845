"""The tables of a page: their cells by column, and their rows with some cells changed."""

import unicodedata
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


def padded_like(old: Document, text: str) -> str:
    """`text` is `old` with some rows edited. A table that a formatter had padded is padded again."""
    was_padded = [_padded(old, lines) == {at: [old.lines[at]] for at in lines} for lines in old.tables]
    if not any(was_padded):
        return text
    new, changed = Document(text), dict[int, list[str]]()
    for lines, is_due in zip(new.tables, was_padded, strict=False):
        changed |= _padded(new, lines) if is_due else {}
    return new.edited(changed)


def _padded(page: Document, lines: list[int]) -> dict[int, list[str]]:
    """As Prettier and mdformat lay a table out. Nothing, if its rows differ in length."""
    rows = {at: [page.lines[at][slice(*span)].strip() for span in cell_spans(page.prose[at])] for at in lines}
    if len(lines) < 2 or len(set(map(len, rows.values()))) > 1:
        return {}
    rule = rows.pop(lines[1])
    widths = [max(3, *map(_width, column)) for column in zip(*rows.values(), strict=True)]

    def pad(cell: str, width: int, mark: str) -> str:
        spare = width - _width(cell)
        before = (spare // 2 if mark.startswith(":") else spare) if mark.endswith(":") else 0
        return " " * before + cell + " " * (spare - before)

    rows = {at: list(map(pad, cells, widths, rule)) for at, cells in rows.items()}
    rows[lines[1]] = [
        mark[:1] + "-" * (width - 2) + mark[-1:] for mark, width in zip(rule, widths, strict=True)
    ]
    return {at: [f"| {' | '.join(cells)} |"] for at, cells in rows.items()}


def _width(cell: str) -> int:
    return sum(
        1 + (unicodedata.east_asian_width(each) in "WF") for each in cell if not unicodedata.combining(each)
    )


def _as_cell(value: str) -> str:
    # A last backslash must not escape the pipe after it.
    return value.replace("|", "\\|") + " " * value.endswith("\\") or "—"
