"""Whose fault it is when a check is red before any agent began. An agent repairs only the code's."""

import hashlib
import re
from pathlib import Path

from runtime.base import text
from runtime.base.files import remove, write_private
from runtime.verify import symptoms
from runtime.verify.checks import AT_START, Checks
from runtime.verify.gates import suite, tests
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import gist, output
from runtime.workspace import isolation
from runtime.workspace.packages import declared_keys
from runtime.workspace.private import PrivateWorkspace

_NEEDS_BUILD = "needs a build"


class NotTheCode(Exception):
    """Its text is a clause with the cause, and then the fix."""


class Trial:
    """Of the project's checks on `tree`, which holds no work of the run's."""

    def __init__(self, checks: Checks, tree: str, is_asked_for: bool = False) -> None:
        self._checks, self._tree, self._work = checks, tree, checks.work
        keys = declared_keys(self._work.repo, tree)
        inputs = ascii([checks.at_start, keys, checks.settings.copy_ignored])
        self._file = self._work.repo.home / "trials" / hashlib.sha256(inputs.encode()).hexdigest()
        self._found = self._file.read_text() if self._file.exists() else None
        self._work.state.rebuild |= self._found == _NEEDS_BUILD
        is_private = isinstance(self._work.workspace, PrivateWorkspace)
        self.is_due = is_private and (is_asked_for or self._found is None)
        self._green = self._file.with_suffix(".green")  # there while the last baseline was green

    @property
    def is_routine(self) -> bool:
        """The suite is likely to pass, and shares no database or port with an agent that runs it too."""
        return not self.is_due and self._green.exists() and self._checks.can_run_beside

    async def suite(self, others: list[str]) -> CheckResult:
        """The suite's result. While the trial is due, the `others` are tried too."""
        checks = self._checks
        remove(self._green)
        try:
            result = await self.result("test")
        except NotTheCode as cause:
            result = await checks.known(self._tree, "test")
            if checks.refusal() or not (checks.settings.tolerate_existing and result.having("passed")):
                raise
            self._work.log.remark("trial", text.sentence(str(cause)))
        if problem := tests.cannot_run(result):
            raise NotTheCode(problem.reason)
        for name in others if self.is_due else ():
            try:
                await self.result(name)
            except NotTheCode as cause:  # its gate counts only what is new, so no agent pays for this
                self._work.log.remark("trial", text.sentence(str(cause)))
        self.passed()
        if not (is_red(result) or checks.memory.services_up):
            write_private(self._green, "")
        return result

    async def result(self, name: str) -> CheckResult:
        """After mending what imp can in its copy. Raises `NotTheCode` for what it cannot."""
        checks, earlier = self._checks, len(self._checks.results)
        result = await checks.known(self._tree, name)
        if refusal := checks.refusal(earlier):
            raise NotTheCode(refusal)
        if not is_red(result):
            return result
        if down := symptoms.service_down(result, self._work.repo.project.root):
            raise NotTheCode(down)
        result = await self._with_fresh_packages(result)
        if self.is_due and is_red(result):
            result = await self._with_build(result)
        if self.is_due and is_red(result) and self._work.state.is_like_checkout:
            await self._compare_with_checkout(result)
        return result

    def passed(self) -> None:
        """It is not due again until the dependencies or the commands change."""
        if self.is_due:
            write_private(self._file, self._found or "")

    async def _with_fresh_packages(self, result: CheckResult) -> CheckResult:
        work, workspace, preparation = self._work, self._work.workspace, self._checks.preparation
        if not (isinstance(workspace, PrivateWorkspace) and (packages := workspace.ignored.carried.packages)):
            return result
        own = {part.partition(".")[0] for path in work.trees.entries(self._tree) for part in path.split("/")}
        if not (missing := symptoms.missing_packages(result, own)):
            return result
        wanted = [
            each for each in packages.in_use(self._tree, self._checks.at_start.values()) if not each.is_empty
        ]
        named = [name for name in missing if any(each.names(name) for each in wanted)]
        doubted = [each for each in wanted if packages.is_trusted(each)]
        if doubted and (named or self.is_due) and not preparation.failed_install:
            for each in doubted:
                packages.trust_checkout(each, is_current=False)
            again = await self._checks.on(self._tree, result.name, about="with the packages installed afresh")
            if _is_better(again, result):
                return again
            for each in doubted:
                packages.trust_checkout(each, is_current=True)
        if named and preparation.failed_install:
            why = f"`{result.command}` lacks {text.listing(named)}, and installing failed."
            raise NotTheCode(f"{why} {gist(preparation.failed_install)}\nInstall the project's dependencies")
        return result

    async def _with_build(self, result: CheckResult) -> CheckResult:
        state, builders = self._work.state, {"generate", "build"} & self._checks.at_start.keys()
        if state.rebuild or not builders - {result.name} or not symptoms.lacks_a_file(result):
            return result
        state.rebuild = True
        again = await self._checks.on(self._tree, result.name, about="after a build")
        state.rebuild = _is_better(again, result)
        self._found = _NEEDS_BUILD if state.rebuild else self._found
        return again

    async def _compare_with_checkout(self, result: CheckResult) -> None:
        work, checks, workspace = self._work, self._checks, self._work.workspace
        assert isinstance(workspace, PrivateWorkspace)
        if result.timed_out or not (executor := await isolation.over_checkout(work.repo, work.isolation)):
            return
        command, earlier = checks.at_start[result.name], len(checks.results)
        theirs = await checks.run(result.name, command, executor, "in your checkout, which stays as it is")
        del checks.results[earlier:]  # its refused writes are none of the run's
        if not _is_better(theirs, result):
            return
        # Once could be a flaky test's luck.
        if not _is_better(theirs, await checks.on(self._tree, result.name, about=f"{AT_START}, again")):
            return
        carried, said = workspace.ignored.carried, output(result, 24_000)
        left_out = [*carried.too_large, *carried.caches, *carried.unreadable]
        named = [path for path in left_out if re.search(rf"(?<![\w.]){re.escape(Path(path).name)}\b", said)]
        if suspects := named or left_out:
            fix = f"imp did not copy {work.repo.listing(suspects)}. "
            fix += "List what the checks need in `checks.copy_ignored`, or run with `--in-place`"
        else:
            fix = "Have `checks.setup` make what it lacks there, or run with `--in-place`"
        raise NotTheCode(f"`{result.command}` passes in your checkout, but not in imp's copy of it. {fix}")


def is_red(result: CheckResult) -> bool:
    return bool(suite.fault(result) and result.cases != {}) if result.name == "test" else not result.passed


def _is_better(new: CheckResult, old: CheckResult) -> bool:
    return not is_red(new) or len(new.having("passed")) > len(old.having("passed"))
