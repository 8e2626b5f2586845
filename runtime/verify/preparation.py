"""What a tree needs before a check can run on it: its packages, and its generated and built files."""

import re
from collections.abc import Awaitable, Callable, Mapping

from runtime.base.processes.executor import Executor
from runtime.config.detect.generators import writes_among_packages
from runtime.config.detect.install import Dependencies, declares
from runtime.config.detect.installers import Installer
from runtime.git import litter
from runtime.trace.recorder import RunEnded
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import gist
from runtime.workspace.base import Workspace
from runtime.workspace.packages import declared_keys
from runtime.workspace.private import PrivateWorkspace
from runtime.workspace.work import Work

# The name, the command, where it runs, how it is shown, and what it is about.
Runner = Callable[[str, str, Executor, str, str], Awaitable[CheckResult]]

_NO_REGISTRY = re.compile(
    r"ENOTFOUND|EAI_AGAIN|ECONNRE(FUSED|SET)|ETIMEDOUT|\bE5\d\d\b|[Cc]onnection ?[Rr]efused|name resolution"
    r"|dns error|Could not (resolve|reach) host|no such host|Network is unreachable|No space left"
)
_NOT_FOUND = 127


class SetupFailed(Exception):
    def __init__(self, result: CheckResult) -> None:
        self.result = result


class Preparation:
    def __init__(self, work: Work, run: Runner) -> None:
        self._work, self._run = work, run
        self.passed: dict[tuple[str, str, str], CheckResult] = {}  # by tree, name and command
        self.failed_install: CheckResult | None = None  # of the dependencies that the user has declared
        self._set_up_for: object = None  # what was declared when `checks.setup` last ran
        self._failed: dict[str, CheckResult] = {}  # installs, by their key

    def is_due(self, workspace: Workspace, tree: str, commands: Mapping[str, str]) -> bool:
        """Whether there is anything to install."""
        return "setup" in commands or bool(self._missing(workspace, tree, commands))

    def news(
        self, workspace: Workspace, tree: str, commands: Mapping[str, str], undone: list[str]
    ) -> list[str]:
        """Of the ignored paths that were reset, those that are not made again anyway."""
        state = self._work.state
        state.rebuild |= any(map(litter.is_build_output, undone))
        if isinstance(workspace, PrivateWorkspace):
            if self._declared(tree) != self._declared(self._work.start.tree):
                undone = [
                    path for path in undone if not (workspace.ignored.is_package(path) or declares(path))
                ]
            if self.builders(commands):
                undone = [path for path in undone if not litter.is_build_output(path)]
        return undone

    async def install(
        self, workspace: Workspace, tree: str, commands: Mapping[str, str], is_lost: bool
    ) -> None:
        """With `is_lost`, something that `checks.setup` had made is gone."""
        if "setup" not in commands:
            for wanted, how in self._missing(workspace, tree, commands):
                assert isinstance(workspace, PrivateWorkspace)
                await self._install(workspace, tree, wanted, how)
            return
        if self._set_up_for is None and not isinstance(workspace, PrivateWorkspace):
            self._set_up_for = self._declared(self._work.start.tree)  # the checkout is set up already
        if is_lost or self._set_up_for != self._declared(tree):
            self._set_up_for = ()
            result = await self._run("setup", commands["setup"], workspace.executor(), "", "")
            workspace.after_setup(tree)
            if not result.passed:
                raise SetupFailed(result)
            self._set_up_for = self._declared(tree)

    async def build(self, workspace: Workspace, tree: str, commands: Mapping[str, str]) -> None:
        """A failure here is for the gate of that name to judge."""
        if not (names := self.builders(commands)) or workspace.is_built_for(tree):
            return
        about = "first" if tree == self._work.start.tree else "with the change"
        with workspace.building(tree):
            for name in names:
                result = await self._run(name, commands[name], workspace.executor(), "", about)
                if result.passed:
                    self.passed[tree, name, commands[name]] = result

    def advice(self, workspace: Workspace, commands: Mapping[str, str]) -> list[str]:
        """What the user must run for the checkout to have the packages and built files of the run's tree."""
        if not isinstance(workspace, PrivateWorkspace):
            return []
        stale = self.builders(commands) if workspace.ignored.carried.has_built_code else []
        return [*self._installs_due(workspace, commands), *(f"`{commands[name]}`" for name in stale)]

    def _installs_due(self, workspace: PrivateWorkspace, commands: Mapping[str, str]) -> list[str]:
        work = self._work
        if not (packages := workspace.ignored.carried.packages):
            is_due = "setup" in commands and self._declared(work.tree) != self._declared(work.start.tree)
            return [f"`{commands['setup']}`"] * is_due
        before = self._declared(work.start.tree)
        return [
            f"`{how.by_hand}`{self._where(each)}"
            for each in packages.in_use(work.tree, commands.values())
            if packages.is_remembered(each) and (each.key != before.get(each.name) or packages.is_stale(each))
            if (how := packages.installer(each, workspace.top)) and how.by_hand
        ]

    def forget(self) -> None:
        """The run has moved to another workspace."""
        self._set_up_for = None

    def builders(self, commands: Mapping[str, str]) -> list[str]:
        """The names of those that run before any check."""
        rebuild, root = self._work.state.rebuild, self._work.repo.project.root
        is_unseen = "generate" in commands and writes_among_packages(root, commands["generate"])
        due = {"generate": rebuild or is_unseen, "build": rebuild}
        return [name for name in due if due[name] and name in commands]

    def _missing(
        self, workspace: Workspace, tree: str, commands: Mapping[str, str]
    ) -> list[tuple[Dependencies, Installer]]:
        if not (isinstance(workspace, PrivateWorkspace) and (packages := workspace.ignored.carried.packages)):
            return []
        due = (each for each in packages.in_use(tree, commands.values()) if not packages.is_installed(each))
        return [(each, how) for each in due if (how := packages.installer(each, workspace.top))]

    async def _install(
        self, workspace: PrivateWorkspace, tree: str, wanted: Dependencies, how: Installer
    ) -> None:
        work, packages = self._work, workspace.ignored.carried.packages
        assert packages
        start = packages.declared(work.start.tree).get(wanted.name)
        is_the_users = start is not None and start.key == wanted.key
        if not (result := self._failed.get(wanted.key)):
            workspace.ignored.make_room_for(wanted, tree)
            executor = workspace.executor().within(workspace.top / wanted.folder)
            shown = re.sub(r".* && |\b[A-Z_]+=(\"[^\"]*\"|\S*) ", "", how.command) + self._where(wanted)
            result = await self._run("setup", how.command, executor, shown, "first" * is_the_users)
            workspace.after_install(wanted, tree, result.passed)
            if result.passed:
                return
            self._failed[wanted.key] = result
            if is_the_users:  # theirs may do all the same, which the trial will show
                self.failed_install = result
                if packages.is_users(wanted):
                    packages.trust_checkout(wanted, is_current=True)
        if is_the_users:
            return
        if result.code == _NOT_FOUND or _NO_REGISTRY.search(result.stdout + result.stderr):
            why = f"The work changes the dependencies, but they cannot be installed here. {gist(result)}"
            raise RunEnded("failed", f"{why}\nResume once that works.")
        raise SetupFailed(result)

    def _where(self, wanted: Dependencies) -> str:
        folder = self._work.repo.in_project(wanted.folder)
        return "" if folder == "." else f" in {folder}"

    def _declared(self, tree: str) -> dict[str, str]:
        return declared_keys(self._work.repo, tree)
