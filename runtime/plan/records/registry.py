"""The two registries: the project's UI components, and outside examples. Each is one table."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from runtime.base.assets import asset
from runtime.base.errors import ImpError, UsageError
from runtime.base.markdown import label, links
from runtime.plan import tables, words
from runtime.plan.page import Page
from runtime.plan.record_pages import read_components, registry_lines
from runtime.plan.records import store
from runtime.plan.values import COMPONENTS, DOCS, Problem
from runtime.project import Project

_SHELF = f"{DOCS}/examples"
_LICENCE = re.compile(r"\(?[\w.+-]+(?: (?:AND|OR|WITH) \(?[\w.+-]+\)?)*")
_NOT_TO_COPY = re.compile(r"(?i)\b(?:[AL]?GPL|SSPL|EUPL|unknown|unlicensed|proprietary)")
# Imports and comments, which put nothing on a page.
_NOT_SHOWN = re.compile(
    r"""(?ms)^\s*import\b[^"']*["'][^"']*["']|^\s*//[^\n]*|(?<!\w)/\*\s.*?\*/|<!--.*?-->"""
)


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by column, as a reader takes them

    @property
    def name(self) -> str:
        return self.cells["name"]


class Files(NamedTuple):
    """A project's files, on disk or in a tree, by path from its root."""

    has: Callable[[str], bool]
    text: Callable[[str], str]

    @classmethod
    def at(cls, root: Path) -> "Files":
        return cls(lambda path: os.path.exists(root / path), lambda path: store.text_of(root, path))


Faults = Iterator[tuple[Row, str]]


class Registry(NamedTuple):
    noun: str
    path: str
    columns: tuple[str, ...]
    choices: Mapping[str, tuple[str, ...]]
    faults: Callable[[Files, list[Row]], Faults]


def _component_faults(files: Files, rows: list[Row]) -> Faults:
    defaults = [row for row in rows if row.cells["role"] != "alternative"]
    categories = {words.key(row.cells["category"]) for row in defaults}
    needs: dict[str, list[Row]] = {}
    for row in (row for row in defaults if row.cells["when"]):
        needs.setdefault(words.key(row.cells["when"]), []).append(row)
    for row in rows:
        cells = row.cells
        if cells["status"] == "installed":
            if not cells["file"]:
                yield row, "is installed, and names no file"
            elif gone := [file for file in paths(cells["file"]) if not files.has(file)]:
                yield row, f"is installed, but there is no {gone[0]}"
        if cells["role"] == "alternative":
            if words.key(cells["category"]) not in categories:
                yield row, "is an alternative, and its category has no default"
        elif other := next((each for each in needs.get(words.key(cells["when"]), ()) if each != row), None):
            yield row, f"serves the same need as {other.name}, so one of them must have the role alternative"


def _example_faults(files: Files, rows: list[Row]) -> Faults:
    for row in rows:
        cells, is_code = row.cells, row.cells["kind"] in ("repo", "code")
        if empty := [column for column in ("source", "tags", "take") if not cells[column]]:
            yield row, f"has nothing for {', '.join(empty)}"
        if (is_code or cells["license"]) and not _LICENCE.fullmatch(cells["license"]):
            yield row, "needs a license: an SPDX id such as MIT, or unknown"
        elif cells["status"] == "excerpted" and is_code and _NOT_TO_COPY.search(cells["license"]):
            yield row, f"is excerpted, but code whose license is {cells['license']} may not be copied"
        page = Page(files.text(cells["notes"]))
        if not any(page.prose[number].strip() for number in page.section("What NOT to take") or ()):
            yield row, f"needs {cells['notes']}, with some words under `## What NOT to take`"


COMPONENT = Registry(
    "component",
    COMPONENTS,
    ("name", "category", "origin", "file", "install", "url", "status", "role", "when"),
    {"status": ("planned", "installed"), "role": ("default", "alternative")},
    _component_faults,
)
EXAMPLE = Registry(
    "example",
    f"{_SHELF}/registry.md",
    ("name", "kind", "tags", "source", "take", "license", "status"),
    {"kind": ("repo", "code", "docs", "design"), "status": ("referenced", "excerpted", "archived")},
    _example_faults,
)
REGISTRIES = {registry.noun: registry for registry in (COMPONENT, EXAMPLE)}


