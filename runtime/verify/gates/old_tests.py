"""Running the tests of the start on the new code: those that the run bears on, or else all of them."""

from collections.abc import Set
from dataclasses import replace

from runtime.suite.files import TestFiles, is_test_code
from runtime.verify.reruns.groups import ABOUT, due_groups, is_due_on_moved_branch
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import Subset, groups_of, within
from runtime.verify.views import View

WHOLE = "the suite"  # stands for the tests of a runner that names none


async def old_tests(
    view: View, files: TestFiles, start: CheckResult, new: CheckResult, tolerated: Set[str]
) -> CheckResult | None:
    """With the start's settings too. None if the start had no test."""
    if (tree := files.old_judge()) == view.after:
        return new
    if not (start.cases or files.settings or _had_tests(view)):
        return None
    if result := await _in_part(view, files, start, new, tolerated):
        return result
    result = await view.checks.on(tree, "test", about=ABOUT)
    if result.failures - tolerated and not result.having("broken"):  # it may be a flake
        failed = Subset(view.checks, tree, result, groups_of(result.failures - tolerated))
        if not (failed.can_run and failed.matches(await failed.as_before(f"{ABOUT}, again"))):
            result = await view.checks.on(tree, "test", about=f"{ABOUT}, again")
    return result


async def broken_at_landing(view: View, files: TestFiles, new: CheckResult, excused: Set[str]) -> set[str]:
    """The tests of a branch that has moved, which fail on the new code unless the work's own tests help."""
    checks, excused = view.checks, excused | new.failures
    if not is_due_on_moved_branch(view, files):
        return set()
    if not _had_tests(view):
        excused |= {WHOLE}
    result = checks.old_ahead.pop(view.after, None) or await checks.on(files.old_judge(), "test", about=ABOUT)
    if (
        found := old_failing(result) - excused
    ) and not checks.is_in_batch:  # whose parts are tested again anyway
        found &= old_failing(await checks.on(files.old_judge(), "test", about=f"{ABOUT}, again"))
    return found


def old_failing(result: CheckResult) -> set[str]:
    is_unnamed = result.timed_out or (result.cases is None and not result.passed)
    return {WHOLE} if is_unnamed else result.failures


def _had_tests(view: View) -> bool:
    repo = view.checks.work.repo
    return any(
        is_test_code(repo.in_project(path)) for path in repo.trees.entries(view.before, str(repo.prefix))
    )


async def _in_part(
    view: View, files: TestFiles, start: CheckResult, new: CheckResult, tolerated: Set[str]
) -> CheckResult | None:
    """The other old tests have just run on the new code, within the new suite."""
    if (due := due_groups(view, files, start, new)) is None:
        return None
    untouched = within(new, groups_of(start.cases or ()) - due)
    if not due:
        return replace(new, cases=untouched)
    owed = within(start, due).keys() & start.having("passed", "failed")

    def is_whole(part: CheckResult) -> bool:
        return not part.timed_out and owed <= part.having("passed", "failed")

    if not ((result := view.checks.old_ahead.pop(view.after, None)) and is_whole(result)):
        if not (subset := Subset(view.checks, view.after, new, due)).can_run:
            return None
        if not is_whole(result := await subset.on(files.old_judge(), ABOUT)):
            return None
    if (failures := result.failures - tolerated) and not result.having("broken"):
        # It may be a flake, or come from running only some of the files.
        failed = Subset(view.checks, view.after, new, groups_of(failures))
        if not (failed.can_run and failed.matches(await failed.as_before("apart from the suite"))):
            return None
        if not failures <= (await failed.on(files.old_judge(), f"{ABOUT}, again")).failures:
            return None
    return replace(result, cases=untouched | within(result, due | groups_of(failures)))
