"""What an install is made of. An action says what it will do, and doing it twice does no harm."""

import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from runtime.base import clock, text
from runtime.base.errors import ImpError
from runtime.base.files import drafted, private_dir, write_private, write_whole
from runtime.base.processes.child import Finished, capture
from runtime.base.secrets import Masker
from runtime.git.command import outside_git
from runtime.project import Project


@dataclass
class Job:
    """What the actions of one install share, and what they came to."""

    project: Project
    todo: list[str] = field(default_factory=list)  # commands that failed, each with the reason
    notes: list[str] = field(default_factory=list)  # what a step that succeeded has to say
    backups: Path | None = None
    touched: dict[str, bool] = field(default_factory=dict)  # see `committing.touched_by`

    @cached_property
    def mask(self) -> Masker:
        return Masker(self.project.root)

    def backup_of(self, path: str) -> Path:
        if not self.backups:
            stamp = clock.stamp().replace(":", "-")
            self.backups = out_of_git(self.project.data / "backups") / f"install.{stamp}"
        private_dir((self.backups / path).parent)
        return self.backups / path


@dataclass(frozen=True)
class Action:
    subject: str  # a path from the project's root, or a command line
    note: str

    is_work: ClassVar[bool] = True
    is_announced: ClassVar[bool] = False  # said before it is done, even with --yes

    @property
    def verb(self) -> str:
        raise NotImplementedError

    async def do(self, job: Job) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Keep(Action):
    """A file that the install would have written, and leaves as it is."""

    is_work = False
    verb = "keep"


@dataclass(frozen=True)
class Write(Action):
    before: str | None
    after: str

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "change"

    async def do(self, job: Job) -> None:
        file = job.project.root / self.subject
        now = file.read_bytes() if file.exists() else None
        if now == encoded(self.after):
            return
        if now != (None if self.before is None else encoded(self.before)):
            raise ImpError(f"{self.subject} changed since it was read, so it was not written.")
        if now is not None and not (backup := job.backup_of(self.subject)).exists():
            write_private(backup, now)
        write_whole(file, encoded(self.after))


@dataclass(frozen=True)
class Create(Write):
    """A new file of any content, which has its mode from the start."""

    mode: int  # before the umask

    async def do(self, job: Job) -> None:
        if os.path.lexists(file := job.project.root / self.subject):
            return await super().do(job)
        with drafted(file, b"") as draft:
            allowed = draft.stat().st_mode & 0o666
            draft.chmod(self.mode & (allowed | (allowed & 0o444) >> 2))
            draft.write_bytes(encoded(self.after))
            draft.replace(file)


@dataclass(frozen=True)
class Move(Action):
    """A file or link goes to the backup."""

    verb = "move"

    async def do(self, job: Job) -> None:
        root = job.project.root
        if os.path.lexists(root / self.subject):
            shutil.move(root / self.subject, job.backup_of(self.subject))
        for folder in Path(self.subject).parents[:-1]:
            if (root / folder).is_symlink() or not (root / folder).is_dir() or os.listdir(root / folder):
                break
            (root / folder).rmdir()


@dataclass(frozen=True)
class Run(Action):
    """A command that fails becomes a to-do, and the install goes on."""

    argv: Sequence[str]
    verb = "run"
    seconds: ClassVar[int] = 300

    @classmethod
    def of(cls, argv: Sequence[str], note: str = "") -> "Run":
        return cls(shlex.join(argv), note, argv)

    async def do(self, job: Job) -> None:
        done = await capture(self.argv, cwd=job.project.root, env=outside_git(), timeout=self.seconds)
        if done.code:
            job.todo.append(f"Run `{self.subject}` yourself. It failed here: {self.failure(job, done)}")

    def failure(self, job: Job, done: Finished) -> str:
        output = job.mask.text(text.printable(done.stderr.strip() or done.stdout))
        said = text.shorten(" ".join(output.split()), 300) or f"exit code {done.code}"
        return (f"no end after {text.duration(self.seconds)}" if done.timed_out else said).rstrip(".") + "."


@dataclass(frozen=True)
class Step:
    name: str  # the same in every plan, so that a resumed install knows what is done
    title: str
    actions: Sequence[Action]

    @property
    def work(self) -> list[Action]:
        return [action for action in self.actions if action.is_work]


def encoded(content: str) -> bytes:
    """With `decoded`, this keeps every byte of a file that is not UTF-8."""
    return content.encode(errors="surrogateescape")


def decoded(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def out_of_git(folder: Path) -> Path:
    """A folder that ignores itself, which holds even before the project's `.gitignore` is written."""
    if not (folder / ".gitignore").exists():
        write_private(folder / ".gitignore", "*\n")
    return folder
