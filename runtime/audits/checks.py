"""A check is a function from the facts to a finding, and its name is the finding's id."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from runtime.audits.facts import Facts
from runtime.audits.findings import Finding, Level, unknown
from runtime.base.errors import ImpError

Judge = Callable[[Facts], Finding | None]  # None: it is not about a project of this kind


class Check(NamedTuple):
    id: str
    level: Level
    judge: Judge


def check(level: Level = "warn") -> Callable[[Judge], Check]:
    return lambda judge: Check(judge.__name__, level, judge)


def run_checks(facts: Facts, checks: Iterable[Check]) -> list[Finding]:
    """A check whose input cannot be read is unknown, and the others still run."""
    findings = []
    for id, level, judge in checks:
        try:
            finding = judge(facts)
        except (ImpError, OSError) as error:
            finding = unknown(str(error).replace(f"{facts.root}/", ""))
        if finding:
            findings.append(finding.named(id, level, facts.mask))
    return findings
