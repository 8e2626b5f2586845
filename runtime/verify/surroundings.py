"""What is around a check: its services, the other runs' checks, and the user's own servers."""

from collections.abc import Awaitable, Callable, Hashable
from contextlib import AbstractAsyncContextManager
from functools import partial

from runtime.base import text
from runtime.base.processes.executor import Executor
from runtime.config.roster import models
from runtime.trace.recorder import RunEnded
from runtime.verify import ports
from runtime.verify.admission import Admission
from runtime.verify.runners.results import CheckResult
from runtime.verify.turns import Turns
from runtime.workspace import services, sharing
from runtime.workspace.base import Workspace
from runtime.workspace.work import Work

SERVICES = "services"  # the name of a result whose check never began, for want of them
_WITHOUT_SERVICES = ("setup", "lint", "typecheck", "commit-msg", "prepare-commit-msg")
_WITHOUT_TURNS = (*_WITHOUT_SERVICES, "generate", "build")


class Surroundings:
    def __init__(
        self,
        work: Work,
        settings: models.Checks,
        checked_out: Callable[[str], AbstractAsyncContextManager[Workspace]],
    ) -> None:
        self._work, self._services, self._checked_out = work, settings.services, checked_out
        self._turns = Turns(work, settings.timeout_minutes * 60)
        self.admission = Admission(work)
        self._overlay_refused = False  # something that a check tried among the shared packages

    @property
    def takes_turns(self) -> bool:
        return self._turns.are_taken

    async def try_services(self) -> None:
        """On the files of the start, where no agent is to blame. Ends the run if they do not come up."""
        if not self._services:
            return
        work = self._work
        async with self._checked_out(work.start.tree) as workspace:
            try:
                async with services.running(self._services, workspace.executor()):
                    pass
            except services.ServiceDown as down:
                said = text.printable(text.shorten(work.log.mask.text(down.said).strip(), 1200))
                raise RunEnded("failed", f"In `checks.services`, {down}. {said}".strip()) from None
            if written := work.trees.changes(work.start.tree, workspace.checkpoint()):
                fix = "Have it write below `$IMP_SERVICE_DIR`, or have git ignore that."
                why = f"A service wrote {work.repo.listing(written)}, which would land with the work. {fix}"
                raise RunEnded("failed", why)

    async def in_turn(
        self,
        name: str,
        key: Hashable,
        workspace: Workspace,
        should_fail: bool,
        once: Callable[[str], Awaitable[CheckResult]],
    ) -> CheckResult:
        """`once` checks the files out and runs the check, so that a repeat finds nothing of the first."""

        async def on_a_copy_if_needed(why: str) -> CheckResult:
            self._overlay_refused = False
            result = await once(why)
            if result.passed or not self._overlay_refused:
                return result
            workspace.stop_sharing()
            return await once("with a copy of the packages")

        if name in _WITHOUT_TURNS:
            return await on_a_copy_if_needed("")
        return await self._turns.run(key, _own_ports(workspace.executor()), should_fail, on_a_copy_if_needed)

    async def around(
        self, name: str, executor: Executor, check: Callable[[Executor], Awaitable[CheckResult]]
    ) -> CheckResult:
        try:
            if name in _WITHOUT_TURNS:
                return await self._served(name, executor, check)
            async with self._turns.taken(_own_ports(executor)):
                return await self._served(name, executor, partial(self._watched, check))
        except services.ServiceDown as down:
            return _never_began(down)

    async def unwatched(
        self, executor: Executor, check: Callable[[Executor], Awaitable[CheckResult]]
    ) -> CheckResult:
        """For tests on a tree that is spoiled on purpose, where no failure may end the run."""
        try:
            async with self._turns.taken(_own_ports(executor)):
                return await self._served("mutant", executor, check)
        except services.ServiceDown as down:
            return _never_began(down)

    async def _served(
        self, name: str, executor: Executor, check: Callable[[Executor], Awaitable[CheckResult]]
    ) -> CheckResult:
        # Afresh each time: a service may run the code under test, or hold what an earlier check left.
        needed = () if name in _WITHOUT_SERVICES else self._services
        async with (
            self.admission.admitted(name, executor) as metered,
            services.running(needed, metered) as served,
        ):
            result = await check(served)
        if executor.overlays and not result.passed:
            self._overlay_refused |= bool(sharing.REFUSAL.search(result.stdout + result.stderr))
        return result

    async def _watched(
        self, check: Callable[[Executor], Awaitable[CheckResult]], executor: Executor
    ) -> CheckResult:
        if not (own := _own_ports(executor)):  # in the checkout, the user's server has the run's code
            return await check(executor)
        declared = {place[1] for each in self._services if (place := services.address(each, executor.env))}
        watch = ports.Watch(self._work.repo.top, own, declared)
        result = await watch.during(again := partial(check, executor))
        if watch.opened:
            self._turns.remember(f"The tests listen on port {min(watch.opened)}", watch.opened)
        servers = watch.servers
        if port := min(self._wanted(result, servers), default=None):
            fault = f"holds port {port}, which the tests need. Stop it and resume."
        elif port := min(await watch.called(result, again, self._turns.is_alone), default=None):
            fault = (
                f"answered the tests on port {port} with your checkout's code, so they say nothing of the "
                "run's. Stop it and resume. If the tests are meant to use it, list it in the roster: "
                f"`checks: {{services: [{{port: {port}}}]}}`."
            )
        else:
            return result
        raise RunEnded("failed", f"Your {servers[port]} {fault}")

    def _wanted(self, result: CheckResult, servers: dict[int, str]) -> set[int]:
        """Those of the servers' ports that the check may have failed to open."""
        if (named := ports.found_taken(result)) is None:
            return set()
        trees, tree = self._work.trees, self._work.tree
        # Python's complaint names no port. One that the project never mentions is not the one.
        return servers.keys() & named or {
            port for port in servers if not named and trees.holding(tree, [str(port)], "--word-regexp")
        }


def _never_began(down: services.ServiceDown) -> CheckResult:
    return CheckResult(SERVICES, down.command, 1, 0, down.said, text.sentence(str(down)))


def _own_ports(executor: Executor) -> str:
    return executor.env.get("IMP_PORT_RANGE", "")
