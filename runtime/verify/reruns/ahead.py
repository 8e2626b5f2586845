"""The old tests that will be due, run in a second workspace while the new suite runs."""

import asyncio
from bisect import insort
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import replace

from runtime.base.errors import ImpError
from runtime.suite.files import TestFiles, is_test_file
from runtime.trace.recorder import RunEnded
from runtime.verify.checks import Checks
from runtime.verify.gate import Candidate
from runtime.verify.reruns.groups import ABOUT, Due, changes_code_and_tests, due_groups
from runtime.verify.reruns.postponing import postpones
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import Subset, groups_of
from runtime.verify.views import View
from runtime.workspace.packages import declared_keys

WORTH_IT = 2  # seconds that a check must take, before another runs beside it


@asynccontextmanager
async def old_tests_beside(candidate: Candidate) -> AsyncIterator[None]:
    """If the block finds the new suite green, their result is left in `checks.old_ahead`."""
    view, checks = candidate.views.main, candidate.checks
    if not _may_run_beside(candidate):
        yield
        return
    task = asyncio.create_task(_run(candidate))
    try:
        yield
        if (new := checks.seen(view.after, "test")) and new.passed and (result := await task):
            checks.old_ahead[view.after] = result
    finally:
        task.cancel()
        await asyncio.wait([task])


def _may_run_beside(candidate: Candidate) -> bool:
    view, checks = candidate.views.main, candidate.checks
    record, tree = candidate.record, candidate.work.tree
    # Old tests that are known to fail would only have to run again alone.
    is_likely_green = tree == record.accepted and not record.old_failures.get(tree)
    is_due = "testsKept" in record.required and (
        not candidate.is_landing or (candidate.owes_old_suite and is_likely_green)
    )
    if not (is_due and "test" in checks.at_start) or checks.seen(view.after, "test"):
        return False
    is_slow = checks.memory.usual_seconds(checks.at_start["test"]) >= WORTH_IT
    # A remembered launch would name the ports of another check's services.
    return is_slow and checks.can_run_beside and not checks.settings.services


async def _run(candidate: Candidate) -> CheckResult | None:
    """Whatever goes wrong here shows again when the gate runs them itself."""
    view = candidate.views.main
    checks, repo = view.checks, view.checks.work.repo
    with suppress(RunEnded, ImpError, OSError), ExitStack() as on_close:
        files = candidate.test_files(view.before, view.after)
        # New packages would be installed twice.
        if not files.tests or declared_keys(repo, view.before) != declared_keys(repo, view.after):
            return None
        if not await asyncio.to_thread(changes_code_and_tests, view, files):
            return None
        on_close.callback((second := checks.second(checks.work.log)).give_back)
        if candidate.is_landing:
            return await second.on(files.old_judge(), "test", about=ABOUT)
        return await _run_due(view, files, second, postpones(candidate))
    return None


async def _run_due(view: View, files: TestFiles, second: Checks, changed_only: bool) -> CheckResult | None:
    start, launches = view.checks.seen(view.before, "test"), view.checks.launches(view.before)
    if not (start and launches and (due := await asyncio.to_thread(_likely_due, view, files, start))):
        return None
    if not (groups := due.now(changed_only)):
        return None
    subset = Subset(second, view.before, replace(start, launches=await second.moved_here(launches)), groups)
    return await subset.on(files.old_judge(), ABOUT) if subset.can_run else None


def _likely_due(view: View, files: TestFiles, start: CheckResult) -> Due | None:
    """If the runner takes the files by name."""
    added = set(filter(is_test_file, map(files.in_project, files.tests))) - groups_of(start.cases or ())
    order = start.order.copy()
    for path in added if order else ():
        insort(order, path)
    new = replace(start, cases={**dict.fromkeys(added, "passed"), **(start.cases or {})}, order=order)
    return due_groups(view, files, start, new)
