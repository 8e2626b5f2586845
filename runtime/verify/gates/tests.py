"""The suite is green and steady."""

from collections.abc import Set

from runtime.base import text
from runtime.config.templates import Prompt
from runtime.verify import symptoms
from runtime.verify.blame import judge_commit
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Verdict
from runtime.verify.gates import suite, weakening
from runtime.verify.gates.first_look import still_red
from runtime.verify.gates.old_tests import WHOLE
from runtime.verify.gates.unreached import unreached
from runtime.verify.record import Unsteady
from runtime.verify.reruns.ahead import old_tests_beside
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import gist, output, summary
from runtime.verify.subset import Subset, groups_of
from runtime.verify.views import View

_NOT_FOUND = 127


class Tests(Gate):
    name = stage = phase = "test"
    description = "Run the tests"
    on_commit, needs_green = True, False

    def applies(self, candidate: Candidate) -> bool:
        if not (has_suite := "test" in candidate.checks.commands) and candidate.job.proof:
            alone = "The project has no test command, so only the task's proof was judged."
            candidate.log.remark("no_suite", alone)
        return has_suite or candidate.record.needs_suite

    async def judge(self, candidate: Candidate) -> Verdict:
        if "test" not in candidate.checks.commands:
            return Problem("the project has no tests yet", Prompt("jobs/first_tests"))
        main = candidate.views.main

        async def is_hidden(commit: View) -> bool:
            alone, beside = [await view.checks.known(view.after, "test") for view in (commit, main)]
            if alone.cases is None:
                return weakening.adds_skips(candidate.test_files(commit.before, main.before))
            unseen = alone.having("failed") - beside.having("passed")
            return bool(unseen and unseen & (await commit.then("test")).having("passed"))

        async with old_tests_beside(candidate):
            verdict = await judge_commit(
                candidate, lambda view: judge_suite(view, candidate.record.unsteady), is_hidden
            )
        if isinstance(verdict, Problem) and verdict.owner == "builder" and candidate.is_landing:
            return await _red_by_itself(candidate) or verdict
        return verdict


async def _red_by_itself(candidate: Candidate) -> Problem | None:
    """The commits made meanwhile may explain every failure. A builder is not paid to undo those."""
    view, head = candidate.views.main, candidate.head
    if not head or head == candidate.work.start.head or "test" not in view.checks.at_start:
        return None
    if not ((new := view.checks.seen(view.after, "test")) and suite.fault(new)):
        return None
    alone = await view.checks.known(view.before, "test", about="without the work")
    if not (fault := suite.fault(alone, await tolerated_in(view))) or not new.failures <= alone.failures:
        return None
    return Problem(f"the branch is red at {head[:8]} even without this work: {fault}", owner="branch")


def cannot_run(result: CheckResult) -> Problem | None:
    """For the suite at the start, where no change is to blame."""
    if result.name == "test" and (result.code != _NOT_FOUND or result.cases):
        return None
    fix = "Install what it needs, or set `checks.setup` or `checks.test` in the roster"
    return Problem(f"the tests cannot run. {gist(result)}\n{fix}", owner="environment")


async def judge_suite(view: View, unsteady: Unsteady) -> Pass | Problem:
    """`unsteady` is kept up to date."""
    if unsteady.tree == view.after:  # a lucky run would prove nothing
        return Problem(_flaky(unsteady.tests), Prompt("repairs/flaky", tests=unsteady.tests))
    checks, log = view.checks, view.checks.work.log
    if checks.last_red and (result := await still_red(view, tolerated := await tolerated_in(view))):
        return _red(view, result, suite.fault(result, tolerated) or "", tolerated)
    result = await view.now("test")
    tolerated = await tolerated_in(view) if result.failures else set()
    fault = suite.fault(result, tolerated)
    root = view.checks.work.repo.project.root
    if fault and (down := symptoms.service_down(result, root)) and "test" in view.checks.at_start:
        start = await view.checks.on(view.before, "test", about="at the start, again")
        if symptoms.service_down(start, root):  # so it is not the work that wants it
            return Problem(down, owner="environment")
    is_steady = result.timed_out or result.name != "test" or result.cases == {} or result.having("broken")
    ahead = checks.red_ahead.pop(view.after, None)
    # A red batch is split, which tests its parts again anyway.
    if (fault and not (is_steady or checks.is_in_batch)) or ((unsteady.tests or ahead) and not fault):
        result, fault = await _look_again(view, result, tolerated, unsteady, ahead)
    checks.last_red = (view.after, result) if fault and not unsteady.tests else None
    if fault:
        return _red(view, result, fault, tolerated)
    if result.cases is None:
        log.remark("exit_code_only", "The test runner is unknown, so only its exit code was judged.")
    if result.failures and (files := await unreached(view, result)):
        fault = (
            "the old failures cannot be tolerated, since the suite seems to stop at them: "
            f"it gave no result for tests in {text.listing(files)}"
        )
        return _red(view, result, fault, set())
    if result.failures:
        log.remark(
            "tolerated", f"Still failing, as before the change: {text.listing(sorted(result.failures))}."
        )
    return Pass(f"`{result.command}`: {summary(result)}" + ", as at the start" * bool(result.failures))


