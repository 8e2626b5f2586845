"""Running tests on spoiled trees, off the record and within the time that the evidence has."""

import os
import re
import tempfile
import zlib
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from runtime.base.files import private_dir
from runtime.base.processes import awake
from runtime.base.processes.executor import Executor
from runtime.base.processes.sandbox import Rule
from runtime.verify.checks import Checks
from runtime.verify.evidence.change import Change
from runtime.verify.evidence.coverage import Coverage
from runtime.verify.preparation import SetupFailed
from runtime.verify.runners.launch import Launch, group_of
from runtime.verify.runners.results import ASSERTION, CheckResult, is_among
from runtime.verify.runners.run import masked, run_check
from runtime.workspace.private import PrivateWorkspace

_NOT_LOADED = re.compile(
    r"(?:Syntax|Name|Import|ModuleNotFound|Indentation|UnboundLocal|Reference|Load)Error"
)
_SAYS_NOT_LOADED = re.compile(
    rf"\b(?:{_NOT_LOADED.pattern}|ParseError|syntax error|COMPILATION ERROR|[Cc]ompilation failed"
    r"|cannot find symbol)\b"
)
_WORTH_CACHING = 3  # pieces


class OutOfTime(Exception):
    pass


class Tests(NamedTuple):
    """Something to run, and how it went on the work as it is."""

    green: CheckResult
    launch: Launch | None = None  # in place of the project's own command
    build_seconds: float = 0  # that a changed tree may take more
    is_whole: bool = True


@dataclass(frozen=True)
class Outcome:
    state: Literal["missed", "noticed", "broken"]  # a broken tree did not compile or load
    failed: Set[str] = field(default_factory=set)  # with the tests that it kept from running
    is_asserted: bool = False  # an assertion failed, and nothing merely crashed


