"""What a goal must remember: a file of JSON lines, in which the last line about each thing stands."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from runtime.base.errors import ImpError
from runtime.base.files import append_private, write_private
from runtime.base.processes import liveness
from runtime.project import Project

VERSION = 2

PROOFS = "proofs"  # the key of the record that runs them all at the end

Step = Literal["build", "prove", "rework", "validate", "qa", "write_up", "recheck"]
# `held`: only the user can move it on, by an answer, a landing or a resume.
Standing = Literal["queued", "running", "done", "failed", "held"]


@dataclass
class Options:
    jobs: int = 3  # 0: as many as the cluster has slots
    workflow: str = ""
    light: bool = False
    limit: int = 0
    llm: list[str] = field(default_factory=list)
    pr: str = ""  # `one` pull request for the goal, or one for `each` task
    cluster: bool = False  # its workers build the tasks


def usual_jobs(cluster: bool) -> int:
    return 0 if cluster else Options.jobs


@dataclass
class Header:
    options: Options
    since: str | None = None  # the commit at the goal's start
    total: int = 0  # the tasks asked for
    pid: int = 0
    pid_started: float = 0
    ending: str = ""  # empty until it has ended by itself or was stopped
    is_finished: bool = False  # so the next goal starts afresh
    proven: str | None = None  # the last commit on which the finished tasks' proofs all passed
    branch: str = ""  # of its own pull request
    version: int = VERSION

    @property
    def is_live(self) -> bool:
        return not self.ending and liveness.is_alive(self.pid, self.pid_started)


@dataclass
class Record:
    """A task, the closing of a milestone, or the last look at the proofs."""

    key: str  # 07 or M1
    title: str
    step: Step = "build"
    standing: Standing = "queued"
    run: str | None = None  # one that has not come to a verdict, and so is resumed
    runs: list[str] = field(default_factory=list)
    reason: str = ""
    history: list[str] = field(default_factory=list)
    attempts: int = 0  # for a milestone, the rounds of its step that found faults
    infrastructure_failures: int = 0
    is_reworked: bool = False
    is_requeued: bool = False
    is_extra: bool = False  # --limit does not count it, as for a task that the goal itself made
    head: str | None = None  # the commit on which it was last tried
    brief: str = ""  # a digest, to tell whether the user has changed a held task

    @property
    def task(self) -> int | None:
        return int(self.key) if self.key.isdigit() else None


@dataclass
class Journal:
    project: Project
    header: Header
    records: dict[str, Record] = field(default_factory=dict)

    @classmethod
    def load(cls, project: Project) -> "Journal | None":
        path = project.goal / "journal.jsonl"
        try:
            lines = [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]  # less a torn one
            header = [line for line in lines if "version" in line][-1]
            if header["version"] > VERSION:
                raise ImpError(f"{path} was written by a newer imp. Upgrade imp.")
            records = {line["key"]: Record(**_upgraded(line)) for line in lines if "key" in line}
            return cls(
                project,
                Header(**{**header, "options": Options(**header["options"]), "version": VERSION}),
                records,
            )
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, LookupError) as error:
            raise ImpError(f"{path} is damaged. Delete it; the plan still knows what is done.") from error

    def rewrite(self) -> None:
        entries: list[Header | Record] = [self.header, *self.records.values()]
        write_private(self.project.goal / "journal.jsonl", b"".join(map(_line, entries)))

    def note(self, entry: Header | Record) -> None:
        with append_private(self.project.goal / "journal.jsonl") as file:
            file.write(_line(entry))


def _upgraded(record: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had another name for one field."""
    return {"infrastructure_failures" if name == "mishaps" else name: value for name, value in record.items()}


def _line(entry: Header | Record) -> bytes:
    return json.dumps(asdict(entry)).encode() + b"\n"