async def _look_again(
    view: View, first: CheckResult, tolerated: Set[str], unsteady: Unsteady, ahead: CheckResult | None
) -> tuple[CheckResult, str | None]:
    """Tell a broken test from a flaky one, and one that was always flaky from one that the run made so.

    What failed `ahead`, beside the other checks, is suspect but may have been their fault.
    """

    def failing(result: CheckResult) -> set[str]:
        return (result.failures - tolerated or {WHOLE}) if suite.fault(result, tolerated) else set()

    results = [first]
    if suspects := failing(first):
        for _ in range(await _reruns_due(view, first, suspects)):
            results.append(again := await view.now("test", about="again"))
            if not (suspects & failing(again) or suspects - {WHOLE} - again.having("passed")):
                break
        else:
            return first, suite.fault(first, tolerated)
    suspects |= unsteady.tests | (failing(ahead) if ahead else set())
    repeats = 4 if first.seconds < 15 else 2
    start = await view.then("test") if "test" in view.checks.at_start else None
    is_new = not start or (start.cases is not None and bool(suspects - {WHOLE} - start.cases.keys()))
    is_guilty = bool(failing(first)) and (is_new or bool(failing(first) & unsteady.tests))
    for _ in range(0 if is_guilty else repeats):
        results.append(await view.now("test", about="again"))
        if is_guilty := bool(suspects & failing(results[-1])):
            break
    if is_guilty and start and not (is_new or unsteady.tests):
        for _ in range(repeats + 1):
            if not (is_guilty := not suspects & failing(start)):
                break
            start = await view.checks.on(view.before, "test", about="at the start, again")
    names, red = text.listing(sorted(suspects)), next(filter(failing, results), first)
    unsteady.tree, unsteady.tests = (view.after, suspects) if is_guilty else ("", set())
    if is_guilty:
        return red, _flaky(suspects)
    if not (green := [result for result in results if not failing(result)]):
        return red, suite.fault(red, tolerated)
    if failing(red):
        view.checks.work.log.remark("flaky", f"Flaky, and not by this change: {names}.")
    view.checks.stand_by(view.after, green[0])
    return green[0], None


async def _reruns_due(view: View, first: CheckResult, suspects: Set[str]) -> int:
    """How many more failures of the whole suite it takes to be sure of these."""
    tree, earlier = view.checks.last_red or (None, None)
    if earlier and (tree == view.after if WHOLE in suspects else suspects & earlier.failures):
        return 0
    subset = Subset(view.checks, view.after, first, groups_of(suspects))
    if not subset.can_run:
        return 1
    alone = await subset.as_before("again")
    # What passes by itself is flaky, or else depends on the other tests.
    return 0 if subset.matches(alone) else 3 if suspects <= alone.having("passed") else 1


def _flaky(tests: set[str]) -> str:
    return f"with this change, {text.listing(sorted(tests))} passes only some of the time"


def _red(view: View, result: CheckResult, fault: str, tolerated: Set[str]) -> Problem:
    work, said = view.checks.work, output(result, 24_000)
    job = Prompt(
        "repairs/tests",
        fault=fault,
        failures=sorted(result.failures - tolerated),
        undone=work.repo.listing(work.was_reset, 20),
        command=result.command,
        output=said,
    )
    is_told = fault == suite.fault(result, tolerated) and not result.passed
    return Problem(fault, job, output=(said or fault) * is_told)


async def tolerated_in(view: View) -> set[str]:
    is_tolerant = view.checks.settings.tolerate_existing and "test" in view.checks.at_start
    return (await view.then("test")).failures if is_tolerant else set()
