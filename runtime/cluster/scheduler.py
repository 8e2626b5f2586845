"""The scheduler's process: Dask hands out the jobs, and a switchboard joins each to its run."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from distributed import Scheduler
from distributed.comm import Comm

from runtime.base.errors import ImpError
from runtime.base.locks import Lock
from runtime.base.processes import liveness
from runtime.cluster import key
from runtime.cluster.link import Side, WithoutHttp, configure_dask
from runtime.cluster.messages import VERSION
from runtime.cluster.status import Member, Status, folder


class _Scheduler(WithoutHttp, Scheduler):  # type: ignore[misc]
    pass


class Switchboard:
    def __init__(self) -> None:
        self._lines: dict[str, dict[Side, Comm]] = {}

    async def join(self, comm: Comm, job: str, side: Side) -> None:
        """Pass on what one end says, until either hangs up. A job has only ever one worker."""
        line = self._lines.setdefault(job, {}) if side == "home" else self._lines.get(job)
        if line is None or side in line:
            comm.abort()
            return
        line[side] = comm
        try:
            with suppress(OSError):
                await comm.write("joined")
                while True:
                    said = await comm.read()
                    if other := line.get("worker" if side == "home" else "home"):
                        await other.write(said)
        finally:
            self._lines.pop(job, None)
            for end in line.values():
                end.abort()

    def has_begun(self, job: str) -> bool:
        return "worker" in self._lines.get(job, ())


def _status(scheduler: Scheduler, board: Switchboard, address: str, lease: float) -> Status:
    """A task's key is a word, the run and the job. A worker's name has a mark that makes it unique."""
    workers = [
        Member(
            each.name.rpartition("#")[0],
            each.address,
            each.nthreads,
            sorted(task.key[1] for task in each.processing if board.has_begun(task.key[2])),
        )
        for each in scheduler.workers.values()
    ]
    waiting = sorted(run for _, run, job in scheduler.tasks if not board.has_begun(job))
    workers.sort(key=lambda each: each.name)
    return Status(address, lease, os.getpid(), liveness.started(os.getpid()) or 0, workers, waiting)


async def serve(address: str, lease: float) -> None:
    host, _, port = address.rpartition(":")
    board, last = Switchboard(), None
    scheduler = _Scheduler(
        host=host, port=int(port), protocol="tls", security=key.security(), worker_ttl=lease, dashboard=False
    )
    scheduler.handlers |= {"imp_link": board.join, "imp_version": lambda: VERSION}
    try:
        await scheduler
    except (OSError, RuntimeError) as error:
        why = getattr(error.__cause__ or error, "strerror", None) or error
        raise ImpError(f"The scheduler cannot listen at {address}: {why}. Give another --address.") from None
    while True:
        if (status := _status(scheduler, board, f"{host}:{scheduler.port}", lease)) != last:
            (last := status).save()
        await asyncio.sleep(0.2)


if __name__ == "__main__":
    # It ends without a farewell, on which Dask's workers would close for good. So they wait for the next.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        if not Lock(folder() / "scheduler.lock").take():
            raise ImpError("A cluster is running already. `imp cluster status` shows it.")
        configure_dask()
        key.make()
        key.check()
        asyncio.run(serve(sys.argv[1], float(sys.argv[2])))
    except ImpError as error:
        sys.exit(str(error))
