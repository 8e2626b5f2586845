"""A check's result on a tree, and on nothing that a commit of it would not hold: run, or known already."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from runtime.base import locks
from runtime.base.errors import ImpError
from runtime.base.files import remove
from runtime.base.processes.executor import Executor
from runtime.config.detect.commands import CHECKS, detect
from runtime.config.roster import models
from runtime.trace.recorder import Recorder
from runtime.verify.check_runner import CheckRunner
from runtime.verify.check_workspace import CheckWorkspace
from runtime.verify.memory import Memory, Shared, recall
from runtime.verify.preparation import Preparation, SetupFailed
from runtime.verify.runners.launch import Launch
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import summary
from runtime.verify.surroundings import SERVICES, Surroundings
from runtime.workspace.private import PrivateWorkspace
from runtime.workspace.work import Work

AT_START = "at the start"
_REMEMBERED = (*CHECKS, "proof")


class Checks:
    def __init__(self, work: Work, settings: models.Checks, commands: dict[str, str], borrows: bool = False):
        """With `borrows`, they run in a private workspace of their own and not in the run's."""
        self.work, self.settings, self.at_start = work, settings, commands
        self._seen: dict[tuple[str, str], CheckResult] = {}  # in this attempt, by tree and command
        self._detected: dict[str, dict[str, str]] = {}  # by tree
        self._ready: dict[tuple[str, str], CheckResult] = {}  # run ahead of their gates
        self.red_ahead: dict[str, CheckResult] = {}  # by tree, a suite that failed beside the other checks
        self.old_ahead: dict[str, CheckResult] = {}  # by tree, the old tests that ran beside its suite
        self._shared: Shared | None = None
        self.last_red: tuple[str, CheckResult] | None = None  # the tree and the suite that a repair answers
        self.memory = Memory(work, settings)
        self.preparation = Preparation(work, self._prepare)
        self._workspace = CheckWorkspace(work, settings, self.preparation, lambda: self.commands, borrows)
        self.checked_out, self.give_back = self._workspace.checked_out, self._workspace.give_back
        self.workspace = self._workspace.get
        self.surroundings = Surroundings(work, settings, self.checked_out)
        runner = CheckRunner(work, settings, self.surroundings)
        self.run, self.off_the_record = runner.run, runner.off_the_record
        self.results, self.refusal = runner.results, runner.refusal

    @cached_property
    def private(self) -> "Checks":
        """These, unless the run works in the user's checkout, where no fresh one can be made."""
        if isinstance(self.work.workspace, PrivateWorkspace):
            return self
        return Checks(self.work, self.settings, self.at_start, borrows=True)

    @property
    def can_run_beside(self) -> bool:
        """Whether two suites at once would share no database, port or folder, as far as is known."""
        return self.private is self and not (self.memory.services_up or self.surroundings.takes_turns)

    def second(self, log: Recorder) -> "Checks":
        """For a workspace of their own, in which they can run while these or an agent do."""
        work = Work(self.work.repo, self.work.state.model_copy(), log, self.work.on_close)
        work.workspace, work.isolation = self.work.workspace, self.work.isolation
        second = Checks(work, self.settings, self.at_start, borrows=True)
        second._shared = self._shared
        return second

    @property
    def commands(self) -> dict[str, str]:
        """Those of the start, and those that the run has brought, as a project's first tests do."""
        work, unset = self.work, {name for name in CHECKS if getattr(self.settings, name) is None}
        if work.tree == work.start.tree or unset <= self.at_start.keys():
            return self.at_start
        if work.tree not in self._detected:
            self._detected[work.tree] = {}
            with suppress(ImpError):  # a manifest that the run has broken fails its checks
                self._detected[work.tree] = detect(work.workspace.root)
        return {
            name: each for name, each in self._detected[work.tree].items() if name in unset
        } | self.at_start

    @property
    def judging(self) -> list[str]:
        """The names of the start's commands that are checks, the cheap ones first."""
        return [name for name in self.at_start if name in CHECKS]

    async def set_up(self) -> None:
        """Install what the agent will need, in a workspace that the run has just taken."""
        self.preparation.forget()
        if self.preparation.is_due(self.work.workspace, self.work.tree, self.at_start):
            async with self.checked_out(self.work.tree, builds=False):
                pass

    async def _prepare(
        self, name: str, command: str, executor: Executor, shown: str, about: str
    ) -> CheckResult:
        return await self.run(name, command, executor, about, shown=shown)

    async def on(
        self,
        tree: str,
        name: str,
        command: str | Launch | None = None,
        about: str = "",
        should_fail: bool = False,
        is_aside: bool = True,
    ) -> CheckResult:
        """The check's result, or that of `checks.setup` or `checks.services` if it did not get that far."""
        launch = command if isinstance(command, Launch) else None
        line = command.command() if isinstance(command, Launch) else command or self.commands[name]

        async def once(why: str) -> CheckResult:
            words = ", ".join(filter(None, [about, why]))
            return await self._on(tree, name, line, launch, words, should_fail, is_aside and bool(about))

        async def in_turn() -> CheckResult:
            key, workspace = (tree, name, line), await self._workspace.get()
            result = await self.surroundings.in_turn(name, key, workspace, should_fail, once)
            if result.name == SERVICES and not self._workspace.is_held:
                await self.surroundings.try_services()  # the work's fault only if they start without it
            return result

        if ready := self._ready.pop((tree, line), None):
            return ready
        return await (self.once_in_batch(tree, line, in_turn, about) if name in _REMEMBERED else in_turn())

    async def once_in_batch(
        self, tree: str, command: str, run: Callable[[], Awaitable[CheckResult]], about: str = "for the batch"
    ) -> CheckResult:
        """What `run` gives, here or in whichever run of the batch asks first."""
        if not self._shared:
            return await run()
        result, is_anothers = await self._shared.result(self._file(tree, command).stem, run)
        if is_anothers:
            self._take(tree, command, result, "commit", f"{about}: {summary(result)}.")
        return result

    async def _on(
        self,
        tree: str,
        name: str,
        command: str,
        launch: Launch | None,
        about: str,
        should_fail: bool,
        is_aside: bool,
    ) -> CheckResult:
        try:
            async with self.checked_out(tree) as workspace:
                last = self._seen.get((tree, self.commands[name] if launch else command)) if about else None

                def is_repeat(new: CheckResult) -> bool:
                    if launch and new.cases:
                        return new.passed or bool(
                            last and last.cases and new.cases.items() <= last.cases.items()
                        )
                    return last is not None and (last.code, last.cases) == (new.code, new.cases)

                executor = workspace.executor().with_env(launch.env if launch else {})
                result = self.preparation.passed.get((tree, name, command)) or await self.run(
                    name,
                    command,
                    executor,
                    about,
                    should_fail,
                    launch.title if launch else "",
                    is_repeat,
                    is_aside,
                )
        except SetupFailed as failure:
            return failure.result
        self._seen[tree, command] = result
        if name in _REMEMBERED and not launch:
            self.memory.keep(self._file(tree, command), command, result)
        return result

    async def known(
        self,
        tree: str,
        name: str,
        command: str | None = None,
        should_fail: bool = False,
        about: str = AT_START,
    ) -> CheckResult:
        """The same, but not run again if this attempt has seen it, or an earlier run has seen it pass."""
        command = command or self.commands[name]
        if (tree, command) in self._seen:
            return self._seen[tree, command]
        file = self._file(tree, command)
        async with locks.sparing_work(file.with_suffix(".lock")):  # runs that start together test it once
            if not (result := recall(file)):
                return await self.on(tree, name, command, about, should_fail)
        said = f"{about}: {summary(result)}, as an earlier run of these files found."
        return self._take(tree, command, replace(result, name=name), "baseline", said)

    def _take(self, tree: str, command: str, result: CheckResult, topic: str, said: str) -> CheckResult:
        """A result that another process has found."""
        self._seen[tree, command] = result
        self.results.append(result)
        self.work.log.note(topic, f"{result.command} {said}", warning=not result.passed)
        return result

    def is_remembered(self, tree: str, name: str) -> bool:
        return self._file(tree, self.commands[name]).exists()

    def launches(self, tree: str) -> list[Launch]:
        """How the suite's runners were started when it passed, in whichever workspace that was."""
        if self.settings.services:  # they would name the ports of another check's
            return []
        return self.memory.launches(self._file(tree, self.commands["test"]))

    async def moved_here(self, launches: list[Launch]) -> list[Launch]:
        """None of them, if one began outside its project."""
        root = (await self.workspace()).executor().seen_cwd
        moved = [each.moved(root, self.work.repo.prefix) for each in launches]
        return moved if all(Path(each.cwd).is_relative_to(root) for each in moved) else []

    async def rerunnable(self, tree: str) -> CheckResult | None:
        """The suite's result with its launches, even if another run or workspace has found it."""
        if not (result := self.seen(tree, "test")) or result.launches:
            return result
        return replace(result, launches=await self.moved_here(self.launches(tree)))

    def seen(self, tree: str, check: str | Launch) -> CheckResult | None:
        return self._seen.get(
            (tree, check.command() if isinstance(check, Launch) else self.commands.get(check, ""))
        )

    def hand_over(self, tree: str, name: str, result: CheckResult | None) -> None:
        """The next call for this check gets `result`. With None, what the last call found is void."""
        if result:
            self._ready[tree, self.commands[name]] = result
        else:
            self._seen.pop((tree, self.commands[name]), None)
            remove(self._file(tree, self.commands[name]))

    @contextmanager
    def sharing(self, folder: Path) -> Iterator[None]:
        """With the other runs of a batch, whose red is nothing for a repair to start from."""
        self._shared, last_red, self.last_red = Shared(folder), self.last_red, None
        try:
            yield
        finally:
            self._shared, self.last_red = None, last_red

    @property
    def is_in_batch(self) -> bool:
        return self._shared is not None

    def stand_by(self, tree: str, result: CheckResult) -> None:
        """Of several runs of the suite, this is the one that counts."""
        self._seen[tree, self.commands["test"]] = result

    def _file(self, tree: str, command: str) -> Path:
        is_fresh = self._workspace.borrows or self.private is self
        return self.memory.file(tree, command, self.at_start.get("setup"), is_fresh)
