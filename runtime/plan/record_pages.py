"""The plan's smaller files: the inbox, routes, the stack, components and decisions."""

import re
from bisect import bisect
from typing import Literal

from runtime.base.markdown import is_rule
from runtime.base.patterns import lazy
from runtime.plan import words
from runtime.plan.page import Page
from runtime.plan.tables import row, tables
from runtime.plan.values import Component, Decision, Layer, Note, Route
from runtime.plan.words import number_of

_State = Literal["implemented", "partial", "todo"]
_MARKS: dict[_State, str] = {"partial": "🔄", "todo": "⏳", "implemented": "✅"}
_STATES: dict[_State, re.Pattern[str]] = {
    "partial": lazy(r"🔄|partial|parcial|in progress"),
    "todo": lazy(r"⏳|to be implemented|a implementar|pend(?:ing|ente)|\bto ?do\b|\b(?:not|nao)\b"),
    "implemented": lazy(r"✅|\bimplement[ea]d|\bdone|\bpronto"),
}


def read_inbox(text: str) -> list[Note]:
    page, notes = Page(text), []
    for item in page.items():
        dated = re.match(r"(\d{4}-\d\d-\d\d)\s*[—–:-]+\s*", item.text)
        note = item.text[dated.end() :] if dated else item.text
        if item.ticked is not None and words.plain(note):
            notes.append(Note(dated[1] if dated else "", note, item.ticked, item.lines.start + 1))
    return notes


def read_routes(text: str) -> list[Route]:
    page = Page(text)
    routes: dict[str, Route] = {}
    rank, starts = ("todo", "partial", "implemented").index, [heading.line for heading in page.headings]
    for table in tables(page):
        path = table.column("Route", "Rota", "Path", "Caminho")
        component = table.column("Screen Component", "Component", "Componente", "Screen", "Tela")
        file = table.column("File Location", "File", "Location", "Arquivo")
        auth, status = (
            table.column("Auth Required", "Auth"),
            table.column("Status", "Notes", "Observações", "Notas"),
        )
        above = bisect(starts, table.header.line)
        heading = page.headings[above - 1].text if above else ""
        for each in table.rows:
            if name := words.plain(each.cell(path)):
                mark = next((mark for mark in _MARKS.values() if mark in page.prose[each.line]), "")
                state = _state(each.cell(status)) or _state(mark) or _state(heading) or "todo"
                if name not in routes or rank(state) > rank(routes[name].status):
                    cells = (words.filled(each.cell(column)) for column in (component, file, auth))
                    routes[name] = Route(name, next(cells), next(cells), next(cells), state, each.line + 1)
    return list(routes.values())


def _state(text: str) -> _State | None:
    marked = (state for state, mark in _MARKS.items() if mark in text)
    worded = (state for state, pattern in _STATES.items() if pattern.search(words.unaccented(text).lower()))
    return next(marked, None) or next(worded, None)


def read_stack(text: str) -> list[Layer]:
    page, layers = Page(text), []
    for table in tables(page, page.section("Summary", "Resumo")):
        layer, choice = table.column("Layer", "Camada"), table.column("Choice", "Escolha")
        docs = table.column("Local docs", "Docs", "Docs locais")
        for each in table.rows if layer is not None else ():
            chosen = words.filled(each.cell(choice))
            is_open = not chosen or re.search(r"(?i)◌|decide later|decidir depois", chosen)
            name, file = words.plain(each.cell(layer)), words.filled(each.cell(docs))
            layers.append(Layer(name, chosen.lstrip("◌ "), file, not is_open, each.line + 1))
    boxes = [item for item in page.items() if item.ticked is False]
    return layers + [Layer("Open", item.text, "", False, item.lines.start + 1) for item in boxes]


def registry_lines(page: Page) -> range:
    """From the start marker to the end marker. Where one is missing, the page's own start or end."""
    marks = {
        mark[1].lower(): number
        for number, line in enumerate(page.lines)
        if (mark := re.fullmatch(r"(?i)\s*<!--\s*registry:(start|end)\s*-->\s*", line))
    }
    return range(marks.get("start", 0), marks.get("end", len(page.lines)))


def read_components(text: str) -> list[Component]:
    """By position, as the markers may enclose rows with no header."""
    page, found = Page(text), []
    headers = {lines[0] for lines in page.tables}
    for number in registry_lines(page):
        cells = row(page, number).cells
        if len(cells) >= 7 and number not in headers and not is_rule(page.prose[number]):
            name, category, _, file, _, _, status, *rest = map(words.filled, cells)
            if name:
                found.append(Component(name, category, file, status, "".join(rest[-1:]), number + 1))
    return found


def read_decision(path: str, text: str) -> Decision | None:
    """None if its front matter names no command."""
    page = Page(text)
    pairs = (page.lines[number].partition(":") for number in page.front)
    values = {words.key(name): value.strip().strip("\"'") for name, _, value in pairs}
    if not values.get("command"):
        return None
    return Decision(
        number_of(path) or 0,
        values["command"],
        values.get("topic", ""),
        values.get("status", "").lower() or "open",
        sum(each.level == 3 and bool(re.match(r"\d+\.", each.text)) for each in page.headings),
        path,
    )
