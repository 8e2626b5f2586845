"""`imp wiki`: which pages the code has outgrown, and stamping those that were reread."""

import posixpath
import shlex
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from runtime.audits.digests import WIKI, FrontMatter, WikiPage, digest, read_pages
from runtime.audits.facts import Facts
from runtime.audits.findings import Evidence, Finding, Report, Section, failed, passed, unknown
from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.plan.records.store import rewrite
from runtime.plan.sources import Source
from runtime.plan.words import key
from runtime.project import Project

PLAN = f"{WIKI}/wiki-plan.yaml"


def wiki_report(facts: Facts, stamped: Sequence[str] = ()) -> Report:
    pages = facts.wiki
    counts = Counter(page.status for page in pages)
    summary = {status: counts[status] for status in ("fresh", "stale", "unverifiable")}
    findings = [_finding(page).named(page_name(page.file), "warn", facts.mask) for page in pages]
    missing, planned = _unwritten(facts)
    sections = [
        Section("Pages", findings, "" if pages else f"Each page in {WIKI}/ names the code that it describes.")
    ]
    if planned:
        sections.append(Section("Planned", [planned.named("wiki_plan", "info", facts.mask)]))
    verdict = ", ".join(f"{number} {status}" for status, number in summary.items() if number) or "No pages"
    data = {
        "pages": [{**page._asdict(), "reason": facts.mask.text(page.reason)} for page in pages],
        "summary": {**summary, "total": len(pages), "plannedMissing": missing},
        "stamped": list(stamped),
    }
    return Report("wiki", "Wiki", verdict, not counts["stale"], sections, data)


def stamp(project: Project, names: Sequence[str] = ()) -> list[str]:
    """Record the digest and today's date on the stale pages, or on those of them that are named."""
    pages = read_pages(project.root)
    chosen = {_named(pages, name).file for name in names}
    stale = [page.file for page in pages if page.status == "stale" and (not names or page.file in chosen)]
    for path in stale:
        if not (project.root / path).stat().st_mode & 0o200:
            raise ImpError(f"{path} is read-only, so nothing was stamped. Make it writable.")
    for path in stale:
        rewrite(project, path, partial(_stamped, project.root))
    return stale


def _stamped(root: Path, page: str) -> str:
    front = FrontMatter(page)
    return front.stamped(digest(root, front.sources), date.today().isoformat()) if front.sources else page


def page_name(path: str) -> str:
    return path.removeprefix(f"{WIKI}/").rpartition(".")[0] or path


def _named(pages: Sequence[WikiPage], name: str) -> WikiPage:
    for page in pages:
        if name == page_name(page.file) or f"/{page.file}".endswith(f"/{posixpath.normpath(name)}"):
            return page
    known = text.listing([page_name(page.file) for page in pages], 10) or "none"
    raise UsageError(f"The wiki has no page {name!r}. It has {known}.")


def _finding(page: WikiPage) -> Finding:
    here = Evidence("The page", page.file)
    if page.status == "unverifiable":
        return unknown(f"Unverifiable. {page.reason}", "Mend its `sources:`, then stamp it.", evidence=[here])
    if page.status == "fresh":
        return Finding("pass", f"Fresh. It describes {text.listing(list(page.sources))}.", evidence=[here])
    return failed(
        f"Stale. {page.reason}",
        "Bring the page up to date, then stamp it.",
        f"imp wiki --stamp {shlex.quote(page_name(page.file))}",
        [here, *(Evidence("A source", source) for source in page.sources)],
    )


def _unwritten(facts: Facts) -> tuple[list[str], Finding | None]:
    """The pages that the wiki's plan promises and that have no file."""
    if not (facts.root / PLAN).is_file():
        return [], None
    source = Source.read(facts.root, PLAN)
    try:
        plan = YAML(typ="base", pure=True).load(source.text)
    except (YAMLError, ValueError, TypeError, RecursionError):
        plan = source.fault = "It is not valid YAML."
    if source.fault:
        return [], unknown(f"{PLAN} cannot be read. {source.fault}", evidence=[Evidence("", PLAN)])
    entries = plan.get("pages") if isinstance(plan, dict) else None
    written = {key(page_name(page.file)) for page in facts.wiki}
    names = [_planned_name(entry) for entry in entries] if isinstance(entries, list | dict) else []
    if missing := [name for name in names if name and key(name) not in written]:
        summary = f"Planned, and not written: {text.listing(missing)}."
        return missing, failed(
            summary, "Write them, or drop them from the plan.", "/absorb", [Evidence("", PLAN)]
        )
    return [], passed("Every planned page is written.") if names else None


def _planned_name(entry: object) -> str:
    if isinstance(entry, dict):
        entry = next((entry[name] for name in ("file", "slug", "name", "title") if name in entry), "")
    return str(entry).removeprefix(f"{WIKI}/").removesuffix(".md")
