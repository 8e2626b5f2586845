"""Writing a task's fields into its file and into the index."""

import os
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from runtime.plan import rewrite, tasks, words
from runtime.plan.page import Page
from runtime.plan.tables import Row, Table, as_row, padded_like, with_cells
from runtime.plan.values import INDEX, TASKS, Criterion, Task, numbers

_HEADER = "| #   | Task | Status | Blocked by | Priority | Complexity | Milestone |"
_NOT_IN_A_LINK = re.compile(r"[\x00-\x20()|\udc80-\udcff]")  # the last are a name's bytes that are not UTF-8


def new_path(number: int, title: str) -> str:
    slug = re.sub(r"[^a-z0-9]+", "-", words.unaccented(title).lower())[:48].strip("-")
    return f"{TASKS}/{number:02}-{slug or 'task'}.md"


def new_file(number: int, values: Mapping[str, Any]) -> str:
    sections = f"\n## {tasks.CRITERIA[0]}\n" if values.get("criteria") else ""
    return edited_file(f"# Task {number:02}\n{sections}", number, values)


def edited_file(text: str, number: int, values: Mapping[str, Any]) -> str:
    for name in ("title", *tasks.FIELDS, "delivers", "criteria"):
        if name in values:
            text = _with_field(Page(text), number, name, values[name])
    return text


def _with_field(page: Page, number: int, name: str, value: Any) -> str:
    heading, lead = tasks.title_heading(page, number), f"Task {number:02} — "
    below = heading.last if heading else page.front.stop or -1
    if name == "title" and heading:
        return rewrite.with_title(page, heading, lead, value)
    if name == "title" and page.front.stop:
        return page.edited({below: [page.lines[below], f"# {lead}{value}"]})
    if name == "title":
        return page.edited({0: [f"# {lead}{value}", "", page.lines[0]]})
    if name == "delivers":
        return _with_delivers(page, value)
    if name == "criteria":
        return _with_criteria(page, value)
    if name == "blocked_by":
        return rewrite.with_numbers(page, tasks.task_fields(page), name, value, below)
    return rewrite.with_label(page, tasks.task_fields(page), name, _written(name, value), below)


def _written(name: str, value: Any) -> str:
    if not value:
        return ""
    if name == "proof":
        ticks = "`" * (max(map(len, re.findall("`+", value)), default=0) + 1)
        return f"{ticks} {value} {ticks}" if "`" in value else f"`{value}`"
    return f"{value:g} min" if name == "budget" else numbers(value) if name == "blocked_by" else str(value)


def _with_delivers(page: Page, text: str) -> str:
    old, new = tasks.delivers(page, tasks.task_fields(page)), text.split("\n") if text else []
    if old:
        return page.edited({**dict.fromkeys(old, ()), old.start: new})
    if not new:
        return page.edited({})
    if old is not None:
        return page.edited({old.start - 1: [page.lines[old.start - 1], "", *new]})
    section = [f"## {tasks.DELIVERS[0]}", "", *new]
    first = next((heading.line for heading in page.headings if heading.level == 2), None)
    return (
        page.appended(section) if first is None else page.edited({first: [*section, "", page.lines[first]]})
    )


def _with_criteria(page: Page, criteria: Sequence[Criterion]) -> str:
    old, section = tasks.criteria(page), page.section(*tasks.CRITERIA)
    if criteria and not old and section is None:
        return _with_criteria(Page(page.appended([f"## {tasks.CRITERIA[0]}"])), criteria)
    return rewrite.with_items(page, old, criteria, section.start - 1 if section is not None else 0, gap=True)


def index_columns(index: str) -> dict[int, Collection[str]]:
    """The fields that each task's row has room for."""
    return {
        number: columns.keys()
        for table, columns in reversed(tasks.index_tables(Page(index)))
        for row in table.rows
        if (number := tasks.row_number(table, row, columns)) is not None
    }


def edited_index(index: str, every: Mapping[int, Task], touched: Mapping[int, Task | None]) -> str:
    """Bring the rows of the `touched` tasks into step, adding or (for None) removing them."""
    page = Page(index)
    if not (found := tasks.index_tables(page)):
        page = Page(
            page.appended(
                [*["# Tasks", ""] * (not index.strip()), _HEADER, re.sub(r"[^|]+", _dashes, _HEADER)]
            )
        )
        found, touched = tasks.index_tables(page), {**every, **touched}
    changed: dict[int, list[str]] = {}
    missing, highest, last = dict(touched), -1, found[0]
    for table, columns in found:
        for row in table.rows:
            number = tasks.row_number(table, row, columns)
            if number is not None and number > highest:
                highest, last = number, (table, columns)
            if number is not None and number in touched:
                task = touched[number]
                changed[row.line] = [_edited_row(page, row, columns, task)] if task else []
                missing.pop(number, None)
    table, columns = last
    if rows := [_new_row(table, columns, task) for _, task in sorted(missing.items()) if task]:
        changed[table.last] = [*changed.get(table.last, [page.lines[table.last]]), *rows]
    return padded_like(page, page.edited(changed))


def _dashes(cell: re.Match[str]) -> str:
    return f" {'-' * (len(cell[0]) - 2)} "


def _edited_row(page: Page, row: Row, columns: dict[str, int], task: Task) -> str:
    due = {}
    for name, column in columns.items():
        old = row.cell(column)
        if name == "title":
            if tasks.cell_title(old, task.number) != task.title:
                start, end = tasks.title_span(old, task.number)
                due[column] = old[:start] + _escaped(task.title) + old[end:]
        elif (tasks.meaning(name, old) != getattr(task, name)) or (name == "status" and not old):
            due[column] = _written(name, getattr(task, name))
    return with_cells(page, row.line, due)


def _new_row(table: Table, columns: dict[str, int], task: Task) -> str:
    cells = {column: _written(name, getattr(task, name)) for name, column in columns.items()}
    if (own := tasks.number_column(table, columns)) is not None:
        cells[own] = f"{task.number:02}"
    title = _escaped(task.title if own is not None else f"{task.number:02} — {task.title}")
    target = posixpath.relpath(task.file or "", posixpath.dirname(INDEX))
    cells[columns["title"]] = f"[{title}]({_NOT_IN_A_LINK.sub(lambda c: quote(os.fsencode(c[0])), target)})"
    return as_row(cells.get(column, "") for column in range(len(table.header.cells)))


def _escaped(title: str) -> str:
    return re.sub(r"[][\\]", r"\\\g<0>", title)
