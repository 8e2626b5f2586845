"""Carrying out one attempt of a run: its first, a resume, or a late landing."""

import asyncio
import errno
import getpass
import os
import signal
import sqlite3
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import FrameType

from pydantic import BaseModel

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import remove
from runtime.base.processes import liveness
from runtime.base.secrets import Masker
from runtime.config.roster.llm import apply_llm
from runtime.config.roster.load import load_roster
from runtime.config.settings import check_commands
from runtime.git.repo import Repo
from runtime.landing.apply import MergeConflict
from runtime.landing.commit import commit
from runtime.project import Project
from runtime.run import setup
from runtime.run.announce import announce
from runtime.run.run import Run, RunEnded
from runtime.run.state import RunState
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import EventRow, Outcome
from runtime.trace.writer import Writer
from runtime.verify import checking, testing
from runtime.workflows import own, sequencing
from runtime.workflows.catalog import load_workflow
from runtime.workspace.locks import Lock

Listener = Callable[[EventRow], None]

LOCK_SECONDS = 6  # a killed runner's programs may still be ending
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_IGNORE_OWN_FILES = ".gitignore\n.fda.lock\nfia-stop\nfia.db*\nsessions/\nbackups/\n"


class Attempt(BaseModel):
    """Checked and ready to go. Nothing has been spent or recorded for it yet."""

    root: Path
    state: RunState
    land_only: bool = False


@dataclass(frozen=True)
class Ended:
    outcome: Outcome
    reason: str
    signal: int | None = None


def execute(attempt: Attempt, listener: Listener | None = None, announced: bool = False) -> Ended:
    """Run it to its end in this process. `announced`: `record_start` was already called for it."""
    run = open_run(attempt, listener)
    with run.on_close:
        return asyncio.run(_supervise(run, attempt, announced))


def open_run(attempt: Attempt, listener: Listener | None) -> Run:
    project, state = Project(attempt.root), attempt.state
    repo, roster, mask = Repo(project), apply_llm(load_roster(project), state.llm), Masker(project.root)
    mask.add(target.url for target in roster.settings.notify.targets)
    commands = check_commands(project, roster.settings.checks)
    project.data.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), (project.data / ".gitignore").open("x") as rules:
        rules.write(_IGNORE_OWN_FILES)
    trace = Writer(project.db, project.sessions / state.id, mask, listener)
    run = Run(repo, roster, commands, state, trace, mask)
    run.on_close.callback(trace.close)
    return run


def record_start(run: Run, pid: int) -> None:
    run.save()
    run.trace.emit(
        "run_start",
        f"fda_{run.state.workflow}",
        request=run.state.request,
        engineer=_engineer(run.repo),
        resumed=run.resumed,
        pid=pid,
        pid_started=liveness.started(pid),
    )


def record_end(run: Run, ended: Ended) -> None:
    usage = run.state.usage
    run.trace.emit(
        "run_end",
        ended.outcome,
        outcome=ended.outcome,
        reason=ended.reason,
        accepted=ended.outcome == "goal_met",
        phases=len(run.phases),
        replayed=run.replayed,
        tokens=usage.tokens,
        cost=usage.cost,
    )


def check_is_next(run: Run) -> None:
    """Two imps may have prepared the same attempt. The one that records its start first has it."""
    stored = RunState.load(run.folder)
    if (stored.attempts if stored else 0) != run.state.attempts - 1:
        raise ImpError(f"Another imp has just run {run.id}. See `imp phases {run.id}`.")


def run_lock(run: Run) -> Lock:
    return Lock(run.scratch / "lock")


async def claim(run: Run) -> None:
    """Make sure that this is the run's only attempt."""
    lock = run_lock(run)
    try:
        await asyncio.wait_for(lock.wait(), LOCK_SECONDS)
    except TimeoutError:
        raise ImpError(f"The run {run.id} is already running.") from None
    run.on_close.callback(lock.release)
    if (task := run.state.job.task) is not None:
        if not (lock := task_lock(run.repo, task)).take():
            raise ImpError(f"Another run is working on task {task:02}. `imp runs` shows it.")
        run.on_close.callback(lock.release)


def is_being_built(repo: Repo, task: int) -> bool:
    lock = task_lock(repo, task)
    try:
        return not lock.take()
    finally:
        lock.release()


def task_lock(repo: Repo, task: int) -> Lock:
    return Lock(repo.home / "tasks" / f"{task}.lock")


