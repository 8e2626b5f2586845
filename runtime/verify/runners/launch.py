"""How a test runner was started, so that it can run a few files again without the scripts around it."""

import fnmatch
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import filterfalse, pairwise
from pathlib import PurePath

from runtime.base import text
from runtime.suite import paths

_NOT_INHERITED = re.compile(
    r"IMP_TEST_\w+|NODE_TEST_CONTEXT|NODE_V8_COVERAGE|(?:NYC|NODE_PRELOAD|COV_CORE)_\w+|_|PWD"
)
_OUR_PRELOAD = re.compile(r' ?--require "[^"]*imp-check-[^"]*"')


@dataclass(frozen=True)
class _Dialect:
    bail: str = ""  # to stop at the first failure
    quick: Sequence[str] = ()
    slow: str = "(?!)"  # words to leave out
    compiles: bool = False
    end: str = "--"  # of its own words; the rest is for the tests


_DIALECTS = {
    "pytest": _Dialect("-x"),
    "unittest": _Dialect("--failfast"),
    "django": _Dialect("--failfast"),
    "jest": _Dialect("--bail", ["--coverage=false"], r"--(?:coverage|collectCoverage)(?:=.*)?"),
    "vitest": _Dialect(
        "--bail=1",
        ["--coverage.enabled=false", "--typecheck.enabled=false"],
        r"--(?:coverage|typecheck)(?:[.=].*)?",
    ),
    "mocha": _Dialect("--bail"),
    "ava": _Dialect("--fail-fast"),
    "go test": _Dialect("-failfast", ["-vet=off"], r"-race|-cover\w*=.*|-cover", compiles=True, end="-args"),
    "cargo test": _Dialect(compiles=True),
}
# Their value may be a folder with tests in it, and is still no choice of tests.
_FOLDER_OPTIONS = re.compile(r"--(?:roots?|.*[dD]ir|projects|cov|testPathPatterns?)")
_CARGO_TARGETS = r"--(?:all-targets|tests|lib|bins|doc|examples|benches)"
_CARGO_PACKAGES = re.compile(r"-p|--(?:package|exclude|manifest-path|features)")
_GO_TEST = re.compile(r"(.*?)::(?:Test|Example|Fuzz)\w*")


def group_of(case: str) -> str:
    """What is run as one: a file, or one of Go's tests, since Go names only the package."""
    found = _GO_TEST.match(case)
    return found[0] if found and not paths.is_source(found[1].partition("::")[0]) else case.partition("::")[0]


