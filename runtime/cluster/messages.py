"""What a run at home and its job on a worker say to each other, in the order in which they say it."""

from importlib.metadata import version
from typing import Any

from pydantic import BaseModel

from runtime.run.spec import RunResult
from runtime.trace.mailbox import StopRequest

VERSION = version("imp-tui")  # of this process, whatever is installed later


class Ticket(BaseModel):
    """All that the scheduler's task holds."""

    job: str  # never used twice, so nothing that a lost worker says later is heard
    project: str  # tells it from the worker's other projects
    folder: str  # the name of the checkout
    object_format: str
    lease: float


class Hello(BaseModel):
    name: str
    address: str
    version: str
    trees: list[str]  # that the worker has


class File(BaseModel):
    path: str
    content: bytes
    is_more: bool = False  # it is added to the file
    is_program: bool = False


class Order(BaseModel):
    pack: bytes
    commit: str  # holds the snapshot, and has no parent
    prefix: str  # the project's folder in the repository
    state: str  # as in run.json
    phases: list[str]  # that the run has had
    is_resumed: bool
    ignored: list[File]  # for the checkout
    session: list[File]  # for the run's folder


class Mail(BaseModel):
    """From the user."""

    files: list[File] = []
    stop: StopRequest | None = None


class Ending(BaseModel):
    result: RunResult
    passed: dict[str, str] = {}  # the gates, each with its fact
    remarks: list[str] = []
    kept: list[File] = []  # work that no commit can hold

    @property
    def is_accepted(self) -> bool:
        return self.result.outcome == "not_landed"


class Report(BaseModel):
    """All that has happened since the last one."""

    pack: bytes = b""
    trees: list[str] = []  # that the pack brings
    files: list[File] = []
    state: str = ""
    events: list[dict[str, Any]] = []
    ending: Ending | None = None
