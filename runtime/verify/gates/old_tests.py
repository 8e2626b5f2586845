"""Running the tests of the start on the new code: those that the run bears on, or else all of them."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Set
from dataclasses import replace

from runtime.base import source
from runtime.suite import declared, reach
from runtime.suite.files import TestFiles, is_test_code, is_test_file
from runtime.suite.paths import is_source
from runtime.verify.dependents.search import nearest_first
from runtime.verify.evidence.change import Change, names_in
from runtime.verify.runners.launch import group_of
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import Subset, groups_of, within
from runtime.verify.views import View

_ABOUT = "with the tests of the start"
_COMPILED = (".go", ".rs")  # their runners name a package or a crate, and not the file
_LEAST_SECONDS, _SHARE = 2, 0.2  # of the suite's time, for the tests that use the changed code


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
    if result := await _where_changed(view, files, start, new, tolerated):
        return result
    result = await view.checks.on(tree, "test", about=_ABOUT)
    if result.failures - tolerated and not result.having("broken"):  # it may be a flake
        failed = Subset(view.checks, tree, result, groups_of(result.failures - tolerated))
        if not (failed.can_run and failed.matches(await failed.as_before(f"{_ABOUT}, again"))):
            result = await view.checks.on(tree, "test", about=f"{_ABOUT}, again")
    return result


async def _where_changed(
    view: View, files: TestFiles, start: CheckResult, new: CheckResult, tolerated: Set[str]
) -> CheckResult | None:
    """The other old tests have just run on the new code, within the new suite."""
    if not (start.cases and new.cases) or (changed := _changed_groups(view, files, start, new)) is None:
        return None
    changed |= _exposed_groups(view, start, new.seconds, changed)
    untouched = within(new, groups_of(start.cases) - changed)
    if not changed:
        return replace(new, cases=untouched)
    subset = Subset(view.checks, view.after, new, changed)
    if not subset.can_run:
        return None
    result = await subset.on(files.old_judge(), _ABOUT)
    if result.failures - tolerated and not result.having("broken"):
        if not subset.matches(await subset.as_before("by themselves")):
            return None
        result = await subset.on(files.old_judge(), f"{_ABOUT}, again")
    owed = within(start, changed).keys() & start.having("passed", "failed")
    if result.timed_out or not owed <= result.having("passed", "failed"):
        return None
    return replace(result, cases=untouched | within(result, changed))


def _changed_groups(view: View, files: TestFiles, start: CheckResult, now: CheckResult) -> set[str] | None:
    """None if the changes could bear on other tests than these."""
    if files.settings or any(old for old, _ in files.doctests.values()):
        return None
    units, groups_in = set[str](), _group_finder(start)
    with_tests = set(map(_unit, [*(start.cases or ()), *(now.cases or ())]))  # mocha's files have any name
    for path, (old, new) in files.tests.items():
        own = files.in_project(path)
        if not (source.language_of(own) and (is_test_file(own) or own in with_tests or own.endswith(".rs"))):
            return None
        if reach.goes_beyond_itself(own, old, new):
            return None
        if not old:
            continue
        found = set(map(_unit, groups_in(own, old)))
        if not found or (not own.endswith(_COMPILED) and _is_imported(view, path)):
            return None
        units |= found
    return {group for group in groups_of(start.cases or ()) if _unit(group) in units}


def _exposed_groups(view: View, start: CheckResult, seconds: float, besides: Set[str]) -> set[str]:
    """Those that use the changed code. In the new suite, a new test may have prepared the ground for them."""
    repo, sizes = view.checks.work.repo, Counter(map(group_of, start.cases or ()))
    change = Change(repo, view.before, view.after, view.checks.commands["test"])
    room = sizes.total() * max(_SHARE, _LEAST_SECONDS / max(seconds, _LEAST_SECONDS))
    found, left, groups_in = set[str](), sizes.keys() - besides, _group_finder(start)
    for path, content in nearest_first(repo, change) if left else ():
        if (own := repo.in_project(path)) in left or own.endswith((".rs", "_test.go")):
            more = left & groups_in(own, content.decode(errors="replace"))
            found |= more
            left -= more
            room -= sum(sizes[group] for group in more)
        if not left or room <= 0:
            break
    return found


def _group_finder(result: CheckResult) -> Callable[[str, str], set[str]]:
    """For a file's path and text, it gives the groups of its tests."""
    groups, by_name = groups_of(result.cases or ()), defaultdict[str, set[str]](set)
    for case in result.cases or ():
        for name in names_in(case):
            by_name[name].add(group_of(case))

    def groups_in(path: str, content: str) -> set[str]:
        if not path.endswith(_COMPILED):
            return {path} & groups
        return {group for test in declared.of(path, content) for group in by_name[test.name]}

    return groups_in


def _unit(case: str) -> str:
    """The tests that share their helpers: a file, a package of Go or a crate."""
    return case.partition("::")[0]


def _is_imported(view: View, path: str) -> bool:
    """By any code that names it as a module, unless that is a relative path to another file."""
    module = posixpath.splitext(path)[0]
    stem = re.escape(posixpath.basename(module)).replace("\\-", "-")
    if path.endswith(".py"):
        statement = rf"(from|import) (.*[^[:alnum:]_])?{stem}([^[:alnum:]_]|$)"
        pattern = rf"{statement}|^[[:space:]]*{stem}([ ,)]|$)|['\".]{stem}['\"]"
    else:
        pattern = rf"['\"`]([^'\"` ]*/)?{stem}(\.[a-z]+)?['\"`]"
    git = view.checks.work.trees.git.using("grep.lineNumber=false", "grep.column=false")
    found = git.maybe("grep", "--no-color", "-zoIE", pattern, view.before) or ""
    for place, named in re.findall(r"[^:]*:([^\0]*)\0(.*)\n?", found):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(place), named[1:-1]))
        is_relative = named[1:].startswith(("./", "../"))
        is_other = is_relative and module not in (target, posixpath.splitext(target)[0])
        is_word = not (path.endswith(".py") or "/" in named)  # as a test's title is
        if is_source(place) and not (is_other or is_word):
            return True
    return False
