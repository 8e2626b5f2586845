"""Running the project's commands on a tree, and on nothing that a commit of it would not hold."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from runtime.base import locks, text
from runtime.base.errors import ImpError
from runtime.base.files import remove, write_private
from runtime.base.processes.executor import Executor
from runtime.config.detect.commands import CHECKS, detect
from runtime.config.roster import models
from runtime.trace import events
from runtime.verify.memory import Memory, Shared, recall
from runtime.verify.preparation import Preparation, SetupFailed
from runtime.verify.runners.launch import Launch
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import masked, output, run_check, summary
from runtime.verify.surroundings import SERVICES, Surroundings
from runtime.workspace.base import Workspace
from runtime.workspace.carried import snapshot
from runtime.workspace.private import PrivateWorkspace
from runtime.workspace.work import Work

AT_START = "at the start"
_REMEMBERED = (*CHECKS, "proof")


class Checks:
    def __init__(self, work: Work, settings: models.Checks, commands: dict[str, str], borrows: bool = False):
        """With `borrows`, they run in a private workspace of their own and not in the run's."""
        self.work, self.settings, self.at_start = work, settings, commands
        self._borrows = borrows
        self._borrowed: PrivateWorkspace | None = None
        self._seen: dict[tuple[str, str], CheckResult] = {}  # in this attempt, by tree and command
        self._detected: dict[str, dict[str, str]] = {}  # by tree
        self.results: list[CheckResult] = []  # all that this attempt has run or recalled
        self._told: set[object] = set()
        self._is_off_the_record = False
        self._held: tuple[str, Workspace] | None = None
        self._ready: dict[tuple[str, str], CheckResult] = {}  # run ahead of their gates
        self._shared: Shared | None = None
        self.last_red: tuple[str, CheckResult] | None = None  # the tree and the suite that a repair answers
        self.memory = Memory(work, settings)
        self.preparation = Preparation(work, self._prepare)
        self.surroundings = Surroundings(work, settings, self.checked_out)

    @cached_property
    def private(self) -> "Checks":
        """These, unless the run works in the user's checkout, where no fresh one can be made."""
        if isinstance(self.work.workspace, PrivateWorkspace):
            return self
        return Checks(self.work, self.settings, self.at_start, borrows=True)

    def refusal(self, since: int = 0) -> str:
        """A clause on the writes that checks were refused, but for those that a check has survived."""
        harmless = {path for result in self.results if result.passed for path in result.refused}
        for result in self.results[since:]:
            if paths := [path for path in result.refused if path not in harmless]:
                return (
                    f"the sandbox did not let `{result.command}` write to {text.listing(paths, 3)}. "
                    "If it should, add that to `sandbox.write` in the roster"
                )
        return ""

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

    @asynccontextmanager
    async def checked_out(self, tree: str, builds: bool = True) -> AsyncIterator[Workspace]:
        """Check out `tree` for the block, then restore the run's files."""
        if self._held and self._held[0] == tree:
            yield self._held[1]
            return
        work, workspace = self.work, await self._workspace()
        given, commands, preparation = workspace.ignored_paths(), self.commands, self.preparation
        with workspace.checked_out(tree) as undone:
            work.note_reset(preparation.news(workspace, tree, commands, undone))
            await preparation.install(workspace, tree, commands, bool(given - workspace.ignored_paths()))
            if builds:
                await preparation.build(workspace, tree, commands)
            self._held = tree, workspace
            try:
                yield workspace
            finally:
                self._held = None

    @contextmanager
    def off_the_record(self) -> Iterator[None]:
        """For trees that are spoiled on purpose, whose builds are no news."""
        self._is_off_the_record = True
        try:
            yield
        finally:
            self._is_off_the_record = False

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
            key, workspace = (tree, name, line), await self._workspace()
            result = await self.surroundings.in_turn(name, key, workspace, should_fail, once)
            if result.name == SERVICES and not self._held:  # the work's fault only if they start without it
                await self.surroundings.try_services()
            return result

        if ready := self._ready.pop((tree, line), None):
            return ready
        if not (self._shared and name in _REMEMBERED):
            return await in_turn()
        result, is_anothers = await self._shared.result(self._file(tree, line).stem, in_turn)
        if is_anothers:
            self._take(tree, line, result, "commit", f"{about}: {summary(result)}.")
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
        async with locks.holding(file.with_suffix(".lock")):  # runs that start together test a tree once
            if not (result := recall(file)):
                return await self.on(tree, name, command, about, should_fail)
        said = f"{about}: {summary(result)}, as an earlier run of these files found."
        return self._take(tree, command, replace(result, name=name), "baseline", said)

    def _take(self, tree: str, command: str, result: CheckResult, topic: str, said: str) -> CheckResult:
        """A result that another process has found."""
        self._seen[tree, command] = result
        self.results.append(result)
        self.work.log.note(topic, f"{result.command} {said}")
        return result

    def is_remembered(self, tree: str, name: str) -> bool:
        return self._file(tree, self.commands[name]).exists()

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

    def stand_by(self, tree: str, result: CheckResult) -> None:
        """Of several runs of the suite, this is the one that counts."""
        self._seen[tree, self.commands["test"]] = result

    async def run(
        self,
        name: str,
        command: str,
        executor: Executor,
        about: str = "",
        should_fail: bool = False,
        shown: str = "",
        is_no_news: Callable[[CheckResult], bool] = lambda _: False,
        is_aside: bool = True,
    ) -> CheckResult:
        """Run one check on the files as they are, and record it. The result's output is masked.

        `shown` stands for the command. With `is_aside`, a result `about` something is no verdict.
        """
        log, seconds, shown = self.work.log, self.settings.timeout_minutes * 60, shown or command
        executor = executor.with_env({"CI": "true"})  # or a runner may watch for changes, or write snapshots
        check = partial(run_check, name, command, timeout=seconds, junit=self.settings.junit)
        if self._is_off_the_record:
            return await check(executor)
        log.emit(events.CheckStart(name=f"quality:{name}", command=shown))
        kind = "some tests" if name == "test" and shown != command else name  # they ask less of the machine
        result = await self.surroundings.around(kind, executor, check)
        result = masked(replace(result, command=shown), log.mask)
        self.results.append(result)
        logs = self.work.kept_notes / "quality"
        again = len(list(logs.glob(f"{log.seq:02}_{name}*")))
        file = logs / f"{log.seq:02}_{name}{f'_{again + 1}' if again else ''}" / "command.log"
        write_private(
            file,
            f"$ {result.command}\nexit: {result.code}\nduration_seconds: {result.seconds:.3f}\n\n"
            f"--- stdout ---\n{result.stdout}\n--- stderr ---\n{result.stderr}",
        )
        is_aside, line = is_aside and bool(about), (shown, about, should_fail, summary(result))
        is_told = (is_aside or should_fail) and line in self._told
        self._told.add(line)
        log.emit(
            events.CheckEnd(
                name=f"quality:{name}",
                command=shown,
                about=about,
                returncode=result.code,
                passed=result.passed,
                should_fail=should_fail,
                summary=summary(result),
                runner=result.runner,
                failed=sorted(result.failures)[:50],
                output_tail=output(result, 8000),
                output_artifact=log.shown(file),
                quiet=is_told or is_no_news(result),
                aside=is_aside,
            )
        )
        return result

    async def _workspace(self) -> Workspace:
        if not self._borrows:
            return self.work.workspace
        if not self._borrowed:
            self._borrowed = await self.work.take_workspace()
            await asyncio.to_thread(self._fill, self._borrowed)  # an agent may be speaking meanwhile
        return self._borrowed

    def _fill(self, workspace: PrivateWorkspace) -> None:
        start, needed = snapshot(
            self.work.repo, in_place=False, has_setup=False, also=self.settings.copy_ignored
        )
        workspace.fill(start, start.tree, needed)

    def give_back(self) -> None:
        if self._borrowed:
            self._borrowed.close()
            self._borrowed = None

    def _file(self, tree: str, command: str) -> Path:
        is_fresh = self._borrows or self.private is self
        return self.memory.file(tree, command, self.at_start.get("setup"), is_fresh)
