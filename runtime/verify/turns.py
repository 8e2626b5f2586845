"""Checks that fail only beside a second run of them take turns from then on, in all the project's runs."""

import asyncio
import fcntl
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Set
from contextlib import asynccontextmanager, suppress
from typing import BinaryIO

from runtime.base.files import append_private, write_private
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.recorder import RunEnded
from runtime.verify import ports
from runtime.verify.runners.results import CheckResult
from runtime.workspace.work import Work

_MOST_TRIES = 4  # an agent that runs the suite itself waits for no turn


class Turns:
    """Every suite holds one lock while it runs: shared, or else alone."""

    def __init__(self, work: Work, patience: float) -> None:
        self._work, self._patience = work, patience
        self._folder = work.repo.home / "turns"
        self._memory = self._folder / "taken"  # there once turns are taken; it lists the suite's fixed ports
        self._last = self._folder / "last"  # the mark of the suite that began last
        self._mark: str | None = None  # this one's, while it has the lock; empty if others had it too
        self._red: set[Hashable] = set()  # what has failed alone

    @property
    def are_taken(self) -> bool:
        return self._memory.exists()

    def is_alone(self) -> bool:
        """Whether no other suite has run since this one began."""
        return bool(self._mark) and self._last.read_text() == self._mark

    def remember(self, why: str, fixed: Set[int] = frozenset()) -> None:
        if not self._memory.exists():
            self._work.log.note(
                "turns", f"{why}, so this project's runs take turns at their tests from now on."
            )
        write_private(self._memory, " ".join(map(str, [*fixed, *self._fixed() - fixed][:20])))

    async def run(
        self, key: Hashable, own: str, should_fail: bool, once: Callable[[str], Awaitable[CheckResult]]
    ) -> CheckResult:
        """`once` runs the check afresh, and takes words for why. `own` are the workspace's ports."""
        async with self.taken(own):
            result, was_alone = await once(""), self.is_alone()
        is_suspect = self._has_met_a_run(result) or not (was_alone or should_fail)
        if result.passed or key in self._red or not is_suspect:
            return result
        async with self.taken(own, alone=True):
            for _ in range(_MOST_TRIES):
                if (named := ports.found_taken(result)) is not None:
                    await self._until_free(own, named or self._fixed() or range(1 << 16))
                if not self._has_met_a_run(result := await once("alone")):
                    break
            if result.passed and not self._memory.exists():  # one pass could be a flaky test's luck
                result = await once("alone, again")
            if result.passed:
                self.remember("The tests fail beside a second run of them, and pass alone")
            else:
                self._red.add(key)
        return result

    @asynccontextmanager
    async def taken(self, own: str, alone: bool = False) -> AsyncIterator[None]:
        if self._mark is not None:
            yield
            return
        with append_private(self._folder / "lock") as lock:
            with append_private(self._folder / "queue") as queue:  # so that none overtakes one that waits
                await _wait(queue, fcntl.LOCK_EX)
                await _wait(lock, fcntl.LOCK_SH)  # one that runs alone is then over
                is_first = _take(lock, fcntl.LOCK_EX)
                await _wait(
                    lock, fcntl.LOCK_EX if (alone := alone or self._memory.exists()) else fcntl.LOCK_SH
                )
                write_private(self._last, mark := os.urandom(8).hex())
            try:
                self._mark = mark if is_first or alone else ""
                await self._until_free(own, self._fixed())
                yield
            finally:
                self._mark = None

    def _fixed(self) -> set[int]:
        with suppress(FileNotFoundError):
            return {int(word) for word in self._memory.read_text().split()}
        return set()

    def _has_met_a_run(self, result: CheckResult) -> bool:
        db = self._work.repo.project.db
        return ports.found_taken(result) is not None and len(read(db, queries.live_runs())) > 1

    async def _until_free(self, own: str, wanted: Set[int] | range) -> None:
        deadline = time.monotonic() + self._patience
        while wanted:
            held = await asyncio.to_thread(ports.held_by_other_runs, own)
            if not (port := next((port for port in held if port in wanted), None)):
                return
            if time.monotonic() > deadline:
                why = f"Another run's {held[port]} holds port {port}, which the tests need."
                raise RunEnded("failed", f"{why} Resume after that run.")
            await asyncio.sleep(0.5)


def _take(file: BinaryIO, how: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(file, how | fcntl.LOCK_NB)
        return True
    return False


async def _wait(file: BinaryIO, how: int) -> None:
    while not _take(file, how):
        await asyncio.sleep(0.05)
