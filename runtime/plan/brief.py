"""What a run is asked to do, and what that is to the plan."""

import re

from pydantic import BaseModel, ConfigDict

from runtime.base.markdown import label


class QuotedIssue(BaseModel):
    number: int
    title: str
    body: str
    comments: list[str] = []


class Brief(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str
    path: str | None = None  # of its file, if that is in the project
    from_file: bool = False
    from_forge: bool = False  # someone else may have written `text`
    issue: QuotedIssue | None = None

    @property
    def own_words(self) -> str:
        """Only the user's can allow what a gate would stop."""
        return "" if self.from_forge else self.text


class FinishedTask(BaseModel):
    number: int
    title: str
    summary: str
    notes: str
    files: list[str]


class LastAttempt(BaseModel):
    reason: str
    diffstat: str
    output: str  # of its last failing check


class EarlierRun(BaseModel):
    id: str
    request: str
    commit: str
    summaries: list[str]  # of its agents' reports


class Background(BaseModel):
    """What earlier runs have found out."""

    answers: list[str] = []  # the user's
    blockers: list[FinishedTask] = []
    last_attempt: LastAttempt | None = None
    follows: EarlierRun | None = None  # the run that this one follows up on


class Assignment(BaseModel):
    """What a run does for the plan. It is fixed at the start, so no agent can alter its own proof."""

    model_config = ConfigDict(frozen=True)

    task: int | None = None  # done once the run lands
    file: str | None = None  # that task's
    proof: str = ""
    milestone: str = ""
    minutes: float | None = None
    retries: int | None = None  # in place of `stop.attempt_cap`
    about: int | None = None  # a task that the run only rewrites
    history: list[str] = []  # of the earlier attempts
    background: Background = Background()
    since: str | None = None  # a commit from before the task's work
    in_goal: bool = False
    is_judged_again: bool = False  # browser QA follows, and has the last word on the milestone
    proofs: dict[int, str] = {}  # of finished tasks: they must pass, whoever has broken them

    @property
    def serves_plan(self) -> bool:
        return self.in_goal or self.task is not None


def says(brief: str, name: str, *words: str) -> bool:
    """Whether the label holds one of these words."""
    return not set(words).isdisjoint(re.findall(r"\w+", (label(brief, name) or "").lower()))


def is_prototype(brief: str) -> bool:
    return (label(brief, "Mode") or "").lower() == "prototype"
