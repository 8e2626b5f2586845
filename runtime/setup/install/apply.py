"""Carrying out planned steps, with a log, and with a record from which a broken-off install goes on."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from pydantic import BaseModel, ValidationError

from runtime.base import clock
from runtime.base.errors import ImpError
from runtime.base.files import append_private, write_private
from runtime.base.locks import Lock
from runtime.base.program import leave_link
from runtime.git.checkout_lock import checkout_holder
from runtime.project import Project
from runtime.setup.install.actions import Job, Run, Step, out_of_git
from runtime.setup.install.answers import Answers
from runtime.setup.install.committing import touched_by
from runtime.setup.install.places import own_folder, state_file, template_copy

Progress = Literal["started", "done", "troubled", "failed"]
Tell = Callable[[Step, Progress], None]


class Unfinished(BaseModel):
    """Planning again finds the files that are still to write."""

    format: Literal[1] = 1
    answers: Answers
    done: list[str] = []  # the steps whose commands have all succeeded
    touched: dict[str, bool] = {}  # those written so far are still to be formatted and committed

    @classmethod
    def read(cls, project: Project) -> "Unfinished | None":
        try:
            found = cls.model_validate_json(state_file(project).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValidationError:
            raise ImpError(f"{state_file(project)} is damaged, or from another imp. Delete it.") from None
        found.answers = found.answers.but(root=project.root)  # the folder may have moved
        return found


async def apply_install(answers: Answers, steps: Sequence[Step], tell: Tell = lambda *_: None) -> Job:
    project = Project(answers.root)
    earlier, job = Unfinished.read(project), Job(project)
    leave_link()
    if not earlier and not any(step.work for step in steps):
        return job
    job.touched = touched_by(project.root, steps) | (earlier.touched if earlier else {})
    state = Unfinished(answers=answers, done=earlier.done if earlier else [], touched=job.touched)
    with _alone(project):
        write_private(state_file(project), state.model_dump_json())
        for step in steps:
            try:
                if await _carry_out(job, step, tell, commands=step.name not in state.done):
                    state.done.append(step.name)
            except (ImpError, OSError) as error:
                raise ImpError(
                    f"{step.title}: {str(error).rstrip('.')}. `imp init` goes on from here."
                ) from error
            write_private(state_file(project), state.model_dump_json())
        template_copy(project).unlink(missing_ok=True)
        state_file(project).unlink()
    return job


async def apply_step(project: Project, step: Step) -> Job:
    """A repair or an update. If it is broken off, planning it again finds what is left."""
    job = Job(project, touched=touched_by(project.root, [step]))
    leave_link()
    if step.work:
        with _alone(project):
            await _carry_out(job, step, lambda *_: None, commands=True)
    return job


async def _carry_out(job: Job, step: Step, tell: Tell, commands: bool) -> bool:
    """False if it left a to-do."""
    known = len(job.todo)
    tell(step, "started")
    with append_private(own_folder(job.project) / "log.ndjson") as file:

        def log(**entry: object) -> None:
            entry = {"format": 1, "at": clock.stamp(), "step": step.name, **entry}
            file.write(json.dumps(job.mask(entry)).encode() + b"\n")

        try:
            for action in (action for action in step.work if commands or not isinstance(action, Run)):
                await action.do(job)
                log(action=action.verb, subject=action.subject)
        except (ImpError, OSError) as error:
            log(error=str(error))
            tell(step, "failed")
            raise
        for todo in job.todo[known:]:
            log(error=todo)
    tell(step, "troubled" if job.todo[known:] else "done")
    return not job.todo[known:]


@contextmanager
def _alone(project: Project) -> Iterator[None]:
    if holder := checkout_holder(project):  # it would take our files for its agent's
        raise ImpError(f"The run {holder} is working in the checkout. Try again once it has ended.")
    project.data.mkdir(parents=True, exist_ok=True)  # with the usual mode, unlike the private folders in it
    lock = Lock(out_of_git(own_folder(project)) / "lock")
    if not lock.take():
        raise ImpError(f"Another imp is installing in {project.root}. Wait for it to end.")
    try:
        yield
    finally:
        lock.release()
