"""Running the suite: at the start, on the run's work, and as part of all checks."""

import hashlib
import json
import os
from dataclasses import asdict, replace
from pathlib import Path

from runtime.base import text
from runtime.base.files import write_private
from runtime.config.detect.commands import detect
from runtime.landing import quick_log
from runtime.run.run import Run, RunEnded
from runtime.verify import checking
from runtime.verify.gates import suite
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import summary
from runtime.verify.test_files import is_test_file
from runtime.workspace import locks

_NOT_FOUND = 127


def has_suite(run: Run) -> bool:
    """A task may start in a project that has no tests yet, and bring the first."""
    if "test" not in run.commands and run.settings.checks.test is None:
        run.commands |= {name: found for name, found in detect(run.workspace.root).items() if name == "test"}
        run.brought_suite = "test" in run.commands
    return "test" in run.commands


async def baseline(run: Run) -> CheckResult | None:
    """The suite's results before the run changed anything, if there was a suite."""
    if run.baseline or run.brought_suite or "test" not in run.commands or "test" in run.state.skip:
        return run.baseline
    cache = _cache_file(run, run.start.tree)
    async with (
        run.phase("baseline", "code", "quality", "Test the project as it is"),
        locks.holding(cache.with_suffix(".lock")),  # runs that start together test these files once
    ):
        if cache.exists():
            result = CheckResult(**json.loads(cache.read_bytes()))
            run.note("baseline", f"Known from an earlier run of these files: {summary(result)}.")
        else:
            result = await checking.check_tree(run, run.start.tree, "test")
            if result.name != "test" or (result.code == _NOT_FOUND and not result.cases):
                fix = "Install what it needs, or set `checks.setup` or `checks.test` in the roster."
                raise RunEnded(
                    "failed", f"The tests cannot run, so no agent was started. {checking.gist(result)}\n{fix}"
                )
            _remember(run, run.start.tree, result)
        if (fault := suite.fault(result)) and (
            result.cases is None or result.failures or result.having("passed")
        ):
            if run.settings.checks.tolerate_existing and result.failures:
                meaning = "These failures are tolerated."
            else:
                meaning = "The run is accepted only if it ends green."
            run.note("baseline", f"The suite is red already: {fault}. {meaning}", warning=True)
    run.baseline = result
    return result


def tolerated(run: Run) -> set[str]:
    return run.baseline.failures if run.baseline and run.settings.checks.tolerate_existing else set()


async def run_suite(run: Run, tree: str) -> tuple[CheckResult, str | None]:
    """The result and its fault. A red suite is run once more, to tell a flaky test from a broken one."""
    first = await checking.check_tree(run, tree, "test")
    fault = suite.fault(first, tolerated(run))
    if not fault or first.timed_out or first.name != "test" or first.cases == {} or first.having("broken"):
        return first, fault
    second = await checking.check_tree(run, tree, "test")
    flaky = sorted(first.failures & second.having("passed"))
    if suite.fault(second, tolerated(run)) or (first.failures - tolerated(run)) - set(flaky):
        return first, fault
    run.remark("flaky", f"Flaky: {text.listing(flaky) or 'the suite'} failed, then passed unchanged.")
    return second, None


def record_green(run: Run, tree: str, result: CheckResult) -> None:
    """The next run probably starts from this tree."""
    _remember(run, tree, result)
    paths = (run.repo.in_project(path) for path in run.repo.trees.entries(tree, str(run.repo.prefix)))
    run.state.floor = {"test_files": sum(map(is_test_file, paths))}
    if result.cases is None:
        run.remark("exit_code_only", "The test runner is unknown, so only its exit code was judged.")
    else:
        run.state.floor["tests_passed"] = len(result.having("passed"))
    if failures := sorted(result.failures):
        run.remark("tolerated", f"Still failing, as before the run: {text.listing(failures)}.")


async def quality(run: Run) -> None:
    """Lint, typecheck, build and test. A failure ends the run."""
    names = [name for name in run.commands if name != "setup" and not run.skips(name)]
    async with run.phase("quality", "code", "quality", "Run every check"):
        async with checking.holding(run, run.state.tree):
            results = [await checking.check(run, name) for name in names]
        failed = [item for item in results if (suite.fault(item) if item.name == "test" else not item.passed)]
        if failed:
            raise RunEnded(
                "verification_failed", "; ".join(f"{item.name}: {summary(item)}" for item in failed)
            )
        run.remarks.append("; ".join(f"{item.name}: {summary(item)}" for item in results))


def _remember(run: Run, tree: str, result: CheckResult) -> None:
    # A suite in which nothing passes may only have lacked its database, and would judge nothing later.
    if not result.timed_out and (result.passed or result.having("passed")):
        write_private(_cache_file(run, tree), json.dumps(asdict(replace(result, stdout="", stderr=""))))


def _cache_file(run: Run, tree: str) -> Path:
    # Landing stamps these, and no test reads them.
    stamped = [path for path in (run.repo.floor, quick_log.path_in(run)) if not path.startswith("../")]
    bare = run.repo.trees.edit(tree, dict.fromkeys(run.repo.trees.entries(tree, *stamped)))
    inputs = [bare, run.commands, run.settings.checks.junit, run.state.ignored_digest, os.environ.get("PATH")]
    return run.repo.home / "results" / f"{hashlib.sha256(ascii(inputs).encode()).hexdigest()}.json"
