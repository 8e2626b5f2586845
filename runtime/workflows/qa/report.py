"""The QA report, as Markdown in which what tests, pages and agents said stays text."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from runtime.agents.reports import ReviewOutput
from runtime.base import text
from runtime.base.text import bullets, fenced
from runtime.workflows.qa.results import WIDTHS, Case, Results, widths_of
from runtime.workflows.qa.subject import Subject

_MOST_FAILURES = 30


@dataclass
class Verdict:
    results: Results
    audit: ReviewOutput | None = None  # only a green result gets one
    caveats: list[str] = field(default_factory=list)

    @property
    def complaints(self) -> list[str]:
        refused = self.audit.objections if self.audit and not self.audit.accepts else []
        return [*self.results.complaints, *(f"The reviewer: {' '.join(each.split())}" for each in refused)]


def render(subject: Subject, verdict: Verdict, facts: dict[str, str], root: Path) -> str:
    results = verdict.results
    labels = {"Status": "failed" if verdict.complaints else "passed", "Scope": subject.key, **facts}
    parts = [
        f"# QA {subject.key} — {escaped(subject.title)}",
        bullets(f"{name}: {escaped(value)}" for name, value in labels.items()),
        *(f"Note: {caveat}" for caveat in verdict.caveats),
        f"## Results\n\n{results.tally.capitalize()}.",
        *([_table(results)] if results.cases else []),
        *([] if results.passed else ["## Failures", failures(results, root)]),
        "## Audit",
        _audit(verdict),
    ]
    return "\n\n".join(parts) + "\n"


def failures(results: Results, root: Path | None = None) -> str:
    """With `root`, each names its screenshots and videos, from there."""
    parts = [fenced(fault) for fault in results.faults]
    by_test: dict[str, list[Case]] = {}
    for case in results.failed:
        by_test.setdefault(case.name, []).append(case)
    for name, cases in list(by_test.items())[:_MOST_FAILURES]:
        # An error is given once, though its log of calls differs from width to width.
        errors = {error.partition("Call log:")[0]: error for case in cases for error in case.errors}
        files = [f"`{os.path.relpath(file, root)}`" for case in cases for file in case.files if root]
        parts += [f"### {escaped(name)} at {widths_of(cases)}", *map(fenced, errors.values()), bullets(files)]
    if (rest := len(by_test) - _MOST_FAILURES) > 0:
        parts.append(f"And {rest} more.")
    return "\n\n".join(filter(None, parts))


def escaped(line: str) -> str:
    """As one line, with nothing in it that Markdown would act on."""
    return re.sub(r"[\\`*_\[\]<>|&~#]", r"\\\g<0>", " ".join(text.printable(line).split()))


def _table(results: Results) -> str:
    rows: dict[str, dict[int, str]] = {}
    for case in results.cases:
        rows.setdefault(case.name, {})[case.width] = "**failed**" if case.status == "failed" else case.status
    lines = [["Test", *(f"{width} px" for width in WIDTHS)], ["---"] * (len(WIDTHS) + 1)]
    lines += [[escaped(name), *(row.get(width, "") for width in WIDTHS)] for name, row in rows.items()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _audit(verdict: Verdict) -> str:
    if not (audit := verdict.audit):
        return "It was skipped." if verdict.results.passed else "Only a green result is audited."
    found = [f"Blocking: {each}" for each in audit.blocking]
    found += [f"{'Met' if each.met else 'Not met'}: {each}" for each in audit.findings]
    said = f"{'Approved' if audit.accepts else 'Not approved'}. {escaped(audit.summary)}"
    return f"{said.strip()}\n\n{bullets(map(escaped, found))}".strip()
