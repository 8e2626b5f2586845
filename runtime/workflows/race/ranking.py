"""Putting the survivors in order, each with the reason for its place."""

from collections.abc import Sequence
from itertools import pairwise

from runtime.base import text
from runtime.trace.standing import Standing
from runtime.workflows.race.cross import Survivor


def _marks(survivor: Survivor) -> list[tuple[float, str]]:
    """What is compared, in order. Less is better, and each has the words for being behind on it."""
    standing, evidence = survivor.standing, survivor.evidence
    verdict = evidence.verdict if evidence else None
    unproven = len(evidence.having("unproven")) if evidence else 0
    has_tests = bool(evidence.tests if evidence else survivor.files.tests)
    failed = text.listing(standing.failed, 3)
    return [
        (not survivor.parked.is_asked_for, "it cannot land without your word"),
        # Or having no tests, and names that fit nobody's, would be the safest way through the next.
        (not (has_tests or standing.passed), "it has no test that shows its change, and passes nobody's"),
        (len(standing.failed), f"it fails what others pass: {failed}"),
        (verdict != "proven", "its tests do not prove its change"),
        (not has_tests, "it has no new test that shows its change"),
        (verdict == "not_needed", "it changes nothing that the code does"),
        (unproven, "more of its change is unproven"),
        (standing.lines, "its change is larger"),
        (standing.seconds or 0, "it is as good, but took longer"),
    ]


def ranked(survivors: Sequence[Survivor]) -> list[Standing]:
    order = sorted(survivors, key=lambda each: [mark for mark, _ in _marks(each)])
    for rank, each in enumerate(order, 1):
        each.standing.rank, each.standing.why = rank, "The only one that the gates accepted."
    for ahead, behind in pairwise(order):
        pairs = zip(_marks(ahead), _marks(behind), strict=True)
        why = next(
            (said for (best, _), (mark, said) in pairs if mark != best), "it is as good, but named later"
        )
        behind.standing.why = f"Behind {ahead.standing.fda_id}: {why}."
        if ahead is order[0]:
            ahead.standing.why = f"Ahead of {behind.standing.fda_id}, since {_of_that(why)}."
    for standing in (each.standing for each in order if each.standing.disputed):
        tests = text.listing(standing.disputed, 3)
        standing.why += f" Disputed, and not counted: it fails {tests}, which only the author passes."
    return [each.standing for each in order]


def _of_that(clause: str) -> str:
    return (
        clause.replace("its ", "that one's ", 1) if not clause.startswith("it ") else f"that one {clause[3:]}"
    )
