"""`ai-docs/stack.md`, and the few lines of it that every agent loads through `AGENTS.md`."""

import re

from runtime.base.errors import ImpError
from runtime.plan import words
from runtime.plan.page import Page
from runtime.plan.record_pages import read_stack
from runtime.plan.rewrite import ticked_line
from runtime.plan.stack.catalog import (
    FREE,
    LATER,
    LAYERS,
    NONE,
    REST,
    TECHNOLOGIES,
    UNSEEN,
    WORDS,
    Stack,
    label_of,
    layer_named,
    option_named,
    technologies_of,
)
from runtime.plan.tables import as_row, tables, with_cells
from runtime.plan.values import STACK

_HEAD = """\
# Stack

What this project is built with. Agents read it before they plan or build.
To change a layer, run `imp init --stack LAYER=OPTION`, or edit the table and run `imp update`.

## Summary

| Layer | Choice | Local docs |
|---|---|---|
"""
_DETAILS = "Technologies"


def new_document(stack: Stack) -> str:
    shown = [layer for layer in LAYERS if layer != REST or stack.get(REST, UNSEEN) != UNSEEN]
    rows = "".join(f"| {LAYERS[layer].label} | {_cell(stack.get(layer, LATER))} | — |\n" for layer in shown)
    return _with_details(_HEAD + rows, {}, stack)


def read_choices(text: str) -> dict[str, str]:
    """The rows that name one of the catalog's layers."""
    stack: dict[str, str] = {}
    for row in read_stack(text):
        if layer := _layer_of(row.layer):
            said = UNSEEN if row.choice == WORDS[UNSEEN] else FREE + row.choice
            name = re.sub(r"\s*\(.*\)$", "", row.choice)  # "Next.js (App Router)"
            stack.setdefault(layer, (option_named(layer, name) or said) if row.decided else LATER)
    return stack


def with_choices(text: str, stack: Stack) -> str:
    """The document with the rows that differ rewritten. All that its author added stays."""
    before = read_choices(text)
    for layer in (layer for layer in LAYERS if stack.get(layer, LATER) != before.get(layer, LATER)):
        text = _with_row(Page(text), layer, stack[layer])
    return _with_details(text, before, stack)


def mirror(text: str) -> str:
    rows = [row for row in read_stack(text) if row.layer != "Open"]
    decided = [row for row in rows if row.decided and row.choice not in (WORDS[NONE], WORDS[UNSEEN])]
    lines = ["## Stack", "", *(f"- {row.layer}: {row.choice}" for row in decided), *[""] * bool(decided)]
    if undecided := ", ".join(row.layer for row in rows if not row.decided):
        lines.append(
            f"Not decided: {undecided}. If your work needs one of these, ask; do not pick one yourself."
        )
    return "\n".join([*lines, f"The details are in `{STACK}`."])


def _layer_of(label: str) -> str | None:
    return layer_named(label) or layer_named(re.split(r"[\s/(:]", label.strip())[0])


def _cell(choice: str) -> str:
    return "◌ " * (choice == LATER) + label_of(choice)


def _with_row(page: Page, layer: str, choice: str) -> str:
    for table in tables(page, page.section("Summary", "Resumo")):
        name, cell = table.column("Layer", "Camada"), table.column("Choice", "Escolha")
        if name is None or cell is None:
            continue
        row = next((row for row in table.rows if _layer_of(row.cell(name)) == layer), None)
        docs = table.column("Local docs", "Docs", "Docs locais")
        values = {cell: _cell(choice)} | ({} if docs is None else {docs: ""})
        if row:
            changed = {row.line: [with_cells(page, row.line, values)]}
        else:
            values[name] = LAYERS[layer].label
            new = as_row(values.get(column, "") for column in range(len(table.header.cells)))
            changed = {table.last: [page.lines[table.last], new]}
        pending = page.section("Pending", "Pendente") if choice != LATER else None
        for item in page.items(pending or range(0)):
            if item.ticked is False and _layer_of(item.text) == layer:
                changed[item.lines.start] = [ticked_line(page.lines[item.lines.start], True)]
        return page.edited(changed)
    raise ImpError(
        f"{STACK} has no table of `Layer | Choice` under `## Summary`. Add one, or delete the file."
    )


def _with_details(text: str, before: Stack, after: Stack) -> str:
    old, new = technologies_of(before), technologies_of(after)
    for name in old.keys() - new.keys():  # one that someone has added to stays
        page = Page(text)
        for heading in page.headings:
            lines = range(heading.line, page.body(heading).stop)
            if [page.lines[number] for number in page.trimmed(lines)] == _details(name):
                text = page.edited({number: [] for number in lines})
    for name in (name for name in new if name not in old):
        page = Page(text)
        if all(words.key(heading.text) != words.key(new[name].label) for heading in page.headings):
            section = page.section(_DETAILS)
            if section is None:
                text = page.appended([f"## {_DETAILS}", "", *_details(name)])
            else:
                last = page.trimmed(section).stop - 1
                text = page.edited({last: [page.lines[last], "", *_details(name)]})
    return text


def _details(name: str) -> list[str]:
    entry = TECHNOLOGIES[name]
    server = entry.mcp.get("url") or " ".join([str(entry.mcp.get("command", "")), *entry.mcp.get("args", [])])
    facts = {
        "Role": entry.about,
        "Docs": entry.docs,
        "Variables": ", ".join(f"`{variable}`" for variable in entry.env),
        "CLI": entry.cli and f"`{entry.cli.program}`",
        "Skills": entry.skills and f"`{entry.skills.source}`",
        "MCP server": server and f"`{server}`",
    }
    return [f"### {entry.label}", "", *(f"- {label}: {fact}" for label, fact in facts.items() if fact)]
