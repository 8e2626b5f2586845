"""A scan as a report, and as SARIF."""

from typing import Any

from runtime.audits.facts import Facts
from runtime.audits.findings import (
    Evidence,
    Finding,
    Level,
    Report,
    Section,
    failed,
    passed,
    skipped,
    unknown,
)
from runtime.audits.scan.rules import KEYS, RULES, SEVERITIES, Rule, Severity
from runtime.audits.scan.search import Hit, Scan
from runtime.base import text

_LEVELS: dict[Severity, Level] = {"high": "blocker", "medium": "warn", "low": "info"}
_SARIF_LEVELS: dict[Severity, str] = {"high": "error", "medium": "warning", "low": "note"}


def scan_report(facts: Facts, fail_on: Severity = "high") -> Report:
    scan = facts.scan
    sections = [
        Section(
            severity.title(),
            [
                rule_finding(scan, rule).named(rule.id, _LEVELS[severity], facts.mask)
                for rule in RULES
                if rule.severity == severity
            ],
        )
        for severity in SEVERITIES
    ]
    if gap := coverage(scan):
        sections.append(Section("Not checked", [gap.named("scan_coverage", "warn", facts.mask)]))
    counts: dict[str, int] = {
        severity: sum(hit.rule.severity == severity for hit in scan.hits) for severity in SEVERITIES
    }
    found = ", ".join(f"{number} {severity}" for severity, number in counts.items() if number)
    verdict = f"{found or 'Nothing found'} in {text.count(scan.files, 'file')}"
    verdict += f" · {scan.waived} waived" * bool(scan.waived) + f" · {len(scan.unread)} unread" * bool(
        scan.unread
    )
    data = {
        "findings": [_as_json(hit, facts) for hit in scan.hits],
        "summary": {
            **counts,
            "total": len(scan.hits),
            "waived": scan.waived,
            "files": scan.files,
            "sources": scan.sources,
            "other_languages": len(scan.foreign),
        },
        "unread": [{"file": each.file, "reason": each.text} for each in scan.unread],
        "rules": [{"id": rule.id, "severity": rule.severity, "description": rule.about} for rule in RULES],
    }
    is_bad = any(counts[severity] for severity in SEVERITIES[: SEVERITIES.index(fail_on) + 1])
    return Report("scan", "Scan", verdict, not is_bad and not scan.unread, sections, data)


def rule_finding(scan: Scan, rule: Rule) -> Finding:
    if hits := [hit.evidence for hit in scan.hits if hit.rule is rule]:
        # No run can replace a key at its provider.
        command = "" if rule is KEYS else f"imp run build_test 'Mend what imp scan reports as {rule.id}'"
        return failed(f"{rule.about}, in {text.count(len(hits), 'place')}.", rule.fix, command, hits)
    if scan.unread:
        return unknown(f"None in the files that could be read; {len(scan.unread)} could not.")
    if not (scan.files if rule is KEYS else scan.sources):
        return skipped("There is no file to search." if rule is KEYS else "There is no JavaScript or Python.")
    return passed("None found.")


def coverage(scan: Scan) -> Finding | None:
    evidence = [*scan.unread, *(Evidence("Searched only for keys", path) for path in scan.foreign)]
    if scan.unread:
        summary = f"{text.count(len(scan.unread), 'file')} could not be read."
        return unknown(summary, "Make each readable, or have git ignore it.", evidence=evidence)
    if scan.foreign:
        summary = f"No rule knows the language of {text.count(len(scan.foreign), 'source file')}."
        return unknown(summary, "Run a scanner for that language too.", evidence=evidence)
    return None


def sarif(facts: Facts) -> dict[str, Any]:
    from runtime.audits.sarif import Result, document
    from runtime.audits.sarif import Rule as SarifRule

    prefix, scan = facts.git.maybe("rev-parse", "--show-prefix") or "", facts.scan
    rules = [SarifRule(rule.id, rule.about, rule.fix, _SARIF_LEVELS[rule.severity]) for rule in RULES]
    results = [
        Result(
            hit.rule.id,
            _SARIF_LEVELS[hit.rule.severity],
            f"{facts.mask.text(hit.message)}.",
            prefix + hit.file,
            hit.line,
        )
        for hit in scan.hits
    ]
    return document("imp scan", rules, results, [(prefix + each.file, each.text) for each in scan.unread])


def _as_json(hit: Hit, facts: Facts) -> dict[str, Any]:
    return {
        "ruleId": hit.rule.id,
        "severity": hit.rule.severity,
        "file": hit.file,
        "line": hit.line,
        "message": facts.mask.text(hit.message),
        "fix": hit.rule.fix,
    }
