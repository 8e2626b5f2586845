"""Carrying out one attempt of a run: its first, a resume, or a late landing."""

import asyncio
import errno
import getpass
import os
import signal
import sqlite3
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType

from pydantic import BaseModel

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import remove
from runtime.base.locks import Lock
from runtime.base.processes import liveness
from runtime.base.waiting import wait_for
from runtime.config.machine import remember
from runtime.git.repo import Repo
from runtime.project import Project
from runtime.run import commit, setup
from runtime.run.announce import announce
from runtime.run.results import summarise
from runtime.run.run import Run, Steps, Traits
from runtime.run.spec import RunResult, RunSpec
from runtime.run.state import RunState
from runtime.trace import events, queries
from runtime.trace.reader import read
from runtime.trace.recorder import RunEnded
from runtime.trace.rows import Outcome
from runtime.trace.writer import Listener
from runtime.verify.preparation import SetupFailed
from runtime.verify.runners.run import gist
from runtime.workspace.private import PrivateWorkspace
from runtime.workspace.proposal import MergeConflict

LOCK_SECONDS = 6  # a killed runner's programs may still be ending
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Attempt(BaseModel):
    """Checked and ready to go. Nothing has been spent or recorded for it yet."""

    root: Path
    state: RunState
    land_only: bool = False
    is_asked: bool = True  # that landing is the user's wish, and not a race's

    @property
    def spec(self) -> RunSpec:
        return self.state.spec


def perform(
    attempt: Attempt, steps: Steps, traits: Traits, listener: Listener | None = None, announced: bool = False
) -> RunResult:
    """Run it to its end in this process. `announced`: `record_start` was already called for it."""
    with opened(attempt, traits, listener) as run:
        return asyncio.run(_supervise(run, attempt, steps, announced))


@contextmanager
def opened(attempt: Attempt, traits: Traits, listener: Listener | None = None) -> Iterator[Run]:
    project = Project(attempt.root)
    project.make_data()
    remember(project)
    with ExitStack() as on_close:
        yield Run.open(project, attempt.state, traits, listener, on_close)


def record_start(run: Run, pid: int) -> None:
    run.save()
    run.log.emit(
        events.RunStart(
            name="fda_race" if run.spec.race else f"fda_{run.spec.workflow}",
            request=run.spec.brief.text,
            engineer=_engineer(run.work.repo),
            resumed=run.team.shared.resumed,
            task=run.spec.job.task,
            follows=earlier.id if (earlier := run.spec.job.background.follows) else None,
            race=run.spec.id if run.spec.race else run.spec.entered_in,
            stages=run.state.stages,
            pid=pid,
            pid_started=liveness.started(pid),
        )
    )


def check_is_next(run: Run) -> None:
    """Two imps may have prepared the same attempt. The one that records its start first has it."""
    stored = RunState.load(run.log.folder)
    if (stored.attempts if stored else 0) != run.state.attempts - 1:
        raise ImpError(f"Another imp has just run {run.spec.id}. See `imp phases {run.spec.id}`.")


def run_lock(run: Run) -> Lock:
    return Lock(run.work.scratch / "lock")


def is_being_built(repo: Repo, task: int) -> bool:
    lock = _task_lock(repo, task)
    try:
        return not lock.take()
    finally:
        lock.release()


def _task_lock(repo: Repo, task: int) -> Lock:
    return Lock(repo.home / "tasks" / f"{task}.lock")


async def _claim(run: Run) -> None:
    """Make sure that this is the run's only attempt, and its task's only run."""
    lock = run_lock(run)
    try:
        await wait_for(lock.wait(), LOCK_SECONDS)
    except TimeoutError:
        raise ImpError(f"The run {run.spec.id} is already running.") from None
    run.work.on_close.callback(lock.release)
    if (task := run.spec.job.task) is not None:
        if not (lock := _task_lock(run.work.repo, task)).take():
            raise ImpError(f"Another run is working on task {task:02}. `imp runs` shows it.")
        run.work.on_close.callback(lock.release)


