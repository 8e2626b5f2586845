"""The old tests for which a pass in the new suite does not speak."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Set

from runtime.base import source
from runtime.suite import declared
from runtime.suite.files import TestFiles, is_test_code, is_test_file
from runtime.suite.loading import loading
from runtime.suite.paths import is_source, module_name
from runtime.verify.dependents.search import dependents
from runtime.verify.evidence.change import Change, names_in
from runtime.verify.runners.launch import group_of
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import groups_of
from runtime.verify.views import View

_COMPILED = (".go", ".rs")  # their runners name a package or a crate, and not the file

_GroupFinder = Callable[[str, str], set[str]]


def due_groups(view: View, files: TestFiles, start: CheckResult, new: CheckResult) -> set[str] | None:
    """Those that must run again as they were at the start. None if it takes the whole command."""
    if not (start.cases and new.cases):
        return None
    groups_in = _group_finder(start)
    if (changed := _changed_groups(view, files, start, new, groups_in)) is None:
        return None
    # Only a test that ran after a changed one can have been helped by it.
    later = groups_of(start.cases) - changed - _earlier_groups(view, files, new, changed)
    return changed | _reaching_change(view, later, groups_in) if later else changed


def _changed_groups(
    view: View, files: TestFiles, start: CheckResult, now: CheckResult, groups_in: _GroupFinder
) -> set[str] | None:
    """None if the changes could bear on other tests than these."""
    if files.settings or any(old for old, _ in files.doctests.values()):
        return None
    units = set[str]()
    with_tests = set(map(_unit, [*(start.cases or ()), *(now.cases or ())]))  # mocha's files have any name
    for path, (old, _) in files.tests.items():
        own = files.in_project(path)
        if not (source.language_of(own) and (is_test_file(own) or own in with_tests or own.endswith(".rs"))):
            return None
        if not old:
            continue
        found = set(map(_unit, groups_in(own, old)))
        if not found or (not own.endswith(_COMPILED) and _is_imported(view, path)):
            return None
        units |= found
    return {group for group in groups_of(start.cases or ()) if _unit(group) in units}


def _reaching_change(view: View, groups: set[str], groups_in: _GroupFinder) -> set[str]:
    repo = view.checks.work.repo
    users = dependents(repo, Change(repo, view.before, view.after, view.checks.commands["test"]))
    if users is None:
        return groups
    found = (groups_in(repo.in_project(path), each.decode(errors="replace")) for path, each in users.items())
    return groups & set[str]().union(*found)


def _earlier_groups(view: View, files: TestFiles, new: CheckResult, changed: Set[str]) -> set[str]:
    """Those that had ended before any of the changed test code ran."""
    groups_in, touched = _group_finder(new), set(changed)
    for path, (old, now) in files.tests.items():
        if not path.endswith(_COMPILED) and _acts_when_loaded(view, path, old, now):
            return set()
        touched |= groups_in(files.in_project(path), now)
    if not touched <= set(new.order):
        return set()
    units = set(map(_unit, touched))
    first = next((at for at, group in enumerate(new.order) if _unit(group) in units), len(new.order))
    return set(new.order[:first]) - set(new.order[first:])


def _acts_when_loaded(view: View, path: str, old: str, new: str) -> bool:
    """Otherwise than it did. So does a module that it imports, unless the old tests do that too."""
    repo, was, now = view.checks.work.repo, loading(path, old), loading(path, new)
    if was.acts != now.acts:
        return True
    modules, names = now.imports - was.imports, now.names - was.names
    modules |= names and names & set(map(module_name, repo.trees.pick(view.after, is_source)))
    users = (repo.trees.holding(view.before, [module], "--word-regexp") for module in modules)
    return not all(any(is_test_code(repo.in_project(each)) for each in found) for found in users)


def _group_finder(result: CheckResult) -> _GroupFinder:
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
