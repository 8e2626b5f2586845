"""The old tests for which a pass in the new suite does not speak."""

import posixpath
import re
from collections.abc import Set
from typing import NamedTuple

from runtime.base import source
from runtime.suite.files import TestFiles, is_test_file
from runtime.suite.loading import is_standard, loading
from runtime.suite.paths import is_source, module_name
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import group_finder, groups_of
from runtime.verify.views import View

ABOUT = "with the old tests only"
_COMPILED = (".go", ".rs")  # their runners name a package or a crate, and not the file


class Due(NamedTuple):
    """The groups that must run again as they were at the start."""

    changed: set[str]
    untouched: set[str]  # but a changed one may have prepared the ground for them

    def now(self, changed_only: bool) -> set[str]:
        return self.changed if changed_only else self.changed | self.untouched


def due_groups(view: View, files: TestFiles, start: CheckResult, new: CheckResult) -> Due | None:
    """None if it takes the whole command."""
    if not (start.cases and new.cases) or (units := _changed_units(view, files, start, new)) is None:
        return None
    old = groups_of(start.cases)
    changed = {group for group in old if unit_of(group) in units}
    # Only a test that ran after a changed one can have been helped by it.
    first = next((at for at, group in enumerate(new.order) if unit_of(group) in units), len(new.order))
    earlier = set(new.order[:first]) - set(new.order[first:])
    if earlier and any(_acts_when_loaded(view, old, path, *texts) for path, texts in files.tests.items()):
        earlier = set()
    return Due(changed, old - changed - earlier)


def changes_code_and_tests(view: View, files: TestFiles) -> bool:
    """If not, the old tests on the new code are just the suite of before or after."""
    return files.old_judge() not in (view.before, view.after)


def _changed_units(view: View, files: TestFiles, start: CheckResult, new: CheckResult) -> set[str] | None:
    """None if the changes could bear on other tests than these."""
    if files.settings or any(old for old, _ in files.doctests.values()):
        return None
    was, now = groups_of(start.cases or ()), groups_of(new.cases or ())
    groups, groups_in = now - was, group_finder([*(start.cases or ()), *(new.cases or ())])
    for path, (old, text) in files.tests.items():
        own = files.in_project(path)
        # mocha's files have any name.
        if not (source.language_of(own) and (is_test_file(own) or own in was | now or own.endswith(".rs"))):
            return None
        if own.endswith(_COMPILED):
            if not (found := groups_in(own, old or text)):
                return None
            groups |= found
        elif old:
            if own not in was or _is_imported(view, path):
                return None
            groups.add(own)
    return set(map(unit_of, groups))


def _acts_when_loaded(view: View, loaded: Set[str], path: str, old: str, new: str) -> bool:
    """Otherwise than it did. So does a module that it imports, unless the old tests do that too."""
    if path.endswith(_COMPILED):  # each of their units is a program of its own
        return False
    repo, was, now = view.checks.work.repo, loading(path, old), loading(path, new)
    if was.acts != now.acts:
        return True
    modules = {each for each in now.imports - was.imports if not is_standard(each, path.endswith(".py"))}
    if names := now.names - was.names:
        modules |= names & set(map(module_name, repo.trees.pick(view.after, is_source)))
    return not all(_is_loaded_by(view, loaded, module) for module in modules)


def _is_loaded_by(view: View, tests: Set[str], module: str) -> bool:
    repo = view.checks.work.repo
    found = (
        loading(path, repo.trees.text(repo.trees.entry(view.before, path)))
        for path in repo.trees.holding(view.before, [module], "--word-regexp")
        if repo.in_project(path) in tests
    )
    return any(module in each.imports | each.names for each in found)


def unit_of(case: str) -> str:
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
