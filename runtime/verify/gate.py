"""What a gate is given, and what it can answer."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from runtime.agents.reports import BuildOutput
from runtime.agents.team import Team
from runtime.config.templates import Prompt
from runtime.plan.brief import Assignment, Brief
from runtime.suite.files import TestFiles
from runtime.trace.recorder import Recorder
from runtime.trace.rows import Outcome
from runtime.verify.checks import Checks
from runtime.verify.record import Record
from runtime.verify.views import Views
from runtime.workspace.work import Work

Owner = Literal["builder", "environment", "user", "branch"]  # only the first costs an agent call


class Pass(NamedTuple):
    fact: str = "passed"  # what the reviewer is told
    is_quiet: bool = False  # a tick in the run's output would claim too much


class Problem(NamedTuple):
    reason: str  # for the user: a clause
    job: Prompt | None = None  # for the builder
    owner: Owner = "builder"
    output: str = ""  # of the check that has shown it, and that the run's output has named already
    may_wait: bool = False  # once the repairs have run out, it is the user's and does not end the run
    details: Sequence[str] = ()  # all the findings, of which the reason may name only the first


@dataclass(frozen=True)
class Question:
    """What code cannot decide, and so goes to the reviewer."""

    phase: str
    description: str
    subject: str  # an approval stands for as long as this is the same
    job: Prompt | None
    refused: Callable[[list[str]], Problem]
    unreviewed: Problem | Pass  # the verdict if the roster has no reviewer
    approved: str = ""  # a remark for the run's end
    on_approval: Callable[[], None] = lambda: None
    doubt: str = ""  # a clause for the user, who answers in the reviewer's place for their own edits
    is_routine: bool = False  # nothing is weakened, so to land their own edits is answer enough
    paths: Sequence[str] = ()  # the part of the change to show; by default all
    # Asks in the reviewer's place, given the round and the facts. Returns the objections.
    panel: Callable[[int, str], Awaitable[list[str]]] | None = None


Verdict = Pass | Problem | Question


@dataclass(frozen=True)
class Candidate:
    """The work as the gates see it."""

    team: Team
    checks: Checks
    record: Record
    views: Views
    head: str | None  # that it would land on
    is_landing: bool  # so no agent can be asked
    tip: str | None = None  # in a batch, the tree with the work of all its runs

    @property
    def has_moved(self) -> bool:
        """Whether it lands beside other work than that which the run began on."""
        return self.is_landing and bool(self.tip or self.head != self.work.start.head)

    @property
    def owes_old_suite(self) -> bool:
        """Whether this landing must run the branch's tests as they are on the new code."""
        return self.has_moved or (self.is_landing and self.work.tree in self.record.postponed)

    @property
    def work(self) -> Work:
        return self.team.work

    @property
    def log(self) -> Recorder:
        return self.team.log

    @property
    def brief(self) -> Brief:
        return self.team.brief

    @property
    def job(self) -> Assignment:
        return self.team.job

    def test_files(self, before: str, after: str) -> TestFiles:
        repo = self.work.repo
        return TestFiles(repo.trees, str(repo.prefix), before, after, self.checks.commands["test"])


class Gate(ABC):
    name: str
    stage = ""  # for --skip
    phase = ""  # neighbours with the same one share it
    description = ""  # of that phase
    on_commit = False  # it judges the commit and not just the change, so again on a branch that has moved
    needs_green = True  # it waits until the gates before it find nothing
    repair: str | None = "fix"  # the phase that its problems go to. None: they end the run.
    report: type[BuildOutput] = BuildOutput  # with which that phase ends
    unlocks_tests = False  # its repair may touch the tests that were written first
    outcome: Outcome | None = None  # of a run that it ends, if not that of the repairs running out

    def applies(self, candidate: Candidate) -> bool:
        return True

    def is_due_at_landing(self, candidate: Candidate) -> bool:
        return self.on_commit

    def key(self, candidate: Candidate) -> str:
        """What its verdict is about."""
        return candidate.views.key if self.on_commit else candidate.work.tree

    @abstractmethod
    async def judge(self, candidate: Candidate) -> Verdict: ...

    def repairing(self, candidate: Candidate) -> None:  # noqa: B027
        """Called before the builder gets its problem."""

    def repaired(self, candidate: Candidate, report: BuildOutput) -> None:  # noqa: B027
        """Called after the builder has had its problem."""
