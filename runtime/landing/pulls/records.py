"""What imp remembers of its pull requests: a file for each branch. The trace shows how each stands."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from runtime.base.errors import ImpError
from runtime.base.files import append_private, write_private
from runtime.base.secrets import Masker
from runtime.git.command import Git
from runtime.project import Project
from runtime.trace import events
from runtime.trace.pulls import PullState
from runtime.trace.writer import emit_once


class Round(BaseModel):
    """A repair, until its replies are posted."""

    run: str
    head: str  # that it began on
    items: set[str]  # the comments and failures that it was given
    resumes: int = 0


class Record(BaseModel):
    shown: PullState
    runs: list[str] = []  # that have pushed to it
    tasks: list[int] = []  # that it finishes
    plan: dict[str, str | None] = {}  # the plan's files that it changes, as it has them
    merge_commit: str | None = None
    is_pulled: bool = False  # the checkout has that commit
    round: Round | None = None
    handled: set[str] = set()  # the items of finished rounds
    excused: set[str] = set()  # failures whose logs show that they are the CI's own

    @property
    def is_open(self) -> bool:
        return bool(self.shown.number) and self.shown.state == "open"


def load(project: Project, branch: str) -> Record | None:
    return _read(file) if (file := _file(project, branch)).exists() else None


def every(project: Project) -> list[Record]:
    """Those that have been opened, oldest first."""
    found = (_read(file) for file in project.pulls.glob("*.json"))
    return sorted((each for each in found if each.shown.number), key=lambda each: each.shown.number)


def create(project: Project, shown: PullState) -> None:
    """Before its first push, which makes the branch imp's own."""
    write_private(_file(project, shown.branch), Record(shown=shown).model_dump_json())


@contextmanager
def editing(project: Project, branch: str, tells: bool = True) -> Iterator[Record]:
    """With `tells`, a change in how it stands goes to the trace of the run that opened it."""
    file = _file(project, branch)
    with append_private(file.with_suffix(".lock")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        record = _read(file)
        before = record.model_copy(deep=True)
        yield record
        if tells and record.shown != before.shown:
            emit_once(project.db, project.sessions / record.shown.run, Masker(project.root), event(record))
        if record != before:
            write_private(file, record.model_dump_json())


def event(record: Record) -> events.PullRequest:
    return events.PullRequest(name=record.shown.branch, **dict(record.shown))


def ahead(project: Project) -> list[Record]:
    """Those that change the plan in a way that the checkout lacks: open, or merged and not pulled."""
    found = []
    for record in every(project):
        if record.is_pulled or record.shown.state == "closed" or not (record.plan or record.tasks):
            continue
        merged = record.merge_commit
        if merged and Git(project.root).maybe("merge-base", "--is-ancestor", merged, "HEAD") is not None:
            with editing(project, record.shown.branch) as own:
                own.is_pulled = True
        else:
            found.append(record)
    return found


def by_task(project: Project) -> dict[int, PullState]:
    """For the tasks that are built, though the checkout's plan cannot know it."""
    return {task: record.shown for record in ahead(project) for task in record.tasks}


def _file(project: Project, branch: str) -> Path:
    return project.pulls / f"{quote(branch, safe='')}.json"


def _read(file: Path) -> Record:
    try:
        return Record.model_validate_json(file.read_bytes())
    except ValidationError as error:
        raise ImpError(f"{file} is damaged. Delete it, and finish that pull request by hand.") from error
