"""The packages behind a failure that is tolerated. `a && b` and `pnpm -r` stop at the first red one."""

import posixpath
import re
from collections.abc import Iterator, Set

from runtime.suite.paths import is_data, is_source, is_test_file
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import groups_of, package_finder
from runtime.verify.views import View


def unreached_packages(view: View, red: CheckResult) -> list[str]:
    """The changed ones of which no test ran."""
    repo, groups = view.checks.work.repo, groups_of(red.cases or ())
    files = [*map(repo.in_project, repo.trees.entries(view.after))]
    tests = [*filter(is_test_file, files), *map(repo.in_project, repo.trees.holding(view.after, ["#[test]"]))]
    package = package_finder(files)

    def is_tested(path: str) -> bool:
        """Data at the top, such as a lockfile, is the whole workspace's."""
        return is_source(path) or bool(package(path) and is_data(path) and not path.endswith((".md", ".rst")))

    changed = filter(is_tested, map(repo.in_project, repo.trees.changes(view.before, view.after)))
    unreached = set(map(package, tests)) - set(map(package, _as_paths(view, groups)))
    return sorted(each or "the top folder" for each in unreached.intersection(map(package, changed)))


def _as_paths(view: View, groups: Set[str]) -> Iterator[str]:
    """Go names a test after its module, wherever that lies."""
    repo, folders = view.checks.work.repo, {}
    for path, content in repo.trees.contents(repo.trees.pick(view.after, _is_go_module)).items():
        if found := re.search(r'(?m)^\ufeff?\s*module\s+"?([^\s"]+)', content.decode(errors="replace")):
            folders[found[1]] = posixpath.dirname(repo.in_project(path))
    for group in groups:
        place = group.partition("::")[0]
        module = max((each for each in folders if f"{place}/".startswith(f"{each}/")), key=len, default="")
        yield f"{folders[module]}{place.removeprefix(module)}/".lstrip("/") if module else group


def _is_go_module(path: str) -> bool:
    return posixpath.basename(path) == "go.mod"