async def _supervise(run: Run, attempt: Attempt, announced: bool) -> Ended:
    await claim(run)
    if not announced:
        check_is_next(run)
    loop, received = asyncio.get_running_loop(), []
    work = asyncio.create_task(_work(run, attempt, announced))

    def interrupt(why: RunEnded) -> None:
        if not run.interruption:
            run.interruption = why
            loop.call_soon_threadsafe(work.cancel)

    def on_signal(number: int, _: FrameType | None) -> None:
        received.append(number)
        interrupt(RunEnded("aborted", f"Ended by {signal.Signals(number).name}."))

    # A signal that we were started to ignore, as under nohup, stays ignored.
    heeded = [
        number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP
    ]
    for number in heeded:
        run.on_close.callback(signal.signal, number, signal.signal(number, on_signal))
    while not (await asyncio.wait([work], timeout=0.2))[0]:
        if (request := run.stop_request()) and request.now:
            interrupt(RunEnded("stopped_by_request", f"Stopped on request. {request.reason}".strip()))

    outcome, reason = _verdict(run, work)
    ended = Ended(outcome, run.mask.text(reason), received[0] if received and outcome == "aborted" else None)
    if outcome == "goal_met":
        remove(run.scratch / "engines")
    for record in (run.save, lambda: record_end(run, ended)):
        with suppress(ImpError, OSError):  # on a full disk, the run still reads as aborted
            record()
    await announce(run, ended.outcome, ended.reason)
    return ended


async def _work(run: Run, attempt: Attempt, announced: bool) -> None:
    state, project = run.state, run.repo.project
    if not announced:
        record_start(run, os.getpid())
    row = read(project.db, queries.run(run.id))
    run.earlier_phases = [phase["name"] for phase in read(project.db, queries.phases(row))]
    state.roster_digest = run.roster.digest()
    if not run.earlier_phases:
        async with run.phase("request", "engineer", row["engineer"], "Record the request"):
            run.trace.emit("log", "request", input=state.request)
    for spec in state.llm:
        run.note("llm_override", f"For this run: --llm {spec}", spec=spec)
    # A landing that was cut short has left its change in the checkout, where it is not the user's.
    land_only = attempt.land_only or state.commit is not None
    await setup.open_workspace(run, take_in=not land_only)
    if land_only:
        if state.tested and testing.has_suite(run) and run.settings.checks.tolerate_existing:
            await testing.baseline(run)
        await commit(run, asked=attempt.land_only)
    else:
        await _steps(run)


async def _steps(run: Run) -> None:
    state, workflow = run.state, load_workflow(run.repo.project, run.state.workflow)
    run.on_question = partial(announce, run, "waiting")
    run.must_test = workflow.tested and "test" not in state.skip
    while True:
        state.tested = state.proven = None
        run.used.clear()
        try:
            if workflow.tested and workflow.agents and state.job.task is not None:
                await sequencing.seal_probes(run)
            await workflow.steps(run)
            if not run.has_landed:  # accepted work is never left behind
                await commit(run)
            return
        except MergeConflict:
            # As on a resume: finished phases are reused, and the builder gets what no longer fits.
            state.clashes += 1
            run.baseline, run.brought_suite = None, False
            await setup.open_workspace(run)


def _verdict(run: Run, work: "asyncio.Task[None]") -> tuple[Outcome, str]:
    error = run.interruption if work.cancelled() else work.exception()
    match error:
        case None:
            return "goal_met", " ".join(run.remarks)
        case RunEnded():
            kept = (
                " The changes are still in the checkout."
                if run.state.in_place and run.state.start and run.changes()
                else ""
            )
            return error.outcome, error.reason + kept
        case BaseException() if place := own.mistake(run.repo.project, error):
            return "failed", place
        case checking.SetupFailed():
            return "failed", f"`checks.setup` failed: {checking.gist(error.result)}"
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return "failed", "The disk is full. Free some space (`imp gc` can help), then resume."
        case ImpError() | OSError() | sqlite3.Error():
            return "failed", str(error)
    with suppress(ImpError, OSError):
        run.trace.emit(
            "error", "crash", error=repr(error), traceback="".join(traceback.format_exception(error))
        )
    return (
        "failed",
        f"imp itself failed: {text.headline(repr(error), 300)}. `imp tail {run.id} --json` has "
        "the traceback.",
    )


def _engineer(repo: Repo) -> str:
    return repo.git.maybe("config", "user.name") or os.environ.get("GIT_AUTHOR_NAME") or getpass.getuser()
