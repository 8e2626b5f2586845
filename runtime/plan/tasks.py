"""A task's file and the index, each read on its own."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from runtime.base.markdown import Heading, Item, links
from runtime.base.patterns import lazy
from runtime.base.text import headline, printable
from runtime.plan import words
from runtime.plan.page import Field, Page
from runtime.plan.tables import Row, Table, tables
from runtime.plan.values import INDEX, STATUSES, Criterion, Problem
from runtime.plan.words import number_of

DELIVERS = ("What it delivers", "O que entrega", "O que ela entrega")
CRITERIA = ("Acceptance criteria", "Critério de aceit", "Critérios de aceit")
COLUMNS = ("status", "blocked_by", "priority", "complexity", "milestone")
FIELDS = (*COLUMNS, "spec", "proof", "workflow", "model", "budget", "retries", "imported")
_DECISIVE = ("status", "blocked_by", "proof")  # of whether and how a task runs
_ON_TOP = ("workflow", "model", "budget", "retries", "imported")

_NAMED = lazy(r"(?:task|tarefa|issue|spec)\s*#?\d+\b(?:\s*[—–:.-]+(?:\s+|$)|\s*[—–:]|\s*)", re.IGNORECASE)
_NUMBERED = lazy(r"[\W_]*+(?:task|tarefa|issue|t)?\W*+(\d{1,4})(?![^\W_]|\.\d)", re.IGNORECASE)
_FIXES = {
    "status": f"Write one of {', '.join(STATUSES)}.",
    "blocked_by": "Write task numbers, or None.",
    "proof": "Write one command, in backticks, on the label's line.",
    "budget": "Write a number of minutes.",
}


class Entry(NamedTuple):
    """What one file, or one row of the index, says of a task."""

    number: int
    file: str
    line: int
    values: dict[str, Any]  # by the names of Task's fields; only those that it gives
    lines: dict[str, int]
    faults: dict[str, Problem]


def slug_title(path: str) -> str:
    return re.sub(r"[-_ ]+", " ", printable(posixpath.basename(path))[:-3].lstrip("0123456789")).strip()


def _own_number(title: str, number: int) -> re.Match[str] | None:
    found = re.match(r"(?i)(?:task|tarefa|issue)?\s*#?(\d{1,9})\s*[—–:.-]\s+", title)
    return found if found and int(found[1]) == number else None


def title_heading(page: Page, number: int) -> Heading | None:
    """The heading that names a task or a spec, cut down to the title itself."""
    tops = [heading for heading in page.headings if heading.level == 1]
    for heading in tops:
        if lead := _NAMED.match(heading.text) or _own_number(heading.text, number):
            return heading._replace(start=heading.start + lead.end(), text=heading.text[lead.end() :])
    return tops[0] if tops else None


def task_fields(page: Page) -> dict[str, Field]:
    """`Model:`, `Budget:` and the like are common in prose, so they count only above the first section."""
    return {
        name: field
        for name, field in page.fields(page.whole).items()
        if name in FIELDS and (name not in _ON_TOP or field.line in page.top)
    }


def criteria(page: Page) -> list[Item]:
    return [item for item in page.items(page.section(*CRITERIA)) if item.ticked is not None]


def delivers(page: Page, fields: dict[str, Field]) -> range | None:
    """Its lines, less a `Proof:` or other label that follows it."""
    if (section := page.section(*DELIVERS)) is None:
        return None
    labels = [field.line for field in fields.values() if field.line in section]
    return page.trimmed(range(section.start, min(labels, default=section.stop)))


def description(text: str, number: int) -> str:
    """The file less its title and the labels below it."""
    page = Page(text)
    heading, fields = title_heading(page, number), task_fields(page).values()
    lines = [field.line for field in fields if field.line in page.top and not field.items]
    return page.edited(dict.fromkeys([*lines, *([heading.line, heading.last] if heading else [])], ()))


def read_task(path: str, text: str) -> Entry | None:
    """None for a template."""
    number, page = number_of(path) or 0, Page(text)
    heading = title_heading(page, number)
    if heading and re.fullmatch(r"(?:task\W*)?\{\{[^{}]*\}\}(?:\W*\{\{[^{}]*\}\})?", heading.text, re.I):
        return None
    entry = Entry(number, path, 1, {"file": path}, {}, {})
    if not text.strip("\ufeff \t\r\n"):
        entry.faults["file"] = Problem(path, 1, "The file is empty. Describe the task, or delete it.")
    if heading and heading.text:
        entry.values["title"] = words.plain(heading.text)
    for name, field in (fields := task_fields(page)).items():
        if name == "proof" and not field.value:  # such as a command in a fence below
            entry.faults[name] = Problem(path, field.line + 1, f"Proof is empty. {_FIXES[name]}")
        if _runs_on(page, name, field):
            message = f"{words.LABELS[name][0]} goes on in the next line. Write it on the label's line."
            entry.faults[name] = Problem(path, field.line + 1, message)
        # In a list, a `None` that was left above a blocker must not hide it.
        named = [item.text for item in field.items if name == "blocked_by" and words.task_numbers(item.text)]
        _take(entry, name, ", ".join(named) or field.value, field.line + 1)
    for name, line in _in_tables(page) if "|" in text else ():
        if name not in entry.lines:
            label = words.LABELS[name][0]
            message = f"{label} is in a table, where it is not read. Write `{label}: …` on a line of its own."
            entry.faults[name] = Problem(path, line + 1, message)
    for name, line in _in_code(page, fields) if None in page.code.values() else ():
        message = "This is indented as code, where it is not read. Take out the indent."
        entry.faults[name] = Problem(path, line + 1, message)
    entry.values["criteria"] = tuple(Criterion(item.text, bool(item.ticked)) for item in criteria(page))
    entry.values["delivers"] = "\n".join(page.lines[line] for line in delivers(page, fields) or ()).strip()
    return entry


def _runs_on(page: Page, name: str, field: Field) -> bool:
    below = "" if field.items else "".join(page.prose[field.line + 1 : field.line + 2]).strip()
    if field.line in page.quoted:
        below = below.lstrip(">-* ")
    if name == "blocked_by":
        return field.inline[-1:] in ("", ",") and re.fullmatch(r"#?\d[\d#, ]*", below) is not None
    is_word = re.fullmatch(r"\w+(?:[ -]\w+)?", below) is not None
    return name == "status" and not field.inline and is_word and words.status(below) not in (None, "pending")


def _in_tables(page: Page) -> Iterator[tuple[str, int]]:
    """The fields, with their lines, that a table of the task's details sets and that decide how it runs."""
    details = page.section("Metadata", "Details") or range(0)
    for table in (*tables(page, page.top), *tables(page, details)):
        pairs = [(row.cell(0), row.cell(1), row.line) for row in (table.header, *table.rows)]
        if len(table.rows) == 1:
            only = table.rows[0]
            pairs += [(label, only.cell(at), only.line) for at, label in enumerate(table.header.cells)]
        for label, value, line in pairs:
            name = words.FIELDS.get(words.key(label), "")
            meant = meaning(name, value) if name in _DECISIVE else None
            if meant and meant != "pending":
                yield name, line


