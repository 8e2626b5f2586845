"""Finding out which pieces of a change the tests notice, with as few runs of them as will do."""

import time
from collections.abc import Sequence, Set
from contextlib import suppress
from typing import NamedTuple

from runtime.trace.evidence import Evidence, Place, State
from runtime.verify.checks import Checks
from runtime.verify.evidence.bench import Bench, Outcome, OutOfTime, Tests
from runtime.verify.evidence.change import Change
from runtime.verify.evidence.mutants import Mutant
from runtime.verify.evidence.pieces import Piece
from runtime.verify.runners.launch import group_of
from runtime.verify.runners.results import CheckResult

_MISSED = {
    "take_back": "no test fails when this is taken back",
    "value": "no test fails when this gives another value",
    "condition": "no test fails when this branch is never taken",
    "body": "no test fails when this does nothing",
    "trap": "no test runs this",
}
_WORTH_TRACING = 4  # pieces


class Finding(NamedTuple):
    state: State
    note: str = ""
    survivor: Mutant | None = None
    is_tried: bool = True  # or else coverage alone speaks against it


_LATE = Finding("untried", "the time ran out")


def unmeasured(checks: Checks, change: Change, why: str) -> Evidence:
    """For a change that no test can have shown."""
    return _evidence(checks, change, [Finding("unproven", why)] * len(change.pieces))


async def measure(checks: Checks, change: Change, green: Sequence[CheckResult], seconds: float) -> Evidence:
    """`green` are the results of the suite and of a task's proof on the change."""
    began, trial = time.monotonic(), _Trial(checks, change, green, seconds)
    with suppress(OutOfTime):
        await trial.run()
    found = _evidence(checks, change, trial.findings)
    notes = list(change.idle_tests(green)) if found.verdict == "unproven" else []
    update = {"tests": sorted(trial.witnesses), "notes": notes, "seconds": round(time.monotonic() - began, 2)}
    return found.model_copy(update={**update, "runs": trial.bench.runs, "whole_runs": trial.bench.whole_runs})


def _evidence(checks: Checks, change: Change, findings: Sequence[Finding]) -> Evidence:
    places = [
        Place(
            path=checks.work.repo.in_project(piece.path),
            lines=list(piece.lines),
            state=each.state,
            note=each.note,
        )
        for piece, each in zip(change.pieces, findings, strict=True)
    ]
    states = {place.state for place in places}
    is_proven = "proven" in states and "unproven" not in states and _LATE not in findings
    return Evidence(verdict="proven" if is_proven else "unproven" if places else "not_needed", places=places)


