"""Running the tests of the start on the new code: those that the run bears on, or else all of them."""

from collections.abc import Set
from dataclasses import replace

from runtime.suite.files import TestFiles, is_test_code
from runtime.verify.reruns.groups import due_groups
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import Subset, groups_of, within
from runtime.verify.views import View

_ABOUT = "with the tests of the start"


async def old_tests(
    view: View, files: TestFiles, start: CheckResult, new: CheckResult, tolerated: Set[str]
) -> CheckResult | None:
    """With the start's settings too. None if the start had no test."""
    repo, tree = view.checks.work.repo, files.old_judge()
    if tree == view.after:
        return new
    if not start.cases and not files.settings:
        paths = repo.trees.entries(view.before, str(repo.prefix))
        if not any(is_test_code(repo.in_project(path)) for path in paths):
            return None
    if result := await _in_part(view, files, start, new, tolerated):
        return result
    result = await view.checks.on(tree, "test", about=_ABOUT)
    if result.failures - tolerated and not result.having("broken"):  # it may be a flake
        failed = Subset(view.checks, tree, result, groups_of(result.failures - tolerated))
        if not (failed.can_run and failed.matches(await failed.as_before(f"{_ABOUT}, again"))):
            result = await view.checks.on(tree, "test", about=f"{_ABOUT}, again")
    return result


async def _in_part(
    view: View, files: TestFiles, start: CheckResult, new: CheckResult, tolerated: Set[str]
) -> CheckResult | None:
    """The other old tests have just run on the new code, within the new suite."""
    if (due := due_groups(view, files, start, new)) is None:
        return None
    untouched = within(new, groups_of(start.cases or ()) - due)
    if not due:
        return replace(new, cases=untouched)
    subset = Subset(view.checks, view.after, new, due)
    if not subset.can_run:
        return None
    result = await subset.on(files.old_judge(), _ABOUT)
    if (failures := result.failures - tolerated) and not result.having("broken"):
        # It may be a flake, or come from running only some of the files.
        failed = Subset(view.checks, view.after, new, groups_of(failures))
        if not (failed.can_run and failed.matches(await failed.as_before("by themselves"))):
            return None
        if not failures <= (await failed.on(files.old_judge(), f"{_ABOUT}, again")).failures:
            return None
    owed = within(start, due).keys() & start.having("passed", "failed")
    if result.timed_out or not owed <= result.having("passed", "failed"):
        return None
    return replace(result, cases=untouched | within(result, due))
