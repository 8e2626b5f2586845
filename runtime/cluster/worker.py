"""A worker's process. It stays in the cluster, and gives each job a process of its own."""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from distributed import Worker, get_worker
from distributed.comm.core import FatalCommClosedError
from distributed.utils import get_ip

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import private_dir
from runtime.base.waiting import wait_for
from runtime.cluster import job, key
from runtime.cluster.link import WithoutHttp, configure_dask, dial
from runtime.cluster.messages import VERSION, Ticket
from runtime.cluster.status import folder
from runtime.config.machine import cluster_key

_DIAL_SECONDS = 10
_FORKS = multiprocessing.get_context("forkserver")  # a job starts with everything imported


class _Worker(WithoutHttp, Worker):  # type: ignore[misc]
    pass


class _Silence(ImpError):
    pass


def join(address: str, name: str, slots: int, tell: Callable[[str], None]) -> None:
    """Until a signal ends it."""
    key.check()
    configure_dask()
    os.chdir(private_dir(folder()))  # the fork server would import from a project's folder
    _FORKS.set_forkserver_preload([job.__name__])
    with suppress(asyncio.CancelledError):
        asyncio.run(_stay(address, name, slots, tell))


async def _stay(address: str, name: str, slots: int, tell: Callable[[str], None]) -> None:
    await _knock(address)
    staying, host = asyncio.current_task(), get_ip(address.rpartition(":")[0].strip("[]"))
    assert staying
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, staying.cancel)
    while True:
        with suppress(OSError):  # the scheduler has gone again
            async with _Worker(
                f"tls://{address}",
                name=f"{name}#{os.urandom(4).hex()}",
                nthreads=slots,
                host=host,
                security=key.security(),
                memory_limit=0,
                local_directory=folder(),
                death_timeout=6 * _DIAL_SECONDS,
            ) as worker:
                for listener in worker.listeners:  # only Dask's own data would come that way
                    listener.stop()
                tell(f"{name} works for {address}, with {text.count(slots, 'slot')}. Ctrl+C ends that.")
                await worker.finished()
            tell("Lost the scheduler. This worker joins again when it is back.")
        await _await_scheduler(address, tell)


async def _await_scheduler(address: str, tell: Callable[[str], None]) -> None:
    """The next one may have a new key or version, so each obstacle is told, once."""
    told = set[str]()
    while True:
        try:
            key.check()
            return await _knock(address)
        except ImpError as obstacle:
            if not (isinstance(obstacle, _Silence) or str(obstacle) in told):
                told.add(str(obstacle))
                tell(str(obstacle))
        await asyncio.sleep(1)


async def _knock(address: str) -> None:
    """Dask would try for ever, and not say why it fails."""
    try:
        comm = await dial(address, _DIAL_SECONDS)
        try:
            await comm.write({"op": "imp_version"})
            theirs = await wait_for(comm.read(), _DIAL_SECONDS)
        finally:
            comm.abort()
    except FatalCommClosedError:
        raise ImpError(
            f"The scheduler at {address} and this machine have different keys. "
            f"Copy the scheduler's to {cluster_key()}."
        ) from None
    except OSError:
        raise _Silence(
            f"No scheduler answers at {address}. On its machine, `imp cluster status` shows the address."
        ) from None
    if theirs != VERSION:
        raise ImpError(
            f"The scheduler at {address} runs imp {theirs}, and this worker {VERSION}. "
            "Install the same version on both machines, and start what you have updated again."
        )


async def take(ticket: dict[str, Any]) -> None:
    """The task that Dask runs. It holds one of the worker's slots for as long as the job's process lives."""
    worker, loop = get_worker(), asyncio.get_running_loop()
    scheduler, name = worker.scheduler.address.removeprefix("tls://"), worker.name.rpartition("#")[0]
    process = _FORKS.Process(target=job.main, args=(Ticket(**ticket), scheduler, name, worker.address))
    await asyncio.to_thread(process.start)
    ended = asyncio.Event()
    loop.add_reader(process.sentinel, ended.set)
    try:
        await ended.wait()
    finally:
        loop.remove_reader(process.sentinel)
        if process.is_alive():
            process.terminate()
