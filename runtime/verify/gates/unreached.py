"""The tests behind a failure that is tolerated. `--bail`, `a && b` and `pnpm -r` stop at the first one."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from runtime.suite import assertions, declared
from runtime.suite.paths import is_source, is_test_file
from runtime.verify.gates.suite import is_compound
from runtime.verify.runners.reports import UNFINISHED
from runtime.verify.runners.results import CheckResult, names_in
from runtime.verify.subset import package_finder
from runtime.verify.views import View

_GO_ON = ("pytest", "cargo test")  # past a failure, since imp sees to that
_NO_RESULT_BY_NAME = re.compile(r"""[%$\\]|::|['"] \+ |^(?:TestMain|Example\w*)$""")


async def unreached(view: View, red: CheckResult) -> list[str]:
    """The files with tests that the failures may have kept from running. None if the whole suite ran."""
    has_died = any(case.endswith(UNFINISHED) for case in red.failures)
    goes_on = red.runner in _GO_ON and not has_died
    if goes_on and f"{red.runner} " in f"{red.command} " and not is_compound(red.command):
        return []
    repo, files = view.checks.work.repo, list(_test_files(view, red))
    failing = {path for path, fails, _ in files if fails}
    if not (lacking := sorted(path for path, _, lacks in files if lacks)):
        return []
    if not failing or (failing.intersection(lacking) and not goes_on):
        return lacking
    # The command may leave those out anyway, as it often does with end-to-end tests.
    tree = repo.trees.edit(view.after, dict.fromkeys(map(repo.tree_path, failing)))
    rest = await view.checks.known(tree, "test", about="without the files that fail")
    return [] if rest.passed and rest.having("passed") <= red.having("passed") else lacking


def _test_files(view: View, red: CheckResult) -> Iterator[tuple[str, bool, bool]]:
    """Each one, whether a test of it fails, and whether one has no result."""
    repo, trees = view.checks.work.repo, view.checks.work.trees
    entries, rust = trees.entries(view.after, str(repo.prefix)), set(trees.holding(view.after, ["#[test]"]))
    found = {
        path: entry
        for path, entry in entries.items()
        if (path in rust if path.endswith(".rs") else is_source(path) and is_test_file(repo.in_project(path)))
    }
    contents = {repo.in_project(path): content for path, content in trees.contents(found).items()}
    paths = set(map(repo.in_project, entries))
    package, as_path = package_finder(paths), _go_folders(view)
    # Go, cargo and some others do not say which file a test is in.
    by_file, by_package = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for case in red.cases or ():
        place = case.partition("::")[0]
        is_placed = place in paths and not place.endswith(".rs")
        (by_file[place] if is_placed else by_package[package(as_path(place))]).add(case)
    ran, failed, broken = red.having("passed", "failed"), red.having("failed"), red.having("broken")
    for path, content in contents.items():
        own, source = by_file[path], content.decode(errors="replace")
        cases = own or by_package[package(path)]
        tests = [test for test in declared.of(path, source) if _is_named(path, source, test.name)]
        fails = bool(own & (failed | broken) or _names(cases & failed) & {test.name for test in tests})
        # vitest calls the tests that it has left out skipped.
        known = _names(cases & ran if own and fails else cases)
        if own & broken and not own & ran:  # it does not load, with or without the other failures
            yield path, True, False
        elif tests:
            yield path, fails, any(test.name not in known and not test.skips for test in tests)
        else:
            yield path, fails, not cases and bool(not assertions.family(path) or assertions.of(path, source))


def _names(cases: set[str]) -> set[str]:
    return {name for case in cases for name in names_in(case)}


def _is_named(path: str, source: str, name: str) -> bool:
    """Whether a result would have this name. The runner may fill one in, and Go's `TestMain` has none."""
    is_literal = assertions.family(path) != "javascript" or any(f"{q}{name}{q}" in source for q in "'\"`")
    return is_literal and not _NO_RESULT_BY_NAME.search(name)


def _go_folders(view: View) -> Callable[[str], str]:
    """Go names a test after its module, wherever that lies."""
    repo, folders = view.checks.work.repo, {}
    for path, content in repo.trees.contents(repo.trees.pick(view.after, _is_go_module)).items():
        if found := re.search(r'(?m)^\ufeff?\s*module\s+"?([^\s"]+)', content.decode(errors="replace")):
            folders[found[1]] = posixpath.dirname(repo.in_project(path))

    def as_path(place: str) -> str:
        module = max((each for each in folders if f"{place}/".startswith(f"{each}/")), key=len, default="")
        return f"{folders[module]}{place.removeprefix(module)}/".lstrip("/") if module else place

    return as_path


def _is_go_module(path: str) -> bool:
    return posixpath.basename(path) == "go.mod"