def rows(project: Project, registry: Registry, find: str = "") -> list[Row]:
    """With `find`, those that hold any of its words."""
    found = _rows(registry, store.text_of(project.root, registry.path))
    wanted = [words.key(word) for word in re.findall(r"\w+", find)]
    return [
        row for row in found if not find or any(w in words.key(" ".join(row.cells.values())) for w in wanted)
    ]


def problems(project: Project) -> list[Problem]:
    files = Files.at(project.root)
    return sorted([*component_problems(files), *_problems(files, EXAMPLE)])


def component_problems(files: Files) -> list[Problem]:
    """Those of the rows, and each installed component that the page of components does not show."""
    found, pages = _problems(files, COMPONENT), page_files(files)
    if gone := [page for page in pages if not files.has(page) or not files.text(page).strip()]:
        return [*found, Problem(COMPONENTS, 1, f"The page of components, {gone[0]}, is missing or empty.")]
    shown = _NOT_SHOWN.sub("", "\n".join(map(files.text, pages)))
    return found + [
        Problem(COMPONENTS, row.line, f"{row.name} has no card in {pages[0]}.")
        for row in (installed(files) if pages else ())
        if not _is_named(row.name, shown)
    ]


def installed(files: Files) -> list[Row]:
    return [row for row in _rows(COMPONENT, files.text(COMPONENTS)) if row.cells["status"] == "installed"]


def page_files(files: Files) -> list[str]:
    """Of the page that shows the components, as the registry's line `Page:` names them."""
    named = paths(words.filled(label(files.text(COMPONENTS), "Page") or ""))
    return [path for path in named if not path.startswith("/")]  # that is its address


def paths(cell: str) -> list[str]:
    return [os.path.normpath(path) for each in cell.split(",") if (path := words.plain(each))]


def put(project: Project, registry: Registry, name: str, values: Mapping[str, str]) -> Row:
    """Add a row, or change these cells of the one of that name. A fault that it did not have is refused."""
    name = store.entry(project, name, "The name", needed=True)
    values = {column: store.entry(project, value, f"The {column}") for column, value in values.items()}
    if values.get("file"):
        values["file"] = store.located(project, values["file"])
        if values["file"].startswith("../"):
            raise UsageError(f"{values['file']} is outside the project. Name a file in it.")

    def edit(text: str) -> str:
        before, files = _rows(registry, text), Files.at(project.root)
        old = _named(before, name)
        new = _changed(registry, text, old, values) if old else _added(project, registry, text, name, values)
        after = _rows(registry, new)
        row = _named(after, name)
        if not row or any(row.cells[column] != words.filled(value) for column, value in values.items()):
            raise ImpError(
                f"The row would not read back from {registry.path}, so nothing was saved. Look for a comment "
                "or {{placeholder}} in it, and for a missing column or an open code fence in the file."
            )
        known = {fault for each, fault in _faults(files, registry, before) if each == old}
        found = _faults(files, registry, after)
        if faults := [fault for each, fault in found if each == row and fault not in known]:
            raise ImpError(f"Nothing was saved: {name} {'; it '.join(faults)}.")
        return new

    return _existing(registry, store.rewrite(project, registry.path, edit), name)


def remove(project: Project, registry: Registry, name: str) -> None:
    """Only the row goes: a component's file and an example's notes stay."""
    store.rewrite(
        project, registry.path, lambda text: Page(text).edited({_existing(registry, text, name).line - 1: []})
    )


def _problems(files: Files, registry: Registry) -> list[Problem]:
    found = _faults(files, registry, _rows(registry, files.text(registry.path)))
    return [Problem(registry.path, row.line, f"{row.name} {fault}.") for row, fault in found]


def _is_named(name: str, source: str) -> bool:
    """`Date picker` may stand as `DatePicker` or `date-picker`. `IconButton` is not `Button`."""
    parts = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)", " ", name))
    return bool(re.search(rf"(?i)(?<![\w-]){'[ _-]?'.join(parts)}(?![\w-])", source))


