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

from runtime.base.errors import ImpError
from runtime.base.files import private_dir
from runtime.cluster import job, key
from runtime.cluster.link import configure_dask, dial
from runtime.cluster.messages import Ticket
from runtime.cluster.status import folder
from runtime.config.machine import cluster_key

_DIAL_SECONDS = 10
_FORKS = multiprocessing.get_context("forkserver")  # a job starts with everything imported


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
        async with Worker(
            f"tls://{address}",
            name=f"{name}#{os.urandom(4).hex()}",
            nthreads=slots,
            host=host,
            security=key.security(),
            memory_limit=0,
            local_directory=folder(),
            dashboard_address="127.0.0.1:0",
        ) as worker:
            worker.http_server.stop()  # Dask always opens one, and it has no TLS
            tell("joined")
            await worker.finished()
        tell("lost")


async def _knock(address: str) -> None:
    """Dask would try for ever, and not say why it fails."""
    try:
        (await dial(address, _DIAL_SECONDS)).abort()
    except FatalCommClosedError:
        raise ImpError(
            f"The scheduler at {address} and this machine have different keys. "
            f"Copy the scheduler's to {cluster_key()}."
        ) from None
    except OSError:
        raise ImpError(
            f"No scheduler answers at {address}. On its machine, `imp cluster status` shows the address."
        ) from None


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
