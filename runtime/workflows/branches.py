"""Parts of a workflow that run side by side, each in a workspace of its own, and are then joined."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.engines.events import Usage
from runtime.git.merge import carry
from runtime.run import setup
from runtime.run.run import Run, RunEnded
from runtime.verify import checking
from runtime.workspace import handoff
from runtime.workspace.pool import free_slot
from runtime.workspace.private import PrivateWorkspace

T = TypeVar("T")
Item = TypeVar("Item")


async def parallel(
    run: Run, bodies: Mapping[str, Callable[[Run], Awaitable[T]]], *, limit: int | None = None
) -> dict[str, T]:
    """Call each body with a run of its own, and return their results by name once all have ended.

    Their changes are then merged, in order. If one fails, no other starts, and its error is raised.
    """
    if not all(re.fullmatch(r"\w{1,60}", name) for name in bodies) or (limit is not None and limit < 1):
        raise ImpError("A branch's name is letters, digits and `_`, and the limit is at least 1.")
    branches = {name: _fork(run, name) for name in bodies}
    turns, lending = asyncio.Semaphore(limit or len(bodies)), asyncio.Lock()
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


async def map(
    run: Run, name: str, items: Iterable[Item], body: Callable[[Run, Item], Awaitable[T]], *, limit: int = 3
) -> list[T]:
    """`parallel` over the items, at most `limit` at a time. The results are in their order."""
    if run.skips(name):
        return []

    async def one(item: Item, branch: Run) -> T:
        return await body(branch, item)

    bodies = {f"{name}{number}": partial(one, item) for number, item in enumerate(items, 1)}
    return list((await parallel(run, bodies, limit=limit)).values())


def _fork(run: Run, name: str) -> Run:
    name, state = run.once(f"branch {name}").removeprefix("branch "), run.state
    if name not in state.branches:
        fresh = {"seats": {}, "finished": {}, "marks": {}, "branches": {}, "usage": Usage(), "slot": None}
        copy = state.model_copy(update={**fresh, "fork": state.tree, "in_place": False, "request": ""})
        state.branches[name] = copy.model_copy(deep=True)
    own = state.branches[name]
    own.answers, own.tested = state.answers, None
    return run.branch(name, own)


@asynccontextmanager
async def _workspace(run: Run, branch: Run, lending: asyncio.Lock) -> AsyncIterator[None]:
    """The run's own is idle, so it is lent too. That way a branch gets one even when the pool is empty."""
    state, can_lend = branch.state, isinstance(run.workspace, PrivateWorkspace)
    while True:
        wants_own = state.slot is not None and state.slot != run.state.slot
        is_lent = can_lend and not lending.locked()
        if slot := free_slot(run.repo.home, state.slot) if wants_own or not is_lent else None:
            branch.workspace = PrivateWorkspace(run.repo, slot)
            break
        if is_lent:
            await lending.acquire()
            break
        run.check_stop()
        await asyncio.sleep(0.1)
    workspace = branch.workspace
    assert isinstance(workspace, PrivateWorkspace)
    try:
        workspace.rescue()
        state.slot = workspace.slot.number
        setup.judge_rescued(branch)
        if slot:
            await _fill(branch, workspace)
        else:
            workspace.restore(state.tree)
        handoff.lay_out(branch)
        yield
    finally:
        workspace.close() if slot else lending.release()


async def _fill(branch: Run, workspace: PrivateWorkspace) -> None:
    has_setup, also = "setup" in branch.commands, branch.settings.checks.copy_ignored
    _, needed = setup.snapshot(branch.repo, in_place=False, has_setup=has_setup, also=also)
    workspace.fill(branch.start, branch.state.tree, needed.paths, setup=has_setup)
    if failed := await checking.run_setup(branch, branch.state.tree):
        raise checking.SetupFailed(failed)


async def _join(run: Run, branches: dict[str, Run]) -> None:
    state, tree = run.state, run.state.tree
    open_ones = {name: branch.state for name, branch in branches.items() if branch.state.fork}
    _refill(run)
    if not open_ones:
        return
    async with run.phase(run.next_name("join"), "code", "git", f"Join {text.listing(list(open_ones))}"):
        for name, own in open_ones.items():
            tree, conflicts = carry(run.repo.trees, own.fork, own.tree, tree)
            if conflicts:
                files = text.listing([run.repo.in_project(path) for path in conflicts])
                raise RunEnded(
                    "failed", f"The branch {name} conflicts with another, or with you, in {files}."
                )
        for own in open_ones.values():
            for agent, paths in own.touched.items():
                state.touched.setdefault(agent, set()).update(paths)
            own.fork, state.builds = "", max(state.builds, own.builds)
        state.tree = tree
        run.workspace.restore(tree)


def _refill(run: Run) -> None:
    run.workspace.restore(run.state.tree)
    handoff.lay_out(run)