def _faults(files: Files, registry: Registry, found: list[Row]) -> Faults:
    counts = Counter(_key(row.name) for row in found)
    for row in found:
        if counts[_key(row.name)] > 1:
            yield row, "is listed more than once"
        for column, choices in registry.choices.items():
            if row.cells[column] not in choices and (row.cells[column] or column != "role"):
                yield row, f"needs a {column} that is one of {', '.join(choices)}"
    yield from registry.faults(files, found)


def _key(name: str) -> str:
    return words.plain(name).casefold()


def _named(found: list[Row], name: str) -> Row | None:
    return next((row for row in found if _key(row.name) == _key(name)), None)


def _existing(registry: Registry, text: str, name: str) -> Row:
    if not (row := _named(_rows(registry, text), name)):
        raise ImpError(f"There is no {registry.noun} {name}. `imp registry list` shows them.")
    return row


def _columns(registry: Registry, width: int) -> list[str]:
    """An older table of components has no role."""
    return [column for column in registry.columns if column != "role" or width > 8]


def _rows(registry: Registry, text: str) -> list[Row]:
    page, found = Page(text), []
    for line in (each.line for each in read_components(text)):  # it finds the rows of either table
        written = tables.row(page, line - 1).cells
        cells = dict.fromkeys(registry.columns, "")
        cells |= zip(_columns(registry, len(written)), map(words.filled, written), strict=False)
        cells |= {column: cells[column].lower() for column in registry.choices}
        link = next(links(cells["name"]), None)
        cells["name"] = words.plain(link.text) if link else cells["name"]
        if registry is EXAMPLE:
            is_local = link and link.target.endswith(".md") and "://" not in link.target
            cells["notes"] = (
                f"{_SHELF}/{link.target.removeprefix('./') if link and is_local else _notes(cells['name'])}"
            )
        if "0000-" not in written[0]:  # a sample of the format
            found.append(Row(line, cells))
    return found


def _notes(name: str) -> str:
    return re.sub(r"[\W_]+", "-", words.unaccented(name).lower()).strip("-") + "/NOTES.md"


def _written(column: str, value: str) -> str:
    """Backticks keep a path's underscores and brackets from being read as Markdown."""
    return f"`{value}`" if value and column in ("file", "install") and "`" not in value else value


def _changed(registry: Registry, text: str, row: Row, values: Mapping[str, str]) -> str:
    page = Page(text)
    columns = enumerate(_columns(registry, len(tables.row(page, row.line - 1).cells)))
    due = {
        at: _written(name, values[name])
        for at, name in columns
        if values.get(name) not in (None, row.cells[name])
    }
    return page.edited({row.line - 1: [tables.with_cells(page, row.line - 1, due)]})


def _added(project: Project, registry: Registry, text: str, name: str, values: Mapping[str, str]) -> str:
    if registry is EXAMPLE:
        cells = {"name": f"[{name}]({_notes(name)})", "status": "referenced", "license": "n/a", **values}
    else:
        is_there = values.get("file") and (project.root / values["file"]).exists()
        cells = {"name": name, "status": "installed" if is_there else "planned", "role": "default", **values}
    page = Page(text if text.strip() else _blank(registry))
    at, width, head = _room(registry, page)
    row = tables.as_row(_written(column, cells.get(column, "")) for column in _columns(registry, width))
    return page.edited({at: [page.lines[at], *head, row]})


def _room(registry: Registry, page: Page) -> tuple[int, int, list[str]]:
    """The line below which a row goes, its number of cells, and the header if the table has none yet."""
    if found := read_components(page.raw(page.whole)):
        return found[-1].line - 1, len(tables.row(page, found[-1].line - 1).cells), []
    inside = registry_lines(page)
    if table := next((each for each in tables.tables(page, inside) if len(each.header.cells) > 6), None):
        return table.last, len(table.header.cells), []
    head = [line for line in _blank(registry).splitlines() if line.startswith("|")]
    return page.trimmed(inside).stop - 1, len(registry.columns), ["", *head]


def _blank(registry: Registry) -> str:
    return asset(f"harness/scaffold/{registry.path.removeprefix('ai-docs/').removesuffix('.md')}")
