"""What a run remembers of its agents."""

from typing import Any

from pydantic import BaseModel

from runtime.engines.events import Usage
from runtime.trace.handover import Handover


class EngineSession(BaseModel):
    """An agent's conversation with one engine."""

    target: str = ""
    engine: str = ""
    model: str = ""
    folder: str = ""  # a session can only be resumed where it began
    session: str | None = None
    spent: Usage = Usage()  # in that session
    unrecorded: Usage = Usage()  # counted in the run's totals, but not yet in the ledger
    context: int = 0
    window: int = 0
    handover: Handover | None = None  # why the next session needs the last one's transcript


class Scope(BaseModel):
    """Where an agent may write in one phase."""

    writes: tuple[str, ...] | None = None  # in place of the roster's
    drops: tuple[str, ...] = ()  # changes to these are undone without blame
    only_tests: bool = False
    unlocks: bool = False  # the locked tests may be changed too


READ_ONLY = Scope(writes=())
ONLY_TESTS = Scope(only_tests=True)
THROWAWAY = Scope(drops=("**", "../**"))


class Writing(BaseModel):
    """An agent is at work, and what it has written since `tree` has not been judged."""

    agent: str
    scope: Scope
    tree: str


class Author(BaseModel):
    """Who is asked to repair the work."""

    agent: str = "builder"
    scope: Scope = Scope()


class TeamState(BaseModel):
    sessions: dict[str, EngineSession] = {}  # by agent
    roles: dict[str, str] = {}  # that each agent's session plays
    failed_engines: set[str] = set()  # that have not answered since
    usage: Usage = Usage()
    finished: dict[str, dict[str, Any]] = {}  # reports, by phase
    writing: Writing | None = None
    touched: dict[str, set[str]] = {}  # by agent
    reported: set[str] = set()  # the files and folders that agents say they changed
    locked: set[str] = set()  # files whose tests no agent may change
    author: Author | None = None
    edits: int = 0  # the builder's phases that changed a file; a review holds until the next
    answers: list[str] = []  # the user's
    owed: list[str] = []  # what a verdict, or a conflict with the user's changes, leaves to do
    steered: int = 0  # how many steers some agent has read
    read_by: dict[str, int] = {}  # and each agent
