"""A run's parts, put together: what a workflow's steps work on."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property

from runtime.agents.limits import Limits
from runtime.agents.team import Shared, Team
from runtime.base import text
from runtime.base.secrets import Masker
from runtime.config.commands import check_commands
from runtime.config.roster.llm import apply_llm
from runtime.config.roster.load import load_roster
from runtime.config.roster.models import RosterFile
from runtime.git.repo import Repo
from runtime.project import Project
from runtime.run.spec import RunSpec
from runtime.run.state import Progress, RunState
from runtime.trace.recorder import Recorder, RunEnded
from runtime.trace.writer import Listener, Writer
from runtime.verify.checks import Checks
from runtime.verify.verifier import Verifier
from runtime.workspace.work import Work

Steps = Callable[["Run"], Awaitable[None]]


@dataclass(frozen=True)
class Traits:
    """How a workflow differs from the usual, where code outside it must know."""

    commits: bool = True
    takes_agent: bool = False  # --agent says who answers
    takes_objective: bool = False  # --minimize or --maximize says what to measure
    writes_plan: bool = False  # landing its work approves that plan
    keeps_quick_log: bool = False
    # Raises if it cannot run, before anything is spent. Takes the project's commands too.
    check: Callable[[Project, RunSpec, Mapping[str, str]], None] = lambda *_: None
    # The stages that it does without, each with the reason.
    left_out: Callable[[RunSpec, RosterFile], dict[str, str]] = lambda *_: {}

    def skipped(self, spec: RunSpec, settings: RosterFile) -> dict[str, str]:
        return self.left_out(spec, settings) | dict.fromkeys(spec.skip, "")


class Run:
    log: Recorder
    work: Work
    team: Team
    verifier: Verifier

    def __init__(self, state: RunState, traits: Traits, parent: "Run | None" = None) -> None:
        self.state, self.traits, self.parent = state, traits, parent
        self.progress: Progress = state  # a branch has its own
        self.has_landed = False
        self.baseline: asyncio.Task[None] | None = None  # while the start is tested beside an agent
        self.let_user_in: Callable[[], None] = lambda: None  # to its files, which a landing closes to them
        self._interruption: RunEnded | None = None  # why the workflow's task was cancelled

    @classmethod
    def open(
        cls, project: Project, state: RunState, traits: Traits, listener: Listener | None, on_close: ExitStack
    ) -> "Run":
        run, spec = cls(state, traits), state.spec
        repo, roster, mask = Repo(project), apply_llm(load_roster(project), spec.llm), Masker(project.root)
        settings = roster.settings
        mask.add(target.url for target in settings.notify.targets)
        commands = check_commands(project, settings.checks)
        writer = Writer(project.db, project.sessions / spec.id, mask, listener)
        on_close.callback(writer.close)
        run.log = Recorder(project, writer, mask, run, traits.skipped(spec, settings))
        run.work = Work(repo, state.work, run.log, on_close)
        limits = Limits(project, spec.id, settings.stop, spec.job.minutes)
        run.work.idle = limits.idle
        run.team = Team(
            roster, spec.brief, spec.job, run.work, limits, state.team, Shared(state.attempts > 1)
        )
        run.verifier = Verifier(run.team, Checks(run.work, settings.checks, commands), state.verdicts)
        return run

    def branch(self, name: str, progress: Progress) -> "Run":
        branch, checks = Run(self.state, self.traits, self), self.checks
        branch.progress, branch.log = progress, self.log.fork(name, branch)
        branch.work = Work(self.work.repo, progress.work, branch.log, self.work.on_close)
        branch.work.isolation, branch.work.idle = self.work.isolation, self.work.idle
        branch.team = replace(self.team, work=branch.work, state=progress.team, parent=self.team)
        own = Checks(branch.work, checks.settings, checks.at_start)
        branch.verifier = Verifier(branch.team, own, progress.verdicts)
        return branch

    @property
    def spec(self) -> RunSpec:
        return self.state.spec

    @property
    def checks(self) -> Checks:
        return self.verifier.checks

    @property
    def tree(self) -> str:
        return self.work.tree

    @property
    def interruption(self) -> RunEnded | None:
        return self.parent.interruption if self.parent else self._interruption

    def interrupt(self, why: RunEnded) -> None:
        self._interruption = self._interruption or why

    def save(self) -> None:
        if self.parent:
            return self.parent.save()
        self.state.save(self.log.folder, self._masked_request)

    @cached_property
    def _masked_request(self) -> str:
        return self.log.mask.text(self.spec.brief.text)

    def check_limits(self) -> None:
        self.team.limits.check_stop()
        self.team.limits.check_time()
        ceiling = self.team.settings.stop.breadth_ceiling
        if ceiling and self.work.state.start and (changed := len(self.work.changes())) > ceiling:
            files = text.count(changed, "file")
            raise RunEnded(
                "breadth_exceeded", f"The run changed {files}, past `stop.breadth_ceiling` ({ceiling})."
            )
