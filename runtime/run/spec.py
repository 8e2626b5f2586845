"""What a run is asked to do, and what it has come to."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from runtime.landing.pulls.request import Pull
from runtime.plan.brief import Assignment, Brief
from runtime.trace.rows import Outcome

MOST_ROUNDS = 100
MOST_SAMPLES = 25


class Objective(BaseModel):
    """The number that `improve` is to better."""

    model_config = ConfigDict(frozen=True)

    command: str
    better: Literal["lower", "higher"]
    rounds: int = 5
    samples: int = 7  # the most readings of each side, in one comparison
    lock: list[str] = []  # more paths that belong to the measure
    unlock: list[str] = []  # paths that the command starts, and that a try may change all the same


class RunSpec(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    workflow: str
    brief: Brief
    job: Assignment = Assignment()
    target: Literal["checkout", "branch", "pr", "home"] = "checkout"  # the last on a cluster's worker
    pull: Pull | None = None  # for the target `pr`
    closes: int | None = None  # the issue that its pull request closes
    in_place: bool = False
    skip: list[str] = []  # stages
    agent: str | None = None  # who answers a lone prompt
    llm: list[str] = []
    objective: Objective | None = None

    @property
    def remote_start(self) -> Pull | None:
        """Its pull request, if it starts from that one's branch or base and not from the user's files."""
        return None if self.pull and self.pull.is_late else self.pull

    race: list[str] = []  # with these it is a race: it gives the request to a run for each model
    entered_in: str | None = None  # the race that it is an entrant of

    def entrants(self) -> "list[RunSpec]":
        """Their work waits on branches, for the race or the user to choose from."""
        alike = {"race": [], "entered_in": self.id, "target": "branch"}
        own = [model if "=" in model else f"{self.agent or 'builder'}={model}" for model in self.race]
        return [
            self.model_copy(update={**alike, "id": f"{self.id}-{number}", "llm": [*self.llm, llm]})
            for number, llm in enumerate(own, 1)
        ]


class Findings(BaseModel):
    """What a workflow has found out, besides its commit."""

    answer: dict[str, Any] | None = None  # the report of an agent that was asked a question
    milestone: Literal["met", "repairable", "unsound"] | None = None  # the validator's verdict, or QA's
    unavailable: str = ""  # why this machine cannot run the workflow


class RunResult(BaseModel):
    model_config = ConfigDict(frozen=True)

    outcome: Outcome
    reason: str
    is_infrastructure_failure: bool = False  # an engine or the machine failed, not the work
    signal: int | None = None
    base: str | None = None  # the commit that it started from
    commit: str | None = None  # known from the moment that its landing began
    tree: str = ""
    added: list[str] = []  # the files that this commit adds
    is_proven: bool = False  # all finished tasks' proofs passed on this commit
    is_held: bool = False  # it waits on a branch only because the user asked for that
    findings: Findings = Findings()