def _in_code(page: Page, fields: dict[str, Field]) -> Iterator[tuple[str, int]]:
    """The fields that would read otherwise but for an indent. A label in a section's code is an example."""
    flat = Page(page.edited({at: [page.lines[at].lstrip()] for at in page.code if page.code[at] is None}))
    for name, field in task_fields(flat).items():
        is_shown = field.line in page.code and flat.is_label(field.line)
        is_example = is_shown and (name in fields or field.line not in page.top)
        if (
            name in _DECISIVE
            and not is_example
            and field.value != (fields[name].value if name in fields else "")
        ):
            yield name, field.line
    if page.section(*CRITERIA) and not criteria(page) and (boxes := criteria(flat)):
        yield "criteria", boxes[0].lines.start


def index_tables(page: Page) -> list[tuple[Table, dict[str, int]]]:
    """The tables of tasks, each with its columns by the names of Task's fields."""
    found = []
    for table in tables(page):
        named = {name: table.column(*words.LABELS[name]) for name in COLUMNS}
        named["title"] = table.column("Title", "Título", "Task", "Tarefa")
        if named["title"] is not None and named["status"] is not None:
            found.append((table, {name: column for name, column in named.items() if column is not None}))
    return found


def number_column(table: Table, columns: dict[str, int]) -> int | None:
    names = ("id", "n", "no", "num", "number", "numero", "issue", "task", "tarefa")
    found = (at for at, name in enumerate(table.header.cells) if name == "#" or words.key(name) in names)
    return next((at for at in found if at not in columns.values()), None)


