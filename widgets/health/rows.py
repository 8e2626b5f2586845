"""A report as the rows of a list, and each row's page."""

from collections.abc import Sequence
from typing import NamedTuple

from runtime.audits.findings import LEGEND, Evidence, Finding, Report, Section, Table
from widgets.spans import Line, Row, column, spread

FIGURES = "Figures"


class Entry(NamedTuple):
    title: str
    section: Section | None = None  # with no finding, the entry is its heading
    finding: Finding | None = None
    tables: Sequence[Table] = ()


def entries(report: Report, sought: Sequence[str], hides_passed: bool) -> dict[str, Entry]:
    """By a key that lasts from one check to the next."""
    is_narrowed = bool(sought or hides_passed)
    found = {FIGURES: Entry(FIGURES, tables=report.tables)} if report.tables and not is_narrowed else {}
    for section in report.sections:
        kept = {
            f"{section.title}/{each.id}": Entry(each.title, section, each)
            for each in section.findings
            if not (hides_passed and each.status in ("pass", "skip")) and _has_words(each, sought)
        }
        if kept or not is_narrowed:
            found |= {section.title: Entry(section.title, section), **kept}
    return found


def entry_row(entry: Entry, names: int, width: int) -> list[Row]:
    """`names` is the width of the column of ids."""
    if finding := entry.finding:
        look = finding.look
        words: Row = [(finding.summary, "plain" if finding.status in ("fail", "unknown") else "quiet")]
        return [[(f" {look.mark} ", look.tone), *column(finding.title, names, look.tone), *words]]
    if entry.section:
        note = entry.section.note if entry.section.findings else ""
        return [spread([(entry.title, "strong")], [(note, "strong")], width)]
    return [[(entry.title, "strong"), (f"  {' · '.join(table.title for table in entry.tables)}", "quiet")]]


def evidence_row(evidence: Evidence, width: int) -> list[Row]:
    """A long path loses its start, since its end says more."""
    place, room = evidence.place, width * 2 // 3 if evidence.text else width
    place = place if len(place) <= room else f"…{place[1 - room :]}"
    return [[(place, "phase"), ("  " * bool(place) + evidence.text, "plain")]]


def page(entry: Entry) -> list[Line]:
    if finding := entry.finding:
        lines = [
            Line(
                finding.summary, "strong", [(f"{finding.look.mark} {finding.look.word}  ", finding.look.tone)]
            )
        ]
        lines += [Line(finding.fix, lead=[("→ ", "quiet")])] * bool(finding.fix)
        lead = "Tell your agent: " if finding.is_for_an_agent else "$ "
        return lines + [Line(finding.command, "phase", [(lead, "quiet")])] * bool(finding.command)
    if section := entry.section:
        lines = [Line(section.note, "strong")] * bool(section.note)
        lines += [
            Line(each.summary, lead=[(f"{each.look.mark} ", each.look.tone)]) for each in section.findings
        ]
        return [*lines, Line(), Line(LEGEND, "quiet")]
    lines = []
    for table in entry.tables:
        header, *rows = table.aligned()
        lines += [Line(table.title, "phase"), Line(header, "quiet", wraps=False)]
        lines += [
            *(Line(row, wraps=False) for row in rows),
            *[Line(table.note, "quiet")] * bool(table.note),
            Line(),
        ]
    return lines[:-1]


def _has_words(finding: Finding, sought: Sequence[str]) -> bool:
    places = (f"{each.place} {each.text}" for each in finding.evidence)
    words = " ".join([finding.id, finding.title, finding.summary, *places]).casefold()
    return all(word in words for word in sought)
