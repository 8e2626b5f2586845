"""A bug's reproduction: written first, proved to fail, and then out of the builder's reach."""

from runtime.agents.ask import ask
from runtime.agents.reports import BuildOutput, GenericOutput
from runtime.agents.state import ONLY_TESTS
from runtime.base import text
from runtime.config.templates import Prompt
from runtime.run.run import Run
from runtime.suite.files import mixed
from runtime.trace.recorder import RunEnded
from runtime.verify.gates import reproduction
from runtime.verify.record import Reproduction
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import output
from runtime.workflows.baseline import start_results
from runtime.workflows.control import gate


async def reproduce(run: Run, planned: GenericOutput | None = None) -> None:
    """The builder writes a test that fails on an assertion. `verify` then requires it to pass."""
    if run.log.skips("red_test"):
        return
    team, record, start = run.team.state, run.verifier.record, await start_results(run)
    if start and start.cases is None and not start.passed:
        raise RunEnded(
            "failed",
            "The suite is red already and its runner names no tests, so a reproduction would show nothing. "
            "Mend the suite with `build_test` first, or have the runner write JUnit XML.",
        )
    judged: dict[str, tuple[list[str], CheckResult]] = {}

    async def write(errors: list[str]) -> None:
        said = output(judged[_under_new_tests(run)][1], 12_000) if errors else ""
        job, phases = Prompt("jobs/red_test", errors=errors, output=said), len(team.finished)
        description = "Reproduce the bug in a test"
        await ask(
            run.team, "red_test", "builder", BuildOutput, description, job, previous=planned, scope=ONLY_TESTS
        )
        # The proof outlasts a resume, unless the tests were written anew or gave way to the user's.
        if len(team.finished) != phases or team.locked - run.work.changes().keys():
            record.reproduction, team.locked = None, set()

    async def validate(_: None) -> list[str]:
        if record.reproduction:
            return []
        if not ((tree := _under_new_tests(run)) in judged and judged[tree][0]):
            judged[tree] = await _prove(run, start, tree)
        return judged[tree][0]

    await gate(run, "red_test", write, validate)


def _under_new_tests(run: Run) -> str:
    """The code of the start. On a resume, the run's own files may hold the fix already."""
    work = run.work
    tests = {
        path: mixed(work.trees, work.repo.in_project(path), *each) for path, each in work.changes().items()
    }
    return work.trees.edit(work.start.tree, tests)


async def _prove(run: Run, start: CheckResult | None, tree: str) -> tuple[list[str], CheckResult]:
    log = run.log
    async with log.phase(log.next_name("red_check", bare=True), "See that the reproduction fails") as phase:
        if "test" not in run.checks.commands:
            raise RunEnded("failed", "A reproduction needs a test command. Set `checks.test` in the roster.")
        for _ in range(2):  # a test that fails only once reproduces nothing
            result = await run.checks.on(tree, "test", should_fail=True)
            if faults := reproduction.faults(start, result):
                phase.error = text.listing(faults, 3)
                return faults, result
        tests = reproduction.new_failures(start, result)
        is_guessed = reproduction.is_guessed(start, result)
        run.verifier.record.reproduction = Reproduction(tree=tree, tests=tests, is_guessed=is_guessed)
        run.team.state.locked = set(run.work.trees.changes(run.work.start.tree, tree))
        log.note("red_check", f"Reproduced: {text.listing(tests) or 'the suite'} fails on an assertion.")
    return [], result
