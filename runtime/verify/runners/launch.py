"""How a test runner was started, so that it can run a few files again without the scripts around it."""

import fnmatch
import os
import re
import shlex
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import PurePath

_NOT_INHERITED = re.compile(
    r"IMP_TEST_\w+|NODE_TEST_CONTEXT|NODE_V8_COVERAGE|(?:NYC|NODE_PRELOAD|COV_CORE)_\w+|_|PWD"
)
_OUR_PRELOAD = re.compile(r' ?--require "[^"]*imp-check-[^"]*"')


@dataclass(frozen=True)
class _Dialect:
    bail: str = ""  # to stop at the first failure
    quick: Sequence[str] = ()
    slow: str = "(?!)"  # words to leave out


_DIALECTS = {
    "pytest": _Dialect("-x"),
    "unittest": _Dialect("--failfast"),
    "django": _Dialect("--failfast"),
    "jest": _Dialect(
        "--bail", ["--coverage=false", "--runTestsByPath"], r"--(?:coverage|collectCoverage)(?:=.*)?"
    ),
    "vitest": _Dialect(
        "--bail=1",
        ["--coverage.enabled=false", "--typecheck.enabled=false"],
        r"--(?:coverage|typecheck)(?:[.=].*)?",
    ),
    "mocha": _Dialect("--bail"),
    "ava": _Dialect("--fail-fast"),
    "go test": _Dialect("-failfast", ["-vet=off"], r"-race|-cover\w*=.*|-cover|\.|.*\.\.\."),
    "cargo test": _Dialect(slow=r"--(?:all-targets|tests|lib|bins|doc|examples|benches)"),
}


@dataclass(frozen=True)
class Launch:
    runner: str
    argv: tuple[str, ...]
    cwd: str  # as the programs name it, like the next
    root: str  # the project's folder
    env: Mapping[str, str] = field(compare=False, repr=False)  # what the scripts around it have set
    groups: frozenset[str] = frozenset()  # the files or packages that it ran

    def only(self, groups: Set[str]) -> "Launch":
        """A guess, which holds only if it passes on code that is known to be green."""
        dialect, wanted = _DIALECTS.get(self.runner, _Dialect()), sorted(self.groups & groups)
        program, *words = self.argv
        words = [word for word in words if not re.fullmatch(dialect.slow, word)]
        if self.runner in ("unittest", "django"):
            chosen = [word for group in wanted for word in ("-k", f"{PurePath(group).stem}.")]
        elif self.runner == "cargo test":
            chosen = [word for target in dict.fromkeys(map(_cargo_target, wanted)) for word in target]
        elif self.runner == "go test":
            chosen = wanted
        else:
            words = [word for word in words if not self._names_tests(word)]
            chosen = [f"./{self._from_cwd(group)}" for group in wanted]
        narrowed = replace(self, argv=(program, *words), groups=frozenset(wanted))
        return narrowed.with_words([*dialect.quick, *chosen])

    def with_words(self, words: Sequence[str]) -> "Launch":
        """Before those that go and cargo hand on to the tests."""
        end = {"go test": "-args", "cargo test": "--"}.get(self.runner)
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
