"""A change, taken apart into source and tests."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from posixpath import dirname

from runtime.base.globs import is_within
from runtime.git.repo import Repo
from runtime.git.trees import Entry
from runtime.suite import declared, paths
from runtime.suite.declared import Declared
from runtime.suite.files import TestFiles, mixed
from runtime.verify import facts
from runtime.verify.evidence import mutants, pieces
from runtime.verify.evidence.mutants import Mutant
from runtime.verify.evidence.pieces import Piece
from runtime.verify.runners.results import CheckResult, names_in
from runtime.verify.subset import group_finder

_LARGEST = 1_000_000  # bytes. Nobody writes a larger file by hand.
_ASIDE = re.compile(r"(?:^|/)(?:docs?|examples?|bench(?:es|marks?)?|fuzz(?:er)?)/")
_NOT_PRODUCT = re.compile(
    r"(?:^|/)(?:test-d|\.[^/.][^/]*)/|^(?:imp|ai-docs)/"
    r"|(?:^|/)(?:\.[^/]*|setup\.py|conf\.py|[^/]*\.config\.\w+|[^/]*\.(?:d|test-d|stories|bench)\.\w+)$"
    r"|(?:^|/)(?:_version\.py|settings(?:/[^/]*)?\.py|migrations/\d[^/]*\.py)$"
)


class Change:
    """Paths are from the repository's top."""

    def __init__(self, repo: Repo, before: str, after: str, command: str) -> None:
        self._repo, self._trees, self.before, self.after = repo, repo.trees, before, after
        self.files = TestFiles(repo.trees, str(repo.prefix), before, after, command)
        self._source = {path: change for path, change in self.files.changes.items() if self._is_source(path)}
        self._old = repo.trees.contents({path: old for path, (old, _) in self._source.items() if old})
        self.contents = repo.trees.contents({path: new for path, (_, new) in self._source.items() if new})

    def _is_source(self, path: str) -> bool:
        return paths.is_source(path) and self.is_product(path)

    def is_product(self, path: str) -> bool:
        own = self._repo.in_project(path)
        is_test = paths.is_test_code(own) or (path in self.files.tests and not path.endswith(".rs"))
        is_other = is_test or path in self.files.settings or is_within(path, set(self._repo.own_paths))
        return not (is_other or _NOT_PRODUCT.search(own) or self._is_aside(path))

    def _is_aside(self, path: str) -> bool:
        """A package with tests of its own is the product's, even if it is called `doc`."""
        return bool(_ASIDE.search(self._repo.in_project(path))) and dirname(path) not in self._tested_folders

    @cached_property
    def _tested_folders(self) -> set[str]:
        return {dirname(path) for path in self._trees.entries(self.after) if paths.is_test_file(path)}

    @cached_property
    def pieces(self) -> list[Piece]:
        was = {new: old for old, new in self._trees.renames(self.before, self.after).items()}
        removed = b"\0".join(
            pieces.removed_from(old, self.contents.get(path, b"")) for path, old in self._old.items()
        )
        found = [
            piece
            for path, content in self.contents.items()
            if len(content) <= _LARGEST
            and not facts.is_generated(path, content[:600].decode(errors="replace"))
            for piece in pieces.of_file(path, self._old.get(was.get(path, path), b""), content, removed)
        ]
        return [piece for piece in found if not piece.is_minor] or found

    def taken_back(self) -> str:
        """The source of the start, under the new tests."""
        return self._trees.edit(
            self.after,
            {
                path: mixed(self._trees, self._repo.in_project(path), *each)
                for path, each in self._source.items()
            },
        )

    def mutated(self, chosen: Iterable[tuple[Piece, Mutant]]) -> str:
        by_file: dict[str, list[Mutant]] = {}
        for piece, mutant in chosen:
            by_file.setdefault(piece.path, []).append(mutant)
        entries: dict[str, Entry | None] = {}
        for path, each in by_file.items():
            entry = self._source[path].new
            assert entry
            entries[path] = self._trees.write(mutants.applied(self.contents[path], each), entry.mode)
        return self._trees.edit(self.after, entries)

    @cached_property
    def new_tests(self) -> dict[str, list[Declared]]:
        """The new and changed ones, by file."""
        return {
            path: [test for test in declared.of(path, new) if test not in known]
            for path, (old, new) in self.files.tests.items()
            for known in [declared.of(path, old)]
        }

    @cached_property
    def hollow_tests(self) -> set[str]:
        return {test.name for tests in self.new_tests.values() for test in tests if not test.assertions}

    def likeliest(self, result: CheckResult) -> set[str]:
        """The groups that hold the tests of the changed files."""
        groups_in = group_finder(result.cases or ())
        texts = dict.fromkeys(self.files.doctests, "") | {
            path: new for path, (_, new) in self.files.tests.items()
        }
        return {
            group for path, text in texts.items() for group in groups_in(self._repo.in_project(path), text)
        }

    def idle_tests(self, ran: Iterable[CheckResult]) -> Iterator[str]:
        """Why a new test shows nothing, where that can be seen."""
        results = [result for result in ran if result.cases is not None]
        passed, skipped = (
            {name for result in results for case in result.having(status) for name in names_in(case)}
            for status in ("passed", "skipped")
        )
        for path, tests in self.new_tests.items():
            for test in tests:
                shown = f"`{test.name}` in {self._repo.in_project(path)}"
                if test.name in passed or not results:
                    yield from [f"{shown} asserts nothing"] * (not test.assertions)
                elif test.name in skipped:
                    yield f"{shown} is skipped"
                elif not re.search(r"[%$\\\0]", test.name):  # or the runner fills in its name
                    yield f"{shown} is not run"
