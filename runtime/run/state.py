"""What a run must remember to be resumed, landed or rewound: `run.json` in its folder."""

import json
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from runtime.agents.state import EngineSession, TeamState
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.landing.target import LandingState
from runtime.run.spec import Findings, RunSpec
from runtime.trace.rounds import Round
from runtime.verify.record import Decision, Record
from runtime.workspace.state import Stranded, WorkState

VERSION = 2


class Loop(BaseModel):
    begun: int = 0
    last: int
    ran_out_after: int | None = None  # so many finished phases


class Retry(NamedTuple):
    failed: int
    used: dict[str, int]  # the names that the failed attempts took


class Answer(NamedTuple):
    approved: bool
    note: str
    after: int  # so many finished phases


class RedTests(NamedTuple):
    tree: str
    failing: list[str]


class OpenRound(BaseModel):
    """How things stood when a round of `improve` began, so that its try can be undone."""

    tree: str
    start: str
    edits: int  # of the user's own, that the work had taken
    decisions: dict[str, Decision]
    stranded: Stranded


class Rounds(BaseModel):
    ledger: list[Round] = []
    last: int | None = None  # the number of the last round
    open: OpenRound | None = None
    unit: str | None = None
    message: str = ""  # for the commit, from the last try that was kept
    gain: str = ""  # of the whole work, in a sentence
    measured: tuple[str, str] | None = None  # the two trees that this is about

    @property
    def played(self) -> int:
        return max(len(self.ledger) - 1, 0)


class Steps(BaseModel):
    """How far each part of the workflow has come, by its name, so that a resume takes the same way."""

    loops: dict[str, Loop] = {}
    retries: dict[str, Retry] = {}
    waits: dict[str, float] = {}
    events: dict[str, str | None] = {}
    approvals: dict[str, Answer] = {}
    done: set[str] = set()
    tests_first: dict[str, RedTests] = {}  # by the phase of a spec
    audits: dict[str, str] = {}  # the phase that audits each checkpoint of browser tests
    disputed: str = ""  # the checkpoint on which browser tests failed, before their author's second look
    rounds: Rounds = Rounds()


class Progress(BaseModel):
    """Of a run, or of one of its branches."""

    work: WorkState = WorkState()
    team: TeamState = TeamState()
    verdicts: Record = Record()
    steps: Steps = Steps()
    branches: dict[str, "Progress"] = {}
    fork: str = ""  # for a branch, the checkpoint at which it began; empty once it is joined

    def every_session(self) -> list[tuple[str, EngineSession]]:
        below = (session for branch in self.branches.values() for session in branch.every_session())
        return [*self.team.sessions.items(), *below]


class RunState(Progress):
    version: int = VERSION
    spec: RunSpec
    landing: LandingState = LandingState()
    findings: Findings = Findings()
    asking: dict[str, str] = {}  # questions that wait for an approval, by the name of their signal
    stages: list[str] = []  # that it expects to go through
    attempts: int = 1
    recoveries: int = 0  # resumes after the work itself was refused
    edits_taken: int = 0  # of the user's own, into the work
    edits_tried: int = 0  # those that an attempt has had
    roster_digest: str = ""

    def save(self, folder: Path, request: str) -> None:
        """`request` is the masked text: the real one is never stored."""
        stored = self.model_dump()
        stored["spec"]["brief"]["text"] = request
        write_private(folder / "run.json", json.dumps(stored, default=sorted))

    @classmethod
    def load(cls, folder: Path) -> "RunState | None":
        """None for a run that impactus made."""
        path = folder / "run.json"
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > VERSION:
                raise ImpError(f"{path} was written by a newer imp. Upgrade imp.")
            if stored["version"] == 1:
                from runtime.run.migrate import from_version_1  # it loads the verifier

                stored = from_version_1(stored)
            return cls.model_validate(stored)
        except FileNotFoundError:
            return None
        except (ValidationError, ValueError, KeyError, TypeError) as error:
            raise ImpError(f"{path} is damaged, so the run cannot go on. Start a new one.") from error
