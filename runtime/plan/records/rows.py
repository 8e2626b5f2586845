"""Writing the rows of a Markdown table."""

from collections.abc import Iterable

from runtime.plan.tables import Table


def as_cell(value: str) -> str:
    return " " + (value.replace("|", "\\|") or "—") + " "


def as_row(values: Iterable[str]) -> str:
    return f"|{'|'.join(map(as_cell, values))}|"


def last_line(table: Table) -> int:
    return table.rows[-1].line if table.rows else table.header.line + 1
