"""The six sections, and the rung that the project has reached."""

import re
from collections.abc import Sequence
from typing import Literal

from runtime.audits.checks import run_checks
from runtime.audits.facts import Facts
from runtime.audits.findings import Finding, Report, Section
from runtime.audits.launch import production, safety, versioning, work
from runtime.base import text
from runtime.base.errors import ImpError

Rung = Literal["local", "beta", "production", "unknown"]

SECTIONS = {
    "Versioning": versioning.CHECKS,
    "Work": work.CHECKS,
    "Secrets": safety.SECRETS,
    "Security": safety.SECURITY,
    "Production": production.PRODUCTION,
    "Operations": production.OPERATIONS,
}


def launch_report(facts: Facts) -> Report:
    found = {title: run_checks(facts, checks) for title, checks in SECTIONS.items()}
    sections = [
        Section(title, findings, "" if findings else "Nothing here applies to this stack.")
        for title, findings in found.items()
    ]
    words = [finding.look.word for findings in found.values() for finding in findings]
    names = {"blockers": "blocker", "warns": "warning", "notes": "note"}
    summary = {name: words.count(names.get(name, name)) for name in (*names, "unknown", "passed", "skipped")}
    rung = _rung(facts, found["Production"])
    verdict = [
        f"{rung} rung",
        text.count(summary["blockers"], "blocker"),
        text.count(summary["warns"], "warning"),
    ]
    verdict += [f"{summary['unknown']} unknown"] * bool(summary["unknown"])
    checks = [{"section": title, **each.as_json()} for title, findings in found.items() for each in findings]
    data = {"rung": rung, "checks": checks, "summary": summary}
    return Report(
        "launch-check", "Launch check", " · ".join(verdict), not _in_the_way(sections), sections, data
    )


def blockers(facts: Facts) -> list[Finding]:
    """What is in the way, with no work for the checks that can only warn."""
    return _in_the_way(
        [
            Section(title, run_checks(facts, (check for check in checks if check.level == "blocker")))
            for title, checks in SECTIONS.items()
        ]
    )


def _in_the_way(sections: Sequence[Section]) -> list[Finding]:
    """Blockers that failed or could not be checked. Production's settings are at the host, and seldom can."""
    return [
        finding
        for section in sections
        for finding in section.findings
        if finding.level == "blocker"
        and (finding.status == "fail" or (finding.status == "unknown" and section.title != "Production"))
    ]


def _rung(facts: Facts, findings: Sequence[Finding]) -> Rung:
    try:
        if facts.has("server"):
            is_out = bool(production.host(facts))
            is_final = all(each.status == "pass" for each in findings if each.level == "blocker")
        else:
            tag = production.release(facts)
            is_out, is_final = bool(tag), re.search(r"(?<![\d.])[1-9]\d*(?:\.\d+)+$", tag) is not None
    except (ImpError, OSError):
        return "unknown"  # the checks say what could not be read
    return "local" if not is_out else "production" if is_final else "beta"