async def _supervise(run: Run, attempt: Attempt, steps: Steps, announced: bool) -> RunResult:
    await _claim(run)
    if not announced:
        check_is_next(run)
    loop, received = asyncio.get_running_loop(), []
    task = asyncio.create_task(_work(run, attempt, steps, announced))

    def interrupt(why: RunEnded) -> None:
        if not run.interruption:
            run.interrupt(why)
            loop.call_soon_threadsafe(task.cancel)

    def on_signal(number: int, _: FrameType | None) -> None:
        received.append(number)
        interrupt(RunEnded("aborted", f"Ended by {signal.Signals(number).name}."))

    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # as under nohup
            run.work.on_close.callback(signal.signal, number, signal.signal(number, on_signal))
    while not (await asyncio.wait([task], timeout=0.2))[0]:
        if (request := run.team.limits.stop_request()) and request.now:
            interrupt(RunEnded("stopped_by_request", f"Stopped on request. {request.reason}".strip()))
    if run.baseline and run.baseline.cancel():
        await asyncio.wait([run.baseline])
    outcome, reason = _ending(run, run.interruption if task.cancelled() else task.exception())
    result = summarise(run.work.repo, run.state, outcome, run.log.mask.text(reason), run.log.kind == "agent")
    if outcome == "goal_met":
        remove(run.work.scratch / "engines")
    for record in (run.save, lambda: _record_end(run, result)):
        with suppress(ImpError, OSError):  # on a full disk, the run still reads as aborted
            record()
    await announce(run, outcome, result.reason)
    return result.model_copy(update={"signal": received[0] if received and outcome == "aborted" else None})


async def _work(run: Run, attempt: Attempt, steps: Steps, announced: bool) -> None:
    log, state, db = run.log, run.state, run.work.repo.project.db
    if not announced:
        record_start(run, os.getpid())
    row = read(db, queries.run(run.spec.id))
    log.phases += [phase["name"] for phase in read(db, queries.phases(row))]
    log.earlier, state.roster_digest = len(log.phases), run.team.roster.digest()
    if not log.phases:
        async with log.phase("request", "Record the request", row["engineer"], "engineer"):
            log.emit(events.Request(name="request", input=run.spec.brief.text))
    for spec in run.spec.llm:
        log.note("llm_override", f"For this run: --llm {spec}")
    # A landing that was cut short has left its change in the checkout, where it is not the user's.
    land_only = attempt.land_only or state.landing.commit is not None
    await setup.open_workspace(run, take_in=not land_only)
    if land_only:
        return await commit.land(run, asked=attempt.land_only and attempt.is_asked)
    # The user may have mended something that no tree shows.
    state.verdicts.passed, state.verdicts.unsteady.tree = {}, ""
    state.verdicts.consent = {}  # it was for one `imp land`
    state.verdicts.stop_postponing()
    state.verdicts.may_postpone = run.spec.job.task is not None and run.spec.target == "checkout"
    while True:
        # Each step requires its gates again, and no review comes before its turn.
        state.verdicts.required = set()
        log.used.clear()
        try:
            await steps(run)
            if not run.has_landed:  # accepted work is never left behind
                await commit.commit(run)
            return None
        except MergeConflict as conflict:
            # As on a resume: finished phases are reused, and the builder gets what no longer fits.
            log.note("conflict", str(conflict), warning=True)
            state.landing.conflicts += 1
            held = run.work.workspace
            await setup.open_workspace(run, held=held if isinstance(held, PrivateWorkspace) else None)


def _ending(run: Run, error: BaseException | None) -> tuple[Outcome, str]:
    match error:
        case None:
            return "goal_met", " ".join(run.log.remarks)
        case RunEnded():
            is_kept = run.spec.in_place and run.work.state.start and run.work.changes()
            return error.outcome, error.reason + (
                " The changes are still in the checkout." if is_kept else ""
            )
        case SetupFailed():
            return "failed", f"Installing failed. {gist(error.result)}"
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return "failed", "The disk is full. Free some space (`imp gc` can help), then resume."
        case ImpError() | OSError() | sqlite3.Error():
            return "failed", str(error)
    with suppress(ImpError, OSError):
        trace = "".join(traceback.format_exception(error))
        run.log.emit(events.Crash(name="crash", error=repr(error), traceback=trace))
    said = text.headline(repr(error), 300)
    return "failed", f"imp itself failed: {said}. `imp tail {run.spec.id} --json` has the traceback."


def _record_end(run: Run, result: RunResult) -> None:
    usage = run.team.state.usage
    run.log.emit(
        events.RunEnd(
            name=result.outcome,
            outcome=result.outcome,
            reason=result.reason,
            accepted=result.outcome == "goal_met",
            phases=len(run.log.phases) - run.log.earlier,
            replayed=run.team.shared.replayed,
            total_tokens=usage.tokens,
            cost=usage.cost,
            estimated_cost=usage.estimated_cost,
        )
    )


def _engineer(repo: Repo) -> str:
    named = os.environ.get("ENGINEER_NAME") or repo.git.maybe("config", "user.name")
    return named or os.environ.get("GIT_AUTHOR_NAME") or getpass.getuser()
