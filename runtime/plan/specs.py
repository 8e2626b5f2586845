"""A spec, and which of its requirements have a test."""

import re
from typing import Literal

from runtime.base.patterns import lazy
from runtime.plan import words
from runtime.plan.page import Page
from runtime.plan.tables import tables
from runtime.plan.tasks import slug_title, title_heading
from runtime.plan.values import Spec, Trace
from runtime.plan.words import number_of

_ID = lazy(r"\b(?:N?FR|RN?F)-\d+\b", re.IGNORECASE)
_NO_TEST = ("tbd", "todo", "pending", "pendente", "missing")


def read_spec(path: str, text: str) -> Spec:
    number, page = number_of(path) or 0, Page(text)
    heading, prose = title_heading(page, number), "\n".join(page.prose)
    values = {name: field.value for name, field in page.fields(page.whole).items()}
    dates = (re.search(rf"(?i)\b{name}\W+(\d{{4}}-\d\d-\d\d)", prose) for name in ("Created", "Updated"))
    created, updated = (found[1] if found else "" for found in dates)
    return Spec(
        number,
        words.plain(heading.text if heading else "") or slug_title(path),
        _status(values.get("status", "")),
        created,
        updated,
        words.task_numbers(values.get("tasks", "")) or (),
        "mermaid" in page.code.values(),
        tuple(item.text for item in page.items(page.section("Gate log") or range(0))),
        _traces(page),
        path,
    )


def _status(text: str) -> Literal["draft", "defined", "in-progress", "done"]:
    status = words.status(text)
    if status == "in-progress" or status == "done":
        return status
    return "defined" if words.key(text).startswith(("defined", "definid")) else "draft"


def _traces(page: Page) -> tuple[Trace, ...]:
    wording = {}
    for item in page.items(page.section("Requirements", "Requisitos") or range(0)):
        if found := _ID.match(text := item.text.lstrip("*_`")):
            wording[found[0].upper()] = text[found.end() :].lstrip("*_`:.—–- ")
    traces = []
    for table in tables(page):
        requirement = table.column("Requirement", "Requirements", "Requisito")
        test = table.column("Test", "Tests", "Test file", "Teste", "Testes")
        scenario = table.column("Scenario", "Scenarios", "Cenário", "Cenários")
        for row in table.rows if requirement is not None and test is not None else ():
            if name := words.plain(row.cell(requirement)):
                file = words.plain(row.cell(test))
                covered = bool(words.filled(file)) and words.key(file) not in _NO_TEST
                traces.append(Trace(name, row.cell(scenario), file, covered, wording.get(name.upper(), "")))
    # A requirement that the table leaves out has no test either.
    traced = {name.upper() for trace in traces for name in _ID.findall(trace.requirement)}
    return (
        *traces,
        *(Trace(name, "", "", False, text) for name, text in wording.items() if name not in traced),
    )
