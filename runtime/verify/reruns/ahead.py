"""The old tests that will be due, run in a second workspace while the new suite runs."""

import asyncio
from bisect import insort
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.suite.files import TestFiles, is_test_file
from runtime.trace.recorder import RunEnded
from runtime.verify.gate import Candidate
from runtime.verify.reruns.groups import ABOUT, due_groups
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import Subset, groups_of
from runtime.verify.views import View
from runtime.workspace.packages import declared_keys

WORTH_IT = 2  # seconds that a check must take, before another runs beside it


@asynccontextmanager
async def old_tests_beside(candidate: Candidate) -> AsyncIterator[None]:
    """If the block finds the new suite green, their result is left in `checks.old_ahead`."""
    view, checks = candidate.views.main, candidate.checks
    if not (_may_run_beside(candidate) and (start := checks.seen(view.before, "test"))):
        yield
        return
    task = asyncio.create_task(_run(view, start))
    try:
        yield
        if (new := checks.seen(view.after, "test")) and new.passed and (result := await task):
            checks.old_ahead[view.after] = result
    finally:
        task.cancel()
        await asyncio.wait([task])


def _may_run_beside(candidate: Candidate) -> bool:
    view, checks = candidate.views.main, candidate.checks
    is_due = "testsKept" in candidate.record.required and not candidate.is_landing
    if not (is_due and "test" in checks.at_start) or checks.seen(view.after, "test"):
        return False
    is_slow = checks.memory.usual_seconds(checks.at_start["test"]) >= WORTH_IT
    # A remembered launch would name the ports of another check's services.
    return is_slow and checks.can_run_beside and not checks.settings.services


async def _run(view: View, start: CheckResult) -> CheckResult | None:
    """Whatever goes wrong here shows again when the gate runs them itself."""
    checks, repo = view.checks, view.checks.work.repo
    with suppress(RunEnded, ImpError, OSError), ExitStack() as on_close:
        files = TestFiles(repo.trees, str(repo.prefix), view.before, view.after, checks.commands["test"])
        launches = checks.launches(view.before)
        if not (
            launches and files.tests and (due := await asyncio.to_thread(_likely_due, view, files, start))
        ):
            return None
        on_close.callback((second := checks.second(checks.work.log)).give_back)
        root = (await second.workspace()).executor().seen_cwd
        whole = replace(start, launches=[each.moved(root, repo.prefix) for each in launches])
        is_there = all(Path(each.cwd).is_relative_to(root) for each in whole.launches)
        if is_there and (subset := Subset(second, view.before, whole, due)).can_run:
            return await subset.on(files.old_judge(), ABOUT)
    return None


def _likely_due(view: View, files: TestFiles, start: CheckResult) -> set[str] | None:
    """If the runner takes the files by name. None too where new packages would be installed twice."""
    repo = view.checks.work.repo
    if declared_keys(repo, view.before) != declared_keys(repo, view.after):
        return None
    added = set(filter(is_test_file, map(files.in_project, files.tests))) - groups_of(start.cases or ())
    order = start.order.copy()
    for path in added if order else ():
        insort(order, path)
    new = replace(start, cases={**dict.fromkeys(added, "passed"), **(start.cases or {})}, order=order)
    return due_groups(view, files, start, new)
