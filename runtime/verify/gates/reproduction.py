"""Tests that are written before the code must fail, and a bug's must fail on an assertion."""

import re

from runtime.base import text
from runtime.config.templates import Prompt
from runtime.suite.files import TestFiles
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Verdict
from runtime.verify.gates.weakening import lost_assertions
from runtime.verify.runners.results import ASSERTION, CheckResult
from runtime.verify.runners.run import summary

_ASSERTED = re.compile(r"assert|\bexpect|^not ok\b", re.IGNORECASE | re.MULTILINE)
_CANNOT_RUN = re.compile(
    r"(?:Import|ModuleNotFound|Syntax|Name|Reference|Type|Attribute|Load|NoMethod)Error|syntax error"
    r"|cannot find (?:module|symbol|package)|(?:command|module|:) not found"
    r"|no such file|compil\w+ (?:error|fail)",
    re.IGNORECASE,
)


def new_failures(start: CheckResult | None, red: CheckResult) -> list[str]:
    """A test whose subtest failed is left out, since it fails only with it."""
    parents = {case.rpartition("::")[0] for case in red.having("failed")} - red.having("broken")
    return sorted(red.failures - parents - (start.failures if start else set()))


def not_red(start: CheckResult | None, red: CheckResult) -> list[str]:
    if red.name != "test" or red.timed_out:
        return [f"the tests did not come to an end (`{red.command}`: {summary(red)})"]
    is_red = new_failures(start, red) if red.cases is not None else not red.passed
    return [] if is_red else ["no new test fails"]


def faults(start: CheckResult | None, red: CheckResult) -> list[str]:
    """Why `red`, the start's code under the new tests, reproduces no bug."""
    if found := not_red(start, red):
        return [f"not reproduced: {found[0]}"]
    found = []
    for case in new_failures(start, red) or ["the suite"]:
        if case in red.having("broken"):
            found.append(f"no reproduction: {case} does not load or compile")
        elif (cause := red.causes.get(case) or _read_cause(red)) != ASSERTION:
            found.append(f"no reproduction: {case} fails on {cause}, not on an assertion")
    return found


def is_guessed(start: CheckResult | None, red: CheckResult) -> bool:
    """Whether the runner left the cause to be read from its output."""
    return red.cases is None or not red.causes.keys() >= set(new_failures(start, red))


def _read_cause(red: CheckResult) -> str:
    output = f"{red.stdout}\n{red.stderr}"
    if trouble := _CANNOT_RUN.search(output):
        return f"“{trouble[0].strip(': ')}”"
    return ASSERTION if _ASSERTED.search(output) else "something that its output does not name"


class ReproductionPasses(Gate):
    """It must really pass: in the suite, and among the tests and settings that it failed in."""

    name, stage, phase = "reproductionPasses", "test", "test"
    unlocks_tests = True

    def applies(self, candidate: Candidate) -> bool:
        return candidate.record.reproduction is not None

    async def judge(self, candidate: Candidate) -> Verdict:
        red, work, view = candidate.record.reproduction, candidate.work, candidate.views.main
        assert red
        results = [await view.checks.known(view.after, "test")]
        old = TestFiles(work.trees, str(work.repo.prefix), red.tree, work.tree, results[0].command)
        if old.tests or old.settings:
            results.append(await view.checks.on(old.old_judge(), "test", about="as it was reproduced"))
        missing = [case for case in red.tests if any(case not in each.having("passed") for each in results)]
        missing = missing if red.tests or results[-1].passed else ["the suite"]
        if red.is_guessed:
            work.log.remark(
                "red_check", "The runner does not say why a test fails, so its output had to tell."
            )
        if lost := lost_assertions(old) if candidate.team.state.locked & old.tests.keys() else []:
            fault = f"the reproduction asks less than it did: {text.listing(lost, 3)}"
            return Problem(fault, Prompt("repairs/reproduction", fault=fault))
        if not missing:
            return Pass("the bug's reproduction failed before the fix, and passes now")
        fault = "the reproduction is skipped, left out, or passes only with changed helpers"
        fault += f" ({text.listing(missing)})"
        return Problem(fault, Prompt("repairs/reproduction", fault=fault))
