"""Parts of a workflow that run side by side, each in a workspace of its own, and are then joined."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager
from typing import TypeVar

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.engines.events import Usage
from runtime.git.merge import carry
from runtime.run import setup
from runtime.run.run import Run
from runtime.run.state import Progress
from runtime.trace.recorder import RunEnded
from runtime.workspace.carried import snapshot
from runtime.workspace.pool import take_slot
from runtime.workspace.private import PrivateWorkspace

T = TypeVar("T")
_USUAL_LIMIT = 8  # each branch at work costs a workspace and an agent


async def parallel(
    run: Run, bodies: Mapping[str, Callable[[Run], Awaitable[T]]], *, limit: int | None = None
) -> dict[str, T]:
    """Call each body with a run of its own, and return their results by name once all have ended.

    Their changes are then merged, in order. If one fails, no other starts, and its error is raised.
    """
    if not all(re.fullmatch(r"\w{1,60}", name) for name in bodies) or (limit is not None and limit < 1):
        raise ImpError("A branch's name is letters, digits and `_`, and the limit is at least 1.")
    branches = {name: _fork(run, name) for name in bodies}
    turns, lending = asyncio.Semaphore(limit or _USUAL_LIMIT), asyncio.Lock()
    results: dict[str, T] = {}
    errors: list[Exception] = []

    async def work(name: str) -> None:
        async with turns:
            try:
                if not errors:
                    async with _workspace(run, branches[name], lending):
                        results[name] = await bodies[name](branches[name])
            except Exception as error:  # the others finish, since their work is paid for
                errors.append(error)

    async with asyncio.TaskGroup() as group:
        for name in bodies:
            group.create_task(work(name))
    if errors:
        _refill(run)
        raise errors[0]
    await _join(run, branches)
    return {name: results[name] for name in bodies}


def _fork(run: Run, name: str) -> Run:
    name, own = run.log.once(f"branch {name}").removeprefix("branch "), run.progress
    if name not in own.branches:
        team = own.team.model_copy(update={"sessions": {}, "roles": {}, "finished": {}, "usage": Usage()})
        work = own.work.model_copy(update={"slot": None})
        fresh = Progress(work=work, team=team, verdicts=own.verdicts, fork=run.tree)
        own.branches[name] = fresh.model_copy(deep=True)
    progress = own.branches[name]
    progress.team.answers, progress.verdicts.passed = own.team.answers, {}
    return run.branch(name, progress)


@asynccontextmanager
async def _workspace(run: Run, branch: Run, lending: asyncio.Lock) -> AsyncIterator[None]:
    """The run's own is idle, so it is lent to one branch at a time."""
    work, lent = branch.work, run.work.workspace
    with ExitStack() as held:
        wants_own = work.state.slot not in (None, run.work.state.slot)
        if wants_own or lending.locked() or not isinstance(lent, PrivateWorkspace):
            slot = await take_slot(work.repo.home, work.state.slot)
            held.callback(slot.release)
            work.workspace = own = PrivateWorkspace(work.repo, slot, work.isolation)
            work.state.slot = slot.number
            setup.judge_rescued(branch)
            await _fill(branch, own)
        else:
            await lending.acquire()
            held.callback(lending.release)
            work.workspace, work.state.slot = lent, run.work.state.slot
            setup.judge_rescued(branch)
            lent.restore(work.tree)
        work.lay_out_notes()
        yield


async def _fill(branch: Run, workspace: PrivateWorkspace) -> None:
    has_setup, also = "setup" in branch.checks.at_start, branch.checks.settings.copy_ignored
    _, needed = snapshot(workspace.repo, in_place=False, has_setup=has_setup, also=also)
    workspace.fill(branch.work.start, branch.tree, needed)
    await branch.checks.set_up()


async def _join(run: Run, branches: dict[str, Run]) -> None:
    team, tree = run.team.state, run.tree
    open_ones = {name: branch.progress for name, branch in branches.items() if branch.progress.fork}
    _refill(run)
    if not open_ones:
        return
    async with run.log.phase(run.log.next_name("join"), f"Join {text.listing(list(open_ones))}", "git"):
        for name, own in open_ones.items():
            tree, conflicts = carry(run.work.trees, own.fork, own.work.tree, tree)
            if conflicts:
                files = run.work.repo.listing(conflicts)
                raise RunEnded(
                    "failed", f"The branch {name} conflicts with another, or with you, in {files}."
                )
        for own in open_ones.values():
            for agent, paths in own.team.touched.items():
                team.touched.setdefault(agent, set()).update(paths)
            team.reported |= own.team.reported
            own.fork, team.edits = "", max(team.edits, own.team.edits)
            team.author = team.author or own.team.author
        run.work.move_to(tree)


def _refill(run: Run) -> None:
    run.work.move_to(run.tree)
    run.work.lay_out_notes()