@dataclass(frozen=True)
class Launch:
    runner: str
    argv: tuple[str, ...]
    cwd: str  # as the programs name it, like the next
    root: str  # the project's folder
    env: Mapping[str, str] = field(compare=False, repr=False)  # what the scripts around it have set
    groups: frozenset[str] = frozenset()  # that it ran

    @property
    def compiles(self) -> bool:
        return _DIALECTS.get(self.runner, _Dialect()).compiles

    @property
    def title(self) -> str:
        return f"{self.runner} on {text.listing(sorted(self.groups), 3)}"

    def moved(self, root: PurePath, prefix: PurePath) -> "Launch":
        """To another copy of the repository, whose folder `prefix` is `root`."""
        old, new = (
            os.path.normpath(os.path.join(each, *[".."] * len(prefix.parts))) for each in (self.root, root)
        )
        argv = tuple(word.replace(old, new) for word in self.argv)
        env = {name: value.replace(old, new) for name, value in self.env.items()}
        return replace(self, argv=argv, cwd=self.cwd.replace(old, new), root=str(root), env=env)

    def quick(self) -> "Launch":
        """The same tests, without coverage and the like."""
        dialect = _DIALECTS.get(self.runner, _Dialect())
        return self._without(lambda word: re.fullmatch(dialect.slow, word)).with_words(dialect.quick)

    def only(self, groups: Set[str]) -> "Launch":
        """A guess, which holds only if it passes on code that is known to be green."""
        launch, wanted = self.quick(), sorted(self.groups & groups)
        if self.groups <= groups:
            return launch
        if self.runner in ("unittest", "django"):
            chosen = [word for group in wanted for word in ("-k", f"{PurePath(group).stem}.")]
        elif self.runner == "cargo test":
            launch = launch._without(lambda word: re.fullmatch(_CARGO_TARGETS, word))
            chosen = [word for target in dict.fromkeys(map(_cargo_target, wanted)) for word in target]
            crates = {re.split(r"(?:^|/)(?:src|tests)/", group)[0] for group in wanted}
            if len(crates) == 1 and all(crates) and not any(map(_CARGO_PACKAGES.match, self.argv)):
                launch = launch._without(lambda word: word in ("--workspace", "--all"))
                chosen += ["--manifest-path", self._from_cwd(f"{crates.pop()}/Cargo.toml")]
        elif self.runner == "go test":
            launch = launch._without(lambda word: re.fullmatch(r"\.|\./.*|.*\.\.\.", word))
            packages, _, names = zip(*(group.partition("::") for group in wanted), strict=True)
            chosen = [*dict.fromkeys(packages), f"-run=^({'|'.join(names)})$"]
        else:
            launch = launch._without_tests()
            chosen = ["--runTestsByPath"] * (self.runner == "jest")
            chosen += [f"./{self._from_cwd(group)}" for group in wanted]
            if self.runner == "mocha":  # it adds the files that its settings name
                chosen += [f"--ignore=**/{self._from_cwd(group)}" for group in sorted(self.groups - groups)]
        return replace(launch, groups=frozenset(wanted)).with_words(chosen)

    def _without(self, is_unwanted: Callable[[str], object]) -> "Launch":
        return replace(self, argv=(self.argv[0], *filterfalse(is_unwanted, self.argv[1:])))

    def _without_tests(self) -> "Launch":
        pairs = pairwise(self.argv)
        kept = [
            word for last, word in pairs if _FOLDER_OPTIONS.fullmatch(last) or not self._names_tests(word)
        ]
        return replace(self, argv=(self.argv[0], *kept))

    def with_words(self, words: Sequence[str]) -> "Launch":
        """Before those that the runner hands on to the tests."""
        end = _DIALECTS.get(self.runner, _Dialect()).end
        at = self.argv.index(end) if end in self.argv else len(self.argv)
        return replace(self, argv=(*self.argv[:at], *words, *self.argv[at:]))

    def command(self, bails: bool = False) -> str:
        bail = _DIALECTS.get(self.runner, _Dialect()).bail
        return (
            f"cd {shlex.quote(self.cwd)} && {shlex.join(self.with_words([bail] * bool(bails and bail)).argv)}"
        )

    def _from_cwd(self, path: str) -> str:
        return os.path.relpath(os.path.join(self.root, path), self.cwd)

    def _names_tests(self, word: str) -> bool:
        """As a file, a folder or a pattern."""
        given = os.path.relpath(os.path.join(self.cwd, word), self.cwd) if word else ""
        pattern = re.sub(r"\*\*/|\{.*?\}", "*", given)
        return any(
            fnmatch.fnmatchcase(path, pattern) or PurePath(given) in PurePath(path).parents
            for path in map(self._from_cwd, self.groups)
            if given
        )


def own_env(found: Mapping[str, str], given: Mapping[str, str], scratch: str) -> dict[str, str]:
    """What a runner's environment had beyond the `given`, less coverage tools and imp's own reporters."""
    env = {name: value for name, value in found.items() if given.get(name) != value}
    if "PATH" in env:
        env["PATH"] = os.pathsep.join(each for each in env["PATH"].split(os.pathsep) if scratch not in each)
    if "NODE_OPTIONS" in env:
        env["NODE_OPTIONS"] = _OUR_PRELOAD.sub("", env["NODE_OPTIONS"])
    return {name: value for name, value in env.items() if not _NOT_INHERITED.fullmatch(name)}


def _cargo_target(group: str) -> tuple[str, ...]:
    path = PurePath(group)
    if "tests" in path.parts[:-1]:
        return "--test", path.parent.name if path.stem == "main" else path.stem
    return ("--bins",) if path.stem == "main" or "bin" in path.parts else ("--lib",)
