"""Running the tests of the start on the new code: those that the run bears on, or else all of them."""

from collections.abc import Set
from dataclasses import replace

from runtime.suite.files import TestFiles, is_test_code
from runtime.verify.reruns.groups import ABOUT, changes_code_and_tests, unit_of
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import Subset, groups_of, within
from runtime.verify.views import View

WHOLE = "the suite"  # stands for the tests of a runner that names none


async def old_tests(
    view: View,
    files: TestFiles,
    start: CheckResult,
    new: CheckResult,
    due: Set[str] | None,
    tolerated: Set[str],
) -> CheckResult | None:
    """With the start's settings too. If it can, it runs only the `due`. None if the start had no test."""
    if (tree := files.old_judge()) == view.after:
        return new
    if not (start.cases or files.settings or _had_tests(view)):
        return None
    if tree == view.before and start.passed:
        return start
    if due is not None and (result := await _in_part(view, files, start, new, due, tolerated)):
        return result
    result = await view.checks.on(tree, "test", about=ABOUT)
    if result.failures - tolerated and not result.having("broken"):  # it may be a flake
        failed = Subset(view.checks, tree, result, groups_of(result.failures - tolerated))
        if not (failed.can_run and failed.matches(await failed.as_before(f"{ABOUT}, again"))):
            result = await view.checks.on(tree, "test", about=f"{ABOUT}, again")
    return result


async def passing_only_with_help(
    view: View, files: TestFiles, new: CheckResult, excused: Set[str], is_thorough: bool = False
) -> set[str]:
    """The old tests that pass in the `new` suite, but not in the whole old one on the same code.

    To tell which should not be skipped or missing may cost a suite. Unless `is_thorough`, that takes a sign.
    """
    checks, excused = view.checks, excused | new.failures
    if not changes_code_and_tests(view, files):
        return set()
    if not _had_tests(view):
        excused |= {WHOLE}

    async def found_in(old: CheckResult) -> set[str]:
        has_sign = not old.passed or bool(old.having("skipped") & new.having("passed"))
        owed = set[str]()
        if old.cases is not None and (is_thorough or has_sign or checks.is_remembered(view.before, "test")):
            start = await checks.known(view.before, "test", about="without the work")
            owed = owed_by(old, start, new) - excused
        return not_passing(await completed(view, files, old, owed), owed) - excused

    old = checks.old_ahead.pop(view.after, None) or await checks.on(files.old_judge(), "test", about=ABOUT)
    if (found := await found_in(old)) and not checks.is_in_batch:  # whose parts are tested again anyway
        found &= await found_in(await checks.on(files.old_judge(), "test", about=f"{ABOUT}, again"))
    return found


def owed_by(old: CheckResult, start: CheckResult, new: CheckResult) -> set[str]:
    """The tests that should pass in it. A file that does not load stands for all of its own."""
    unloadable = set(map(unit_of, old.having("broken")))
    return {case for case in start.having("passed") & new.having("passed") if unit_of(case) not in unloadable}


async def completed(view: View, files: TestFiles, old: CheckResult, owed: Set[str]) -> CheckResult:
    """With the tests that it never reached, as when `a` in `a && b` misses a threshold of coverage."""
    checks, cases = view.checks, old.cases or {}
    if old.passed or old.timed_out or old.cases is None or not (unreached := owed - cases.keys()):
        return old
    new = await checks.rerunnable(view.after)
    if not (new and (rest := Subset(checks, view.after, new, groups_of(unreached))).can_run):
        return old
    result = await rest.on(files.old_judge(), f"{ABOUT}, the rest")
    return replace(old, cases=cases | within(result, rest.groups))


def not_passing(result: CheckResult, owed: Set[str]) -> set[str]:
    """What fails, and what is skipped or gone of the `owed`."""
    is_unnamed = result.timed_out or (result.cases is None and not result.passed)
    return {WHOLE} if is_unnamed else result.failures | (set(owed) - result.having("passed"))


def _had_tests(view: View) -> bool:
    repo = view.checks.work.repo
    return any(
        is_test_code(repo.in_project(path)) for path in repo.trees.entries(view.before, str(repo.prefix))
    )


async def _in_part(
    view: View, files: TestFiles, start: CheckResult, new: CheckResult, due: Set[str], tolerated: Set[str]
) -> CheckResult | None:
    """The other old tests have just run on the new code, within the new suite."""
    untouched = within(new, groups_of(start.cases or ()) - due)
    result = view.checks.old_ahead.pop(view.after, None)
    if not due:
        return replace(new, cases=untouched)
    owed = within(start, due).keys() & start.having("passed", "failed")

    def is_whole(part: CheckResult) -> bool:
        return not part.timed_out and owed <= part.having("passed", "failed")

    if not (result and is_whole(result)):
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
