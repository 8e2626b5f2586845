"""What a gate is given, and what it can answer."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel

from runtime.agents.reports import BuildOutput
from runtime.agents.team import Team
from runtime.config.templates import Prompt
from runtime.git.merge import Join
from runtime.plan.brief import Assignment, Brief
from runtime.trace.evidence import Evidence
from runtime.trace.recorder import Recorder
from runtime.trace.rows import Outcome
from runtime.verify.checks import Checks
from runtime.verify.views import Views
from runtime.workspace.work import Work

Owner = Literal["builder", "environment", "user"]  # only the first costs an agent call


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


class Decision(BaseModel):
    """The reviewer's last word on a gate's question."""

    subject: str
    phase: str
    round: int = 1
    objections: list[str] | None = None  # None while it is being asked; none for an approval


class Reproduction(BaseModel):
    """Tests that failed on the code of the start."""

    tree: str
    tests: list[str]  # none, if the runner is unknown
    is_guessed: bool


class Unsteady(BaseModel):
    """Tests that the work has made flaky, and the tree on which they were."""

    tests: set[str] = set()
    tree: str = ""


class Measured(BaseModel):
    subject: str  # the evidence stands for as long as this is the same
    found: Evidence


class Record(BaseModel):
    """All that the verifier remembers."""

    required: set[str] = set()  # the gates that the work must pass
    needs_suite: bool = False  # work without a test command is refused
    repairs: int | None = None  # in place of `stop.attempt_cap`
    passed: dict[str, dict[str, str]] = {}  # by tree, each gate that it has passed, with the fact
    decisions: dict[str, Decision] = {}  # by gate
    answers: dict[str, str] = {}  # what the builder said to each gate's problem, until that is read
    unsteady: Unsteady = Unsteady()
    reproduction: Reproduction | None = None
    evidence: Measured | None = None
    join: Join | None = None  # the merge that the work finishes
    retired: set[int] = set()  # tasks whose proofs the work replaces
    proofs_hold: bool = False  # when last judged, none of the finished tasks' proofs failed
    messages: dict[str, str] = {}  # commit messages, and what the hooks have made of each
    last_failure: str = ""  # what the last red check printed
    told: set[str] = set()  # what the builder is asked about only once
    consent: dict[str, set[str]] = {}  # by tree, what the user has agreed to with `imp land`
    accepted: str = ""  # the last tree that came through all the gates with agents at hand
    is_taken_over: bool = False  # an agent has changed the work since then, in a take-over
    has_clashed: bool = False  # it failed only together with commits that landed meanwhile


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

    def key(self, candidate: Candidate) -> str:
        """What its verdict is about."""
        return candidate.views.key if self.on_commit else candidate.work.tree

    @abstractmethod
    async def judge(self, candidate: Candidate) -> Verdict: ...

    def repairing(self, candidate: Candidate) -> None:  # noqa: B027
        """Called before the builder gets its problem."""

    def repaired(self, candidate: Candidate, report: BuildOutput) -> None:  # noqa: B027
        """Called after the builder has had its problem."""
