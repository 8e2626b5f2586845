"""What a run must remember to be resumed, landed or rewound: `run.json` in its folder."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.engines.events import Usage
from runtime.git.trees import Entry
from runtime.workspace.base import Start

VERSION = 1


class EngineSession(BaseModel):
    """An agent's conversation with one engine."""

    target: str = ""
    engine: str = ""
    model: str = ""
    folder: str = ""  # a session can only be resumed where it began
    session: str | None = None
    spent: Usage = Usage()  # in that session
    unbooked: Usage = Usage()  # counted in the run's totals, but not yet in the ledger
    context: int = 0
    window: int = 0
    handover: dict[str, Any] | None = None  # why the next session needs the last one's transcript


class Finished(BaseModel):
    report: dict[str, Any]
    builds: int  # a review holds only until the builder works again


class Scope(BaseModel):
    """Where an agent may write in one phase."""

    writes: tuple[str, ...] | None = None  # in place of the roster's
    drops: tuple[str, ...] = ()  # changes to these are undone without blame
    only_tests: bool = False


READ_ONLY = Scope(writes=())
ONLY_TESTS = Scope(only_tests=True)
THROWAWAY = Scope(drops=("**", "../**"))


class Writing(BaseModel):
    """An agent is at work, and what it has written since `tree` has not been judged."""

    agent: str
    scope: Scope
    tree: str


class Reproduction(BaseModel):
    """Tests that failed on the code of the start. No later phase may change their files."""

    tree: str
    tests: list[str]  # none, if the runner is unknown
    files: set[str]
    is_guessed: bool


class Assignment(BaseModel):
    """What a run does for the plan. It is fixed at the start, so no agent can alter its own proof."""

    task: int | None = None  # done once the run lands
    file: str | None = None  # that task's
    proof: str = ""
    milestone: str = ""
    minutes: float | None = None
    about: int | None = None  # a task that the run only rewrites
    history: list[str] = []  # of the earlier attempts
    since: str | None = None  # a commit from before the task's work
    in_goal: bool = False
    is_judged_again: bool = False  # browser QA follows, and has the last word on the milestone


class Parked(BaseModel):
    """Work that passed and waits on a branch. A resume that fails later leaves it as it is."""

    branch: str
    sha: str
    start: Start
    tree: str
    tested: str | None
    by_user: bool = False  # the user has added commits of their own


class RunState(BaseModel):
    version: int = VERSION
    id: str
    workflow: str
    request: str
    brief: str | None = None  # the brief's path in the project, if it has one there
    from_file: bool = False
    agent: str | None = None
    llm: list[str] = []
    in_place: bool = False
    land: bool = True
    skip: list[str] = []  # stages
    job: Assignment = Assignment()

    start: Start | None = None
    tree: str = ""  # the last checkpoint
    slot: int | None = None
    writing: Writing | None = None
    touched: dict[str, set[str]] = {}  # by agent
    rebuild: bool = False  # tests need the project's build first

    seats: dict[str, EngineSession] = {}
    dead: set[str] = set()  # engines that died and have not answered since
    usage: Usage = Usage()
    finished: dict[str, Finished] = {}
    marks: dict[str, Any] = {}  # how far loops, retries and waits have come
    asking: dict[str, str] = {}  # questions that wait for an approval, by the name of their signal
    branches: dict[str, "RunState"] = {}
    fork: str = ""  # for a branch, the checkpoint at which it began; empty once it is joined
    builds: int = 0
    approved: set[str] = set()  # changes to the tests that the reviewer let through
    answers: list[str] = []
    owed: list[str] = []  # what a verdict, or a conflict with the user's changes, leaves to do

    tested: str | None = None  # the last tree that was green
    reproduction: Reproduction | None = None
    passed_checks: list[str] = []  # besides the suite
    proven: str | None = None  # the last tree on which the proof passed
    broken_proofs: dict[str, int] = {}  # of tasks that landed meanwhile, which this run must mend
    probes: list[str] = []  # the holdout probes that count for the snapshot
    floor: dict[str, int] = {}
    floor_stamp: str = ""  # kept, so that a landing that is done again writes the same file
    message: str = ""
    commit: str | None = None  # set just before the checkout is touched
    adopted: dict[str, Entry] = {}
    parked: Parked | None = None

    attempts: int = 0
    recoveries: int = 0  # resumes after the work itself was refused
    clashes: int = 0  # landings that went back to the builder
    steered: int = 0
    ignored_digest: str = ""  # of the checkout's ignored files, at the snapshot
    roster_digest: str = ""

    def every_seat(self) -> list[tuple[str, EngineSession]]:
        return [*self.seats.items(), *(seat for each in self.branches.values() for seat in each.every_seat())]

    def save(self, folder: Path, request: str) -> None:
        """`request` is the masked text: the real one is never stored."""
        stored = self.model_copy(update={"request": request}).model_dump()
        write_private(folder / "run.json", json.dumps(stored, default=sorted))

    @classmethod
    def load(cls, folder: Path) -> "RunState | None":
        """None for a run that impactus made."""
        path = folder / "run.json"
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > VERSION:
                raise ImpError(f"{path} was written by a newer imp. Upgrade imp.")
            return cls.model_validate(stored)
        except FileNotFoundError:
            return None
        except (ValidationError, ValueError, KeyError, TypeError) as error:
            raise ImpError(f"{path} is damaged, so the run cannot go on. Start a new one.") from error