class Bench:
    def __init__(self, checks: Checks, change: Change, seconds: float) -> None:
        self._checks, self._change = checks, change
        self._deadline = self._now() + seconds
        self.runs = self.whole_runs = 0
        self.reached: dict[str, set[int]] = {}
        self.has_builds = bool(checks.preparation.builders(checks.commands))

    async def narrowed(self, whole: Sequence[Tests], groups: Set[str], traces: bool = False) -> list[Tests]:
        """Only the runners, on only these files. Empty unless they pass that way too."""
        launches = {
            each.only(groups): tests.green.seconds * each.compiles
            for tests in whole
            for each in tests.green.launches
            if each.groups & groups
        }
        if not launches:
            return []
        found: list[Tests] = []
        top = Path(next(iter(launches)).root, *[".."] * len(self._checks.work.repo.prefix.parts))
        with tempfile.TemporaryDirectory(prefix="imp-lines-") as folder:
            coverage = Coverage(Path(folder), Path(os.path.normpath(top)), self._change.contents)
            for number, launch in enumerate(launches):
                watched = coverage.watching(launch, number) if traces else launch
                result = await self._run(
                    self._change.after, watched.command(), watched.env, self._patience(whole)
                )
                known = {case for tests in whole for case in tests.green.failures}
                if result.timed_out or result.failures - known or not result.having("passed"):
                    return []
                found.append(Tests(result, launch, launches[launch], is_whole=False))
            self.reached |= coverage.reached()
        return found

    def bare(self, whole: Sequence[Tests]) -> list[Tests]:
        """All the tests, without the linters that would refuse a mutant. A failure here is only a hint."""
        found: list[Tests] = []
        for tests in whole:
            green, launches = tests.green, tests.green.launches
            groups = {group for each in launches for group in each.groups}
            if self.has_builds or not groups or not groups.issuperset(map(group_of, green.cases or ())):
                found.append(tests)
                continue
            # `node --test` starts a process for each file, and only those have cases.
            has_parent = any(each.runner == "node:test" and not each.groups for each in launches)
            tops = (
                each for each in launches if not (has_parent and each.runner == "node:test" and each.groups)
            )
            found += [Tests(green, each.quick(), is_whole=not number) for number, each in enumerate(tops)]
        return found

    async def attempt(self, tree: str, tests: Sequence[Tests], stops_early: bool = True) -> Outcome:
        """With `stops_early`, up to the first test that notices."""
        # A test that asserts nothing could fail first, and end the run before one that counts.
        bails, outcomes = stops_early and not self._change.hollow_tests, []
        for each in tests:
            command = each.launch.command(bails) if each.launch else each.green.command
            env, patience = each.launch.env if each.launch else None, self._patience([each])
            self.whole_runs += each.is_whole
            outcomes.append(self._outcome(await self._run(tree, command, env, patience), each.green))
            if stops_early and outcomes[-1].state != "missed":
                break
        states = {each.state for each in outcomes}
        return Outcome(
            "noticed" if "noticed" in states else "broken" if "broken" in states else "missed",
            {case for each in outcomes for case in each.failed},
            any(each.is_asserted for each in outcomes),
        )

    def _outcome(self, result: CheckResult, green: CheckResult) -> Outcome:
        if result.timed_out:
            return Outcome("noticed")
        if green.cases is None or result.cases is None:
            is_broken = green.cases is not None or _SAYS_NOT_LOADED.search(result.stdout + result.stderr)
            return Outcome("missed" if result.passed else "broken" if is_broken else "noticed")
        failed = {case: result.causes.get(case, "") for case in result.having("failed") - green.failures}
        loaded = {case: cause for case, cause in failed.items() if not _NOT_LOADED.fullmatch(cause)}
        hollow = self._change.hollow_tests
        if counted := {
            case for case, cause in loaded.items() if cause == ASSERTION or not is_among(case, hollow)
        }:
            return Outcome("noticed", counted, ASSERTION in loaded.values())
        if loaded or not (failed or result.failures - green.failures):
            return Outcome("missed")
        return Outcome("broken", green.having("passed") - result.having("passed"))

    def _now(self) -> float:
        """By a clock that stands still while a check waits for room, or imp is suspended."""
        return awake.now() - self._checks.surroundings.admission.waited

    def _patience(self, tests: Sequence[Tests]) -> float:
        """After this, the tree is taken to loop for ever."""
        return 10 + sum(5 * each.green.seconds + 2 * each.build_seconds for each in tests)

    async def _run(
        self, tree: str, command: str, env: Mapping[str, str] | None, patience: float
    ) -> CheckResult:
        """Without `env`, it is the project's own command, and gets its generated and built files afresh."""
        checks = self._checks
        if (left := self._deadline - self._now()) <= 0:
            raise OutOfTime
        check = partial(run_check, "test", command, timeout=min(patience, left), junit=checks.settings.junit)
        self.runs += 1
        try:
            with checks.off_the_record():
                if self.has_builds and env is not None:  # the last build may be a mutant's
                    async with checks.checked_out(self._change.after):
                        pass
                async with checks.checked_out(tree, builds=env is None) as workspace:
                    assert isinstance(workspace, PrivateWorkspace)
                    executor = self._with_bytecode(workspace, workspace.executor().with_env(env or {}))
                    result = await checks.surroundings.unwatched(executor.with_env({"CI": "true"}), check)
        except SetupFailed as failure:
            return replace(failure.result, cases=None)
        if result.timed_out and left < patience:
            raise OutOfTime
        return masked(result, checks.work.log.mask)

    def _with_bytecode(self, workspace: PrivateWorkspace, executor: Executor) -> Executor:
        """Python then compiles each file once. It goes by a file's time, which must so follow the content."""
        folder = workspace.slot.folder / "bytecode"
        # To fill it, Python compiles its own library again, which only many runs make up for.
        if len(self._change.pieces) < _WORTH_CACHING and not folder.exists():
            return executor
        for path in self._change.files.changes:
            if path.endswith(".py") and (file := workspace.top / path).is_file() and not file.is_symlink():
                os.utime(file, (stamp := 400_000_000 + zlib.crc32(file.read_bytes()) % 1_000_000_000, stamp))
        folder = private_dir(folder).resolve()
        cached = {"PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
        return executor.with_rules([Rule(folder, "write")]).with_env(cached)
