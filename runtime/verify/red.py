"""A bug's reproduction: written first, proved to fail, and then out of the builder's reach."""

from runtime.agents.ask import ask
from runtime.agents.prompts import asset, bullets, fenced
from runtime.agents.reports import BuildOutput, GenericOutput
from runtime.base import text
from runtime.run.run import Run, RunEnded
from runtime.run.state import ONLY_TESTS, Reproduction
from runtime.verify import checking, testing
from runtime.verify.gates import reproduction
from runtime.verify.runners.results import CheckResult
from runtime.verify.test_files import TestFiles, mixed
from runtime.workflows.control import gate
from runtime.workflows.roles import Problem


async def reproduce(run: Run, planned: GenericOutput | None = None) -> None:
    """The builder writes a test that fails on an assertion. `verify` then requires it to pass."""
    if run.skips("red_test"):
        return
    state, start = run.state, await testing.baseline(run)
    if start and start.cases is None and not start.passed:
        raise RunEnded(
            "failed",
            "The suite is red already and its runner names no tests, so a reproduction would show nothing. "
            "Mend the suite with `build_test` first, or have the runner write JUnit XML.",
        )
    judged: dict[str, tuple[list[str], CheckResult]] = {}

    async def write(errors: list[str]) -> None:
        job, builds = asset("jobs/red_test"), state.builds
        if errors:
            output = fenced(checking.output(judged[_under_new_tests(run)][1], 12_000))
            job += f"\nThe last try was refused:\n\n{bullets(errors)}\n\nThe suite printed:\n\n{output}"
        description = "Reproduce the bug in a test"
        await ask(
            run, "red_test", "builder", BuildOutput, description, job, previous=planned, scope=ONLY_TESTS
        )
        # The proof outlasts a resume, unless the tests were written anew or gave way to the user's.
        if state.builds != builds or (state.reproduction and state.reproduction.files - run.changes().keys()):
            state.reproduction = None

    async def validate(_: None) -> list[str]:
        if state.reproduction:
            return []
        if not ((tree := _under_new_tests(run)) in judged and judged[tree][0]):
            judged[tree] = await _prove(run, start, tree)
        return judged[tree][0]

    await gate(run, "red_test", write, validate)


def _under_new_tests(run: Run) -> str:
    """The code of the start. On a resume, the run's own files may hold the fix already."""
    repo = run.repo
    tests = {
        path: mixed(repo.trees, repo.in_project(path), *change) for path, change in run.changes().items()
    }
    return repo.trees.edit(run.start.tree, tests)


async def _prove(run: Run, start: CheckResult | None, tree: str) -> tuple[list[str], CheckResult]:
    name = run.next_name("red_check", bare=True)
    async with run.phase(name, "code", "quality", "See that the reproduction fails") as phase:
        if not testing.has_suite(run):
            raise RunEnded("failed", "A reproduction needs a test command. Set `checks.test` in the roster.")
        result, _ = await testing.run_suite(run, tree)
        if faults := reproduction.faults(start, result):
            phase.error = text.listing(faults, 3)
            return faults, result
        tests = reproduction.new_failures(start, result)
        files = set(run.repo.trees.changes(run.start.tree, tree))
        is_guessed = reproduction.is_guessed(start, result)
        run.state.reproduction = Reproduction(tree=tree, tests=tests, files=files, is_guessed=is_guessed)
        run.note("red_check", f"Reproduced: {text.listing(tests) or 'the suite'} fails on an assertion.")
    return [], result


async def judge(run: Run, green: CheckResult) -> Problem | None:
    """The reproduction must really pass: in the suite, and among the tests and settings that it failed in."""
    if not (red := run.state.reproduction):
        return None
    results = [green]
    old = TestFiles(run.repo.trees, str(run.repo.prefix), red.tree, run.state.tree, run.commands["test"])
    if old.tests or old.settings:
        results.append(await checking.check_tree(run, old.old_judge(), "test"))
    missing = [case for case in red.tests if any(case not in each.having("passed") for each in results)]
    missing = missing if red.tests or results[-1].passed else ["the suite"]
    run.gate("reproductionPasses", missing)
    if red.is_guessed:
        run.remark("red_check", "The runner does not say why a test fails, so its output had to tell.")
    if not missing:
        return None
    fault = "the reproduction is skipped, left out, or passes only with changed helpers"
    fault += f" ({text.listing(missing)})"
    return Problem(fault, f"The work is not accepted: {fault}. It must run as it was written, and pass.")
