"""The research ledger: for one technology, what was looked for, what was found, and where."""

import re
from typing import NamedTuple

from runtime.base.errors import ImpError, UsageError
from runtime.base.markdown import label
from runtime.plan import words
from runtime.plan.page import Page
from runtime.plan.records import store
from runtime.plan.sources import stamps
from runtime.plan.tables import Table, as_row, tables
from runtime.plan.values import DOCS
from runtime.project import Project

RESEARCH = f"{DOCS}/research"
DIMENSIONS = ("docs", "skills", "cli", "mcp")


class Finding(NamedTuple):
    dimension: str
    found: str  # empty: it was looked for, and there is none
    source: str


class Ledger(NamedTuple):
    tech: str
    file: str
    status: str
    findings: list[Finding]

    @property
    def missing(self) -> list[str]:
        seen = {finding.dimension for finding in self.findings if finding.source}
        return [name for name in DIMENSIONS if name not in seen]


def ledgers(project: Project, tech: str = "") -> list[Ledger]:
    paths = [_path(tech)] if tech else sorted(stamps(project.root, RESEARCH))
    found = [(path, store.text_of(project.root, path)) for path in paths]
    return [_ledger(path, text) for path, text in found if tech or _is_ledger(text)]


def open_ledger(project: Project, tech: str) -> Ledger:
    """An open one goes on. A closed one starts a new round, for which its old findings do not count."""
    path, now = _path(tech), store.now()

    def edit(text: str) -> str:
        if not text.strip():
            text = f"---\ntech: {_name(path)}\nstatus: new\n---\n\n# Research — {_name(path)}\n"
        if _ledger(path, text).status == "open" and (_round(page := Page(text)) or _entries(page)):
            return text
        table = ["| Dimension | Found | Source |", "|---|---|---|"]
        text = Page(text).appended([f"## Findings of {now}", "", *table])
        return store.with_front(text, status="open", opened=now, closed="")

    return _ledger(path, store.rewrite(project, path, edit))


def add_finding(project: Project, tech: str, dimension: str, found: str | None, source: str) -> Ledger:
    """`found` is None where there is no such thing."""
    path = _path(tech)
    found = "none" if found is None else store.entry(project, found, "The finding", needed=True)
    if not words.filled(source := store.entry(project, source, "The source")):
        raise UsageError("The source is empty. Give the address, or say where you looked in vain.")

    def edit(text: str) -> str:
        page, before = Page(text), _open(path, text)
        if table := _round(page):
            text = page.edited({table.last: [page.lines[table.last], as_row([dimension, found, source])]})
        elif entries := _entries(page):
            entry = [
                f"### {dimension}",
                f"- Result: {found}",
                f"- Source: {source}",
                f"- When: {store.now()}",
            ]
            last = page.trimmed(entries).stop - 1
            text = page.edited({last: [page.lines[last], "", *entry]})
        if not [each for each in _ledger(path, text).findings[len(before.findings) :] if each.source]:
            raise ImpError(
                f"{path} has no table that would hold this. `imp research open {before.tech}` adds one."
            )
        return text

    return _ledger(path, store.rewrite(project, path, edit))


def close_ledger(project: Project, tech: str) -> Ledger:
    path = _path(tech)

    def edit(text: str) -> str:
        if missing := (ledger := _open(path, text)).missing:
            raise ImpError(
                f"The research on {ledger.tech} lacks {', '.join(missing)}. Look, and record it as in "
                f"`imp research log {ledger.tech} --dim {missing[0]} --none --source WHERE`, or with --found."
            )
        return store.with_front(text, status="closed", closed=store.now())

    return _ledger(path, store.rewrite(project, path, edit))


def _path(tech: str) -> str:
    spelt = words.unaccented(tech).lower().replace("+", "p").replace("#", "sharp").replace(".", "")
    if not 0 < len(name := re.sub(r"[\W_]+", "-", spelt).strip("-")) <= 60:
        raise UsageError(
            "Name the technology in at most 60 letters and digits, as in `imp research open neon`."
        )
    return f"{RESEARCH}/{name}.md"


def _name(path: str) -> str:
    return path.removeprefix(f"{RESEARCH}/").removesuffix(".md")


def _is_ledger(text: str) -> bool:
    return "status" in store.front_lines(Page(text))


def _round(page: Page) -> Table | None:
    """The last table of findings."""
    return next((each for each in reversed(list(tables(page))) if each.column("Dimension") is not None), None)


def _entries(page: Page) -> range | None:
    """impactus has no table, but a heading for each dimension below `## Findings`."""
    titles = (each for each in page.headings if each.level == 2 and words.key(each.text) == "findings")
    return next((range(each.last, page.body(each).stop) for each in titles), None)


def _ledger(path: str, text: str) -> Ledger:
    if not text:
        raise ImpError(f"There is no research on {_name(path)}. `imp research open {_name(path)}` starts it.")
    if not _is_ledger(text):
        raise ImpError(f"{path} is no ledger, as its front matter has no `status:`. Move it out of the way.")
    page, findings = Page(text), []
    if table := _round(page):
        for row in table.rows:
            name, found, source = (
                words.filled(row.cell(table.column(n))) for n in ("Dimension", "Found", "Source")
            )
            findings.append(Finding(words.key(name), found, source))
    elif entries := _entries(page):
        for heading in (each for each in page.headings if each.level == 3 and each.line in entries):
            entry = page.raw(page.body(heading))
            found, source = (words.filled(label(entry, name) or "") for name in ("Result", "Source"))
            findings.append(Finding(words.key(heading.text), found, source))
    status = words.key(page.lines[store.front_lines(page)["status"]].partition(":")[2])
    return Ledger(_name(path), path, status, findings)


def _open(path: str, text: str) -> Ledger:
    if (ledger := _ledger(path, text)).status != "open":
        raise ImpError(
            f"The research on {ledger.tech} is {ledger.status}. "
            f"`imp research open {ledger.tech}` starts it anew."
        )
    return ledger