def row_number(table: Table, row: Row, columns: dict[str, int]) -> int | None:
    title = row.cell(columns["title"])
    first = "" if 0 in columns.values() else row.cell(0)
    if found := _NUMBERED.match(row.cell(number_column(table, columns)) or first):
        return int(found[1])
    if (link := next(links(title), None)) and (number := number_of(link.target)) is not None:
        return number
    return int(found[1]) if (found := _NUMBERED.match(title)) else None


def title_span(cell: str, number: int) -> tuple[int, int]:
    """Where the title is in its cell: inside the link, and after the task's number."""
    link = next(links(cell), None)
    start, end = (link.start + 1, link.start + 1 + len(link.text)) if link else (0, len(cell))
    lead = _own_number(cell[start:end], number)
    return start + (lead.end() if lead else 0), end


def cell_title(cell: str, number: int) -> str:
    return re.sub(r"\\([][\\])", r"\1", words.plain(cell[slice(*title_span(cell, number))]))


def read_index(text: str) -> tuple[dict[int, Entry], list[Problem]]:
    page = Page(text)
    entries: dict[int, Entry] = {}
    problems = []
    found = index_tables(page)
    if not found and text.strip("\ufeff \t\r\n"):
        problems.append(Problem(INDEX, 1, "No table has the columns Task and Status, so no row is read."))
    for table, columns in found:
        seen = set()
        for row in table.rows:
            number, cell = row_number(table, row, columns), row.cell(columns["title"])
            if number is None or not words.plain(cell):
                if words.plain(cell) and "{{" not in cell and words.plain(row.cell(columns["status"])):
                    problems.append(Problem(INDEX, row.line + 1, "This row has no task number. Give it one."))
                if number is None or "{{" in cell:
                    continue
            if number in seen:
                problems.append(Problem(INDEX, row.line + 1, f"Task {number:02} has two rows. Delete one."))
            seen.add(number)
            if number not in entries:
                title = cell_title(cell, number)
                entry = entries[number] = Entry(number, INDEX, row.line + 1, {"title": title}, {}, {})
                for name in columns.keys() - {"title"}:
                    _take(entry, name, row.cell(columns[name]), row.line + 1)
    return entries, problems


def meaning(name: str, text: str) -> Any:
    """A field's value as Task holds it. None if it cannot be read."""
    if name == "status":
        return words.status(text)
    if name == "blocked_by":
        return words.task_numbers(text)
    if name == "proof":
        return words.command(text)
    if name == "budget":
        return words.minutes(words.plain(text))
    if name == "retries":
        return int(count) if re.fullmatch(r"[1-9][0-9]?", count := words.plain(text)) else None
    return words.milestone_id(text) if name == "milestone" else words.filled(text)


def _take(entry: Entry, name: str, text: str, line: int) -> None:
    entry.lines[name] = line
    if not words.plain(text) or (name == "budget" and not words.filled(text)):
        return
    if name == "retries" and meaning(name, text) is None:
        return  # prose, such as "Retries: with backoff"
    if (value := meaning(name, text)) is None:
        message = f"{words.LABELS[name][0]} “{headline(text, 40)}” cannot be read. {_FIXES[name]}"
        entry.faults[name] = Problem(entry.file, line, message)
    else:
        entry.values[name] = value
