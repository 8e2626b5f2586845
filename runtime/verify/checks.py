"""Running the project's commands on a tree, and on nothing that a commit of it would not hold."""

import hashlib
import json
import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path

from runtime.base import locks, text
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.base.processes.executor import Executor
from runtime.config.detect.commands import CHECKS, detect
from runtime.config.roster import models
from runtime.plan.values import INDEX, QUICK_LOG, TASKS
from runtime.trace import events
from runtime.verify import symptoms
from runtime.verify.preparation import Preparation, SetupFailed
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import masked, output, run_check, summary
from runtime.verify.surroundings import SERVICES, Surroundings
from runtime.workspace.base import Workspace
from runtime.workspace.carried import snapshot
from runtime.workspace.private import PrivateWorkspace
from runtime.workspace.work import Work

AT_START = "at the start"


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
        command: str | None = None,
        about: str = "",
        should_fail: bool = False,
        is_aside: bool = True,
    ) -> CheckResult:
        """The check's result, or that of `checks.setup` or `checks.services` if it did not get that far."""

        async def once(why: str) -> CheckResult:
            words = ", ".join(filter(None, [about, why]))
            return await self._on(tree, name, command, words, should_fail, is_aside and bool(about))

        key, workspace = (tree, name, command), await self._workspace()
        result = await self.surroundings.in_turn(name, key, workspace, should_fail, once)
        if result.name == SERVICES and not self._held:  # it is the work's fault only if they start without it
            await self.surroundings.try_services()
        return result

    async def _on(
        self, tree: str, name: str, command: str | None, about: str, should_fail: bool, is_aside: bool
    ) -> CheckResult:
        command = command or self.commands[name]
        try:
            async with self.checked_out(tree) as workspace:
                last = self._seen.get((tree, command)) if about else None

                def is_repeat(new: CheckResult) -> bool:
                    return last is not None and (last.code, last.cases) == (new.code, new.cases)

                executor = workspace.executor()
                result = self.preparation.passed.get((tree, name, command)) or await self.run(
                    name, command, executor, about, should_fail, "", is_repeat, is_aside
                )
        except SetupFailed as failure:
            return failure.result
        self._seen[tree, command] = result
        # A failure may be a database that was down, so it is never taken on trust later.
        if result.passed and name in (*CHECKS, "proof"):
            kept = asdict(replace(result, stdout="", stderr="", launches=[]))
            write_private(self._file(tree, command), json.dumps(kept))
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
            if not file.exists():
                return await self.on(tree, name, command, about, should_fail)
        result = self._seen[tree, command] = CheckResult(**json.loads(file.read_bytes()) | {"name": name})
        self.results.append(result)
        known = f"{result.command} {about}: {summary(result)}, as an earlier run of these files found."
        self.work.log.note("baseline", known)
        return result

    def seen(self, tree: str, name: str) -> CheckResult | None:
        return self._seen.get((tree, self.commands.get(name, "")))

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
        result = await self.surroundings.around(name, executor, check)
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
            start, needed = snapshot(
                self.work.repo, in_place=False, has_setup=False, also=self.settings.copy_ignored
            )
            self._borrowed.fill(start, start.tree, needed)
        return self._borrowed

    @cached_property
    def _services_up(self) -> list[int]:
        """Yesterday's green says nothing if the database is down today."""
        return sorted(symptoms.services_up(self.work.repo.project.root))

    def _file(self, tree: str, command: str) -> Path:
        work = self.work
        # Landing writes these after the checks, and the next run should still know its start.
        stamped = work.trees.entries(tree, *map(work.repo.tree_path, (QUICK_LOG, INDEX, TASKS)))
        is_fresh = self._borrows or self.private is self
        inputs = [
            work.trees.edit(tree, dict.fromkeys(stamped)),
            command,
            self.at_start.get("setup"),
            is_fresh,
        ]
        inputs += [self.settings.junit, work.state.ignored_digest, os.environ.get("PATH")]
        inputs += [*map(str, self.settings.services), str(self._services_up)]
        return work.repo.home / "results" / f"{hashlib.sha256(ascii(inputs).encode()).hexdigest()}.json"