class _Trial:
    def __init__(self, checks: Checks, change: Change, green: Sequence[CheckResult], seconds: float) -> None:
        self._checks, self._change, self._pieces = checks, change, change.pieces
        self._whole = [Tests(result) for result in green]
        self._groups = {group_of(case) for result in green for case in result.cases or ()}
        self.bench = Bench(checks, change, seconds)
        self.findings = [_LATE] * len(self._pieces)
        self.witnesses: Set[str] = set()  # the tests that fail on the source of the start

    async def run(self) -> None:
        change, files = self._change, self._change.files
        start = self._checks.seen(change.before, "test")
        may_differ = files.tests or files.doctests or len(self._whole) > 1 or not (start and start.passed)
        groups, tests, outcome = (
            await self._at_the_start(start) if may_differ else (set(), [], Outcome("missed"))
        )
        # A doctest goes with the source that is taken back.
        if outcome.state == "missed" and not files.doctests.keys() & change.contents.keys():
            self.findings = [Finding("unproven", "no test fails without the change")] * len(self._pieces)
        elif self._is_shown_by(outcome):
            self.findings = [Finding("proven")]
        else:
            await self._try_pieces(groups, tests)

    def _is_shown_by(self, at_the_start: Outcome) -> bool:
        """Whether taking all of the change back was already the trial of its only piece."""
        piece, *others = self._pieces
        if (
            others
            or at_the_start.state != "noticed"
            or [each.kind for each in piece.mutants[:1]] != ["take_back"]
        ):
            return False
        change = self._change
        return at_the_start.is_asserted or change.mutated([(piece, piece.mutants[0])]) == change.taken_back()

    async def _at_the_start(self, start: CheckResult | None) -> tuple[Set[str], Sequence[Tests], Outcome]:
        """Put the start's source under the new tests. Those that notice are the likeliest for the rest."""
        change, bench, whole = self._change, self.bench, self._whole
        groups = {group for tests in whole for group in change.likeliest(tests.green)}
        groups |= {group_of(case) for case in start.failures} & self._groups if start else set()
        traces = sum(bool(piece.entry) for piece in self._pieces) >= _WORTH_TRACING
        tests, tree = await bench.narrowed(whole, groups, traces), change.taken_back()
        if (outcome := await bench.attempt(tree, tests, stops_early=False)).state == "missed":
            outcome = await bench.attempt(tree, whole, stops_early=False)
            # If the same files fail only now, the command compiles them first.
            others = {group_of(case) for case in outcome.failed} - groups
            groups, tests = groups | others, await bench.narrowed(whole, groups | others) if others else []
        is_old = start.having("passed") if start and outcome.state == "broken" else set()
        self.witnesses = outcome.failed - is_old or outcome.failed
        return groups, tests, outcome

    async def _try_pieces(self, groups: Set[str], likeliest: Sequence[Tests]) -> None:
        """First on the likeliest tests. What they miss is put to the whole suite, all at once."""
        findings, due = self.findings, list(range(len(self._pieces)))
        for index in due if likeliest else ():
            findings[index] = self._unreached(index) or await self._judge(self._pieces[index], likeliest)
        # A piece that is taken back may take with it the only call to another, and so hide that one's mutant.
        old = [index for index in due if (mutant := findings[index].survivor) and mutant.kind == "take_back"]
        for part in ([index for index in due if index not in old], old):
            await self._put_to_suite(part, groups, likeliest)

    async def _put_to_suite(self, due: list[int], groups: Set[str], likeliest: Sequence[Tests]) -> None:
        bench, findings = self.bench, self.findings
        ran = {case for each in likeliest for case in each.green.having("passed")}
        has_others = any(
            each.green.cases is None or each.green.having("passed") - ran for each in self._whole
        )
        while likeliest and (
            due := [index for index in due if self._is_doubtful(findings[index], has_others)]
        ):
            survivors = [(self._pieces[i], mutant) for i in due if (mutant := findings[i].survivor)]
            tree = self._change.mutated(survivors)
            outcome = await bench.attempt(tree, bench.bare(self._whole), stops_early=len(due) == 1)
            if outcome.state == "missed":
                return
            others = {group_of(case) for case in outcome.failed if outcome.state == "noticed"} - groups
            groups, tests = {*groups, *others}, await bench.narrowed(self._whole, others)
            if not tests and all(findings[index].is_tried for index in due):
                break
            for index in due:
                await self._judge_again(index, tests if findings[index].is_tried else [*tests, *likeliest])
        for index in due:
            await self._judge_again(index, self._whole)

    def _unreached(self, index: int) -> Finding | None:
        piece = self._pieces[index]
        reached = self.bench.reached.get(piece.path)
        if reached is not None and piece.entry and piece.mutants and reached.isdisjoint(piece.entry):
            return Finding("unproven", _MISSED["trap"], piece.mutants[0], is_tried=False)
        return None

    def _is_doubtful(self, finding: Finding, has_others: bool) -> bool:
        """Whether the rest of the suite could notice. With all taken back it cannot, as the start shows."""
        if not finding.survivor:
            return False
        may_notice = has_others and (finding.survivor.kind != "take_back" or len(self._pieces) > 1)
        return may_notice or self.bench.has_builds or not finding.is_tried

    async def _judge_again(self, index: int, tests: Sequence[Tests]) -> None:
        """A linter that refuses every mutant does not undo what the runner by itself has found."""
        if tests:
            known, found = self.findings[index], await self._judge(self._pieces[index], tests)
            stands = found.state == "untried" and known.state == "unproven"
            self.findings[index] = known._replace(survivor=None) if stands else found

    async def _judge(self, piece: Piece, tests: Sequence[Tests]) -> Finding:
        if piece.is_hard_coded:
            return Finding("unproven", "it gives one fixed value, whatever its arguments")
        last = Finding("untried", "no change to it would compile or load")
        for mutant in piece.mutants:
            outcome = await self.bench.attempt(self._change.mutated([(piece, mutant)]), tests)
            if outcome.state == "missed":
                return Finding("unproven", _MISSED[mutant.kind], mutant)
            if outcome.state == "noticed" and mutant.kind != "trap":
                # Half a change may crash only because the other half is still there.
                if outcome.is_asserted or mutant.kind != "take_back":
                    return Finding("proven")
                last = Finding("proven")
        return last
