"""Test and repair, until the suite is green and as strict as it was."""

import hashlib
from collections.abc import Awaitable, Callable

from runtime.agents.prompts import bullets, fenced
from runtime.base import text
from runtime.run.run import Run, RunEnded
from runtime.verify import checking, proof, red, reviewer, side_checks, testing
from runtime.verify.gates import weakening
from runtime.verify.runners.results import CheckResult
from runtime.verify.test_files import TestFiles, is_test_code
from runtime.workflows import roles
from runtime.workflows.roles import Problem

_OUTPUT_FOR_BUILDER = 24_000
_MOST_SHOWN = 40

_REVIEW_JOB = """\
Decide one thing only. The change makes the tests that existed before it ask less, or ask something else:

{differences}

Approve only if the request itself calls for each of these. A test that was bent, skipped or dropped to get \
a green suite must be refused.

{diff}"""


async def test_and_repair(run: Run) -> None:
    refused: dict[str, list[str]] = {}
    if not run.skips("test") and run.state.tested != run.state.tree:
        await repair_until_passing(run, lambda: find_problem(run, refused))


async def repair_until_passing(run: Run, find: Callable[[], Awaitable[Problem | None]]) -> None:
    stop = run.settings.stop
    repairs, same_rounds = 0, 1
    while problem := await find():
        if stop.no_progress_window and same_rounds >= max(stop.no_progress_window, 2):
            raise RunEnded("no_progress", f"The repair changed nothing, and {problem.reason}.")
        if repairs == (1 if run.is_light else stop.attempt_cap):
            raise RunEnded("attempt_cap", f"After {text.count(repairs, 'repair')}, {problem.reason}.")
        before = run.state.tree
        await roles.repair(run, "fix", "Repair what the tests found", problem.job)
        repairs, same_rounds = repairs + 1, same_rounds + 1 if run.state.tree == before else 1


async def find_problem(run: Run, refused: dict[str, list[str]]) -> Problem | None:
    """Judge the run's checkpoint. `refused` keeps the reviewer's objections, to pay for each once."""
    await testing.baseline(run)
    if problems := await side_checks.judge(run):  # the tests run anyway, so that one repair hears of all
        problems += filter(None, [await _suite_problem(run, refused)])
        run.state.tested = None
        return together(problems)
    return await _suite_problem(run, refused)


def together(problems: list[Problem]) -> Problem:
    reasons, jobs = zip(*problems, strict=True)
    return Problem(", and ".join(reasons), "\n\n".join(jobs))


async def _suite_problem(run: Run, refused: dict[str, list[str]]) -> Problem | None:
    start, tree = await testing.baseline(run), run.state.tree
    if not testing.has_suite(run):
        if not (problem := await proof.judge(run)):
            run.remark("no_suite", "The project has no test command, so only the task's proof was judged.")
        return problem
    async with run.phase(run.next_name("test"), "code", "quality", "Run the tests") as phase:
        result, fault = await testing.run_suite(run, tree)
        run.trace.emit(
            "log", phase.name, passed=not fault, checks="test", note=fault or "The suite is green."
        )
        if fault:
            phase.error = fault
            return Problem(fault, _repair_job(run, result, fault))
        if problem := await red.judge(run, result):
            phase.error = problem.reason
            return problem
        found, key = await _weakenings(run, start, result) if start else ([], "")
        shown = [
            *found[:_MOST_SHOWN],
            *([f"and {len(found) - _MOST_SHOWN} more"] if found[_MOST_SHOWN:] else []),
        ]
        run.gate("testsKept", [] if key in run.state.approved else shown)
        if found and key not in run.state.approved:
            phase.error = f"The tests ask less than they did: {text.listing(found, 3)}"
    if found and key not in run.state.approved:
        if key not in refused:
            refused[key] = await _objections(run, shown)
        if refused[key]:
            return _weakened(found, shown, refused[key])
        run.state.approved.add(key)
    if found:
        run.remark("tests_changed", f"The reviewer approved changes to the tests: {text.listing(found, 3)}.")
    if problem := await proof.judge(run):
        return problem
    run.state.tested = tree
    testing.record_green(run, tree, result)
    return None


async def _weakenings(run: Run, start: CheckResult, new: CheckResult) -> tuple[list[str], str]:
    """Where the tests ask less than they did, and a key for the reviewer's verdict on exactly that."""
    judge = TestFiles(
        run.repo.trees, str(run.repo.prefix), run.start.tree, run.state.tree, run.commands["test"]
    )
    old = await _under_old_judge(run, judge, start, new)
    found = weakening.differences(start, old, new, judge, testing.tolerated(run))
    return found, hashlib.sha256(ascii([found, judge.tests, judge.settings]).encode()).hexdigest()


async def _under_old_judge(
    run: Run, judge: TestFiles, start: CheckResult, new: CheckResult
) -> CheckResult | None:
    tree = judge.old_judge()
    if tree == run.state.tree:
        return new
    if not start.cases and not judge.settings:
        paths = run.repo.trees.entries(run.start.tree, str(run.repo.prefix))
        if not any(is_test_code(run.repo.in_project(path)) for path in paths):
            return None  # these are the project's first tests
    run.note("old_tests", "The tests or their settings changed, so those of the start run on the new code.")
    return (await testing.run_suite(run, tree))[0]


async def _objections(run: Run, differences: list[str]) -> list[str]:
    if "reviewer" not in run.roster.agents:
        return ["The roster has no `reviewer` who could approve that."]
    job = _REVIEW_JOB.format(differences=bullets(differences), diff=roles.diff_so_far(run))
    verdict = await reviewer.ask_reviewer(
        run, run.next_name("test_review"), "Judge the changes to the tests", job
    )
    return [] if verdict.accepts else verdict.objections


def _weakened(found: list[str], shown: list[str], objections: list[str]) -> Problem:
    job = (
        f"The suite is green only with tests that ask less than they did:\n\n{bullets(shown)}\n\n"
        f"That was not approved:\n\n{bullets(objections)}\n\n"
        "Put those tests and their settings back as they were, and make the code pass them."
    )
    why = text.headline(objections[0], 200).rstrip(".")
    return Problem(f"the tests ask less than they did ({text.listing(found, 3)}). Not approved: {why}", job)


def _repair_job(run: Run, result: CheckResult, fault: str) -> str:
    parts = [f"The work is not accepted yet: {fault}. Find the cause and mend it."]
    if failing := sorted(result.failures - testing.tolerated(run)):
        parts.append(bullets(failing[:_MOST_SHOWN]))
    if run.was_reset:
        names = text.listing([run.repo.in_project(path) for path in run.was_reset], 20)
        parts.append(
            f"Your changes to {names} were undone first: git ignores them, so no commit would hold them."
        )
    parts.append(f"`{result.command}` printed:\n\n{fenced(checking.output(result, _OUTPUT_FOR_BUILDER))}")
    return "\n\n".join(parts)
