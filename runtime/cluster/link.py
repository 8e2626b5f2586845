"""The line between a run at home and its job on a worker. Both ends dial the scheduler, which joins them."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Literal, TypeVar

import dask.config
import msgpack
from distributed.comm import Comm, connect
from pydantic import BaseModel

from runtime.base.waiting import wait_for
from runtime.cluster.key import security

M = TypeVar("M", bound=BaseModel)
Side = Literal["home", "worker"]

_PIECE = 500_000  # bytes. Each renews the lease, so a large message may take as long as it needs.
_SETTINGS = {
    "scheduler.allowed-failures": 0,  # or Dask would start a job again behind imp's back
    "scheduler.worker-saturation": 1.0,
    "scheduler.http.routes": [],
    "worker.http.routes": [],
    # Dask's watch on itself would keep an idle machine busy.
    "scheduler.active-memory-manager.start": False,
    "worker.profile.enabled": False,
    "admin.tick.interval": "1s",
    "admin.system-monitor.interval": "10s",
    "admin.system-monitor.gil.enabled": False,
}


class Lost(Exception):
    """The other end has gone, or has been silent for a whole lease."""


class WithoutHttp:
    """Dask's servers would each open a port for web pages, which has no TLS, whatever their options say."""

    def start_http_server(self, *_: object, **__: object) -> None:
        pass


def configure_dask() -> None:
    dask.config.set({f"distributed.{name}": value for name, value in _SETTINGS.items()})
    logging.disable()  # Dask logs a traceback for each lost connection, of which imp tells in a sentence


async def dial(address: str, seconds: float) -> Comm:
    arguments = security().get_connection_args("client")
    return await wait_for(connect(f"tls://{address}", seconds, **arguments), 2 * seconds)


class Link:
    def __init__(self, comm: Comm, lease: float) -> None:
        self._comm, self._lease = comm, lease

    async def send(self, message: BaseModel) -> None:
        packed = msgpack.packb(message.model_dump(), unicode_errors="surrogatepass")
        for at in range(0, len(packed), _PIECE):
            await self._write(packed[at : at + _PIECE], is_last=at + _PIECE >= len(packed))

    async def receive(self, kind: type[M], is_first: bool = False) -> M:
        """The first may take any time, since the job may wait for a free worker."""
        pieces, is_last = list[bytes](), False
        while not is_last:
            try:
                patience = None if is_first and not pieces else self._lease
                piece, is_last = await wait_for(self._comm.read(), patience)
            except OSError as error:
                raise Lost from error
            pieces.append(piece)
        return kind.model_validate(msgpack.unpackb(b"".join(pieces), unicode_errors="surrogatepass"))

    async def renew(self) -> None:
        with suppress(Lost):  # the reader finds that out too
            while True:
                await asyncio.sleep(self._lease / 6)
                await self._write(b"", is_last=False)

    async def _write(self, piece: bytes, is_last: bool) -> None:
        try:
            await self._comm.write((piece, is_last))
        except OSError as error:
            raise Lost from error


@asynccontextmanager
async def linked(address: str, job: str, side: Side, lease: float) -> AsyncIterator[Link]:
    try:
        comm = await dial(address, lease)
        await comm.write({"op": "imp_link", "job": job, "side": side, "reply": False})
        await wait_for(comm.read(), lease)
    except OSError as error:
        raise Lost from error
    link = Link(comm, lease)
    renewing = asyncio.create_task(link.renew())
    try:
        yield link
    finally:
        renewing.cancel()
        comm.abort()
