"""`imp health`: how well the loop from a written goal to delivered work is doing, in five dimensions."""

from typing import NamedTuple

from runtime.audits import criteria
from runtime.audits.checks import Check, run_checks
from runtime.audits.facts import Facts
from runtime.audits.findings import Finding, Report, Section
from runtime.audits.launch import versioning, work
from runtime.audits.rates import rate_tables, rates
from runtime.base.errors import ImpError
from runtime.config.detect.manifests import CHECKS

STATUSES = ("strong", "partial", "weak", "unknown")


class Dimension(NamedTuple):
    id: str
    question: str
    criteria: tuple[Check, ...]


DIMENSIONS = (
    Dimension(
        "task_understanding",
        "Does work start from a written goal?",
        (
            *(criteria.prd_written, criteria.specs_defined, criteria.traceability),
            *(criteria.task_index, criteria.tasks_verifiable),
        ),
    ),
    Dimension(
        "controlled_execution",
        "Do runs reach their goal, on a decided stack?",
        (criteria.runs_accepted, criteria.runs_settled, work.stack_decided),
    ),
    Dimension(
        "change_validation",
        "Are changes proved inside a run?",
        (work.quality_scripts, *map(criteria.gate, CHECKS)),
    ),
    Dimension(
        "reliable_delivery",
        "Could the work be delivered today?",
        (
            *(criteria.launch_blockers, versioning.clean_tree, versioning.git_remote, versioning.pushed),
            *(versioning.ci_workflow, work.test_credentials),
        ),
    ),
    Dimension(
        "learning_capture",
        "Is what was decided and learned written down?",
        (criteria.decisions_closed, criteria.inbox_drained, work.registry_planned, work.wiki_fresh),
    ),
)


def health_report(facts: Facts) -> Report:
    sections, dimensions, gaps = [], [], []
    for id, question, checks in DIMENSIONS:
        findings = [_criterion(finding) for finding in run_checks(facts, checks)]
        score = sum(each.status == "pass" for each in findings)
        most = sum(each.status != "unknown" for each in findings)
        status = _status(score, most)
        gaps += [f"{each.id}: {each.summary}" for each in findings if each.status == "unknown"]
        note = f"{status}, {score} of {most}" if most else status
        sections.append(Section(id.replace("_", " ").capitalize(), findings, note))
        shown = [each.as_json() for each in findings]
        dimensions.append(
            {"id": id, "question": question, "status": status, "score": score, "max": most, "findings": shown}
        )
    try:
        found = facts.mask(rates(facts.played))
    except ImpError:
        found = rates([])  # the criteria that read the trace have said why it cannot be
    statuses = [each["status"] for each in dimensions]
    verdict = ", ".join(f"{statuses.count(each)} {each}" for each in STATUSES if each in statuses)
    data = {"dimensions": dimensions, "gaps": gaps, "rates": found}
    return Report(
        "loop-health", "Health", verdict, "weak" not in statuses, sections, data, rate_tables(found)
    )


def _criterion(finding: Finding) -> Finding:
    """All weigh the same here, and one whose evidence is absent is unknown."""
    return finding._replace(level="warn", status="unknown" if finding.status == "skip" else finding.status)


def _status(score: int, most: int) -> str:
    if not most:
        return "unknown"
    return "strong" if score * 10 >= most * 8 else "partial" if score * 10 >= most * 4 else "weak"
