"""Trying each survivor's new tests on the others' source."""

import re
from collections.abc import Sequence
from functools import cached_property

from runtime.git.repo import Repo
from runtime.git.trees import Entry
from runtime.run.state import RunState
from runtime.suite import declared
from runtime.suite.files import TestFiles, mixed
from runtime.trace.standing import Standing
from runtime.verify.checks import Checks
from runtime.verify.runners.results import is_among

# What a test dies of when the source has other names or signatures than its author chose.
_OTHER_NAMES = re.compile(
    r"(?:Attribute|Import|Load|ModuleNotFound|Name|NoMethod|Reference|Syntax|Type)Error|set-up"
)


class Survivor:
    """An entrant whose work the gates have accepted."""

    def __init__(self, repo: Repo, standing: Standing, state: RunState, command: str) -> None:
        assert state.landing.parked
        self.standing, self.parked, self._repo = standing, state.landing.parked, repo
        self.evidence = state.verdicts.evidence.found if state.verdicts.evidence else None
        self.files = TestFiles(
            repo.trees, str(repo.prefix), self.parked.start.tree, self.parked.tree, command
        )

    @cached_property
    def changed_tests(self) -> set[str]:
        """By name."""
        return {
            test.name
            for path, (old, new) in self.files.tests.items()
            for test in set(declared.of(path, new)) - set(declared.of(path, old))
        }

    def size(self) -> int:
        """Lines outside its tests, so that writing tests never counts against it."""
        trees, start = self._repo.trees, self.parked.start.tree
        counts = trees.patch(start, self.under_tests_of(start, {}), "--numstat", "-z")
        return sum(
            int(added) + int(removed) for added, removed in re.findall(r"(?:^|\0)(\d+)\t(\d+)\t", counts)
        )

    def under_tests_of(self, tree: str, changed: dict[str, tuple[str, str]]) -> str:
        """Its source with the tests of `tree`, whose author has `changed` these test files."""
        trees, paths = self._repo.trees, sorted({*self.files.tests, *changed})
        if not paths:
            return self.parked.tree
        own, other = trees.entries(self.parked.tree, *paths), trees.entries(tree, *paths)
        entries: dict[str, Entry | None] = {path: other.get(path) for path in paths}
        for path in (path for path in paths if path.endswith(".rs")):
            entries[path] = mixed(trees, self._repo.in_project(path), own.get(path), other.get(path))
        return trees.edit(self.parked.tree, entries)


async def cross_test(checks: Checks, survivors: Sequence[Survivor]) -> None:
    """Fills in their standings. A failure counts only if a third entrant passes that test."""
    for author in (each for each in survivors if each.files.tests):
        start = await checks.known(author.parked.start.tree, "test")
        if start.passed and start.cases is None:  # an exit code cannot tell a fault from another name
            return checks.work.log.note("race", "The runner names no tests, so none are tried on the others.")
        old = {case for case in start.having("passed") if not is_among(case, author.changed_tests)}
        passed, failed = set[str](), []
        for other in (each for each in survivors if each is not author):
            tree = other.under_tests_of(author.parked.tree, author.files.tests)
            about = f"with the tests of {author.standing.fda_id} on {other.standing.fda_id}"
            result = await checks.on(tree, "test", about=about)
            other.standing.passed += len(result.having("passed") - old)
            passed |= result.having("passed")
            failed += [
                (other.standing, case)
                for case in sorted(result.having("failed") - old)
                if not _OTHER_NAMES.fullmatch(result.causes.get(case, ""))
            ]
        for standing, case in failed:
            (standing.failed if case in passed else standing.disputed).append(
                f"{case} of {author.standing.fda_id}"
            )
