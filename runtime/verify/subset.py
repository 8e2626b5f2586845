"""A few of a suite's files, run by their runner alone, where that saves a run of all of it."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from dataclasses import replace

from runtime.suite import declared
from runtime.verify.checks import Checks
from runtime.verify.runners.launch import group_of
from runtime.verify.runners.results import CheckResult, Status, names_in

_MOST_LAUNCHES = 6
_LONGEST = 100_000  # bytes of a command. Linux refuses to hand a shell more than 128 KiB.
_MANIFESTS = {"Cargo.toml", "go.mod", "package.json", "pyproject.toml", "setup.py"}


class Subset:
    """`whole` is the suite's result on `tree`, and shows how the runners are started."""

    def __init__(self, checks: Checks, tree: str, whole: CheckResult, groups: Set[str]) -> None:
        self._checks, self._tree, self._whole, self.groups = checks, tree, whole, groups
        self._launches = list(
            dict.fromkeys(each.only(groups) for each in whole.launches if each.groups & groups)
        )

    @property
    def can_run(self) -> bool:
        covered = {group for launch in self._launches for group in launch.groups}
        fits = all(len(os.fsencode(each.command())) <= _LONGEST for each in self._launches)
        return 0 < len(self._launches) <= _MOST_LAUNCHES and self.groups <= covered and fits

    async def on(self, tree: str, about: str, is_aside: bool = True) -> CheckResult:
        checks = self._checks
        return self._joined(
            [await checks.on(tree, "test", each, about, is_aside=is_aside) for each in self._launches]
        )

    async def as_before(self, about: str) -> CheckResult:
        """On the tree of the whole suite's result. It runs only once."""
        checks, tree = self._checks, self._tree
        return self._joined(
            [checks.seen(tree, each) or await checks.on(tree, "test", each, about) for each in self._launches]
        )

    def matches(self, alone: CheckResult) -> bool:
        """Whether these tests fare by themselves as in the suite. If not, their failure means nothing."""
        return not alone.timed_out and self._fates(alone) == self._fates(self._whole)

    def _fates(self, result: CheckResult) -> dict[str, tuple[str, str | None]]:
        return {
            case: (status, result.causes.get(case)) for case, status in within(result, self.groups).items()
        }

    def _joined(self, results: list[CheckResult]) -> CheckResult:
        shown = [each for each in results if not each.passed] or results
        return replace(
            shown[0],
            command=self._whole.command,
            stdout="\n".join(each.stdout for each in shown),
            stderr="\n".join(each.stderr for each in shown),
            timed_out=any(each.timed_out for each in results),
            cases={case: status for each in results for case, status in (each.cases or {}).items()},
            causes={case: cause for each in results for case, cause in each.causes.items()},
        )


def groups_of(cases: Iterable[str]) -> set[str]:
    return set(map(group_of, cases))


def group_finder(cases: Iterable[str]) -> Callable[[str, str], set[str]]:
    """For a file's path and text, it gives the groups of its tests."""
    groups, by_name = set[str](), defaultdict[str, set[str]](set)
    for case in cases:
        groups.add(group := group_of(case))
        for name in names_in(case):
            by_name[name].add(group)

    def groups_in(path: str, text: str) -> set[str]:
        # Go names a package, and cargo the root of a crate.
        if path in groups:
            return {path}
        return {group for test in declared.of(path, text) for group in by_name[test.name]}

    return groups_in


def within(result: CheckResult, groups: Set[str]) -> dict[str, Status]:
    return {case: status for case, status in (result.cases or {}).items() if group_of(case) in groups}


def in_packages(whole: CheckResult, files: Iterable[str], changed: Iterable[str]) -> set[str]:
    """The groups of the packages that hold the `changed` files. Paths are from the project's top."""
    package = package_finder(files)
    touched = {package(path) for path in changed} - {""}
    # Each folder of Go is a package, and its tests are named after its import path.
    imports = tuple(f"/{posixpath.dirname(path)}" for path in changed if path.endswith(".go"))
    return {
        group
        for group in groups_of(whole.cases or ())
        if package(group) in touched or group.partition("::")[0].endswith(imports)
    }


def package_finder(files: Iterable[str]) -> Callable[[str], str]:
    """For a path, it gives the nearest folder with a manifest."""
    folders = {posixpath.dirname(path) for path in files if posixpath.basename(path) in _MANIFESTS}

    def package(path: str) -> str:
        while path and (path := posixpath.dirname(path)) not in folders:
            pass
        return path

    return package
