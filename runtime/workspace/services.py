"""`checks.services`: what the tests need running, started for one workspace and stopped with the block."""

import asyncio
import os
import re
import socket
import tempfile
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from string import Template
from urllib.parse import urlsplit

import psutil

from runtime.base.processes.child import Child
from runtime.base.processes.executor import Executor
from runtime.base.waiting import wait_for
from runtime.config.roster.models import Service

_DONE = "imp: the service's command has ended"
# The shell stays until its input ends, and with it whatever the command has left in the background.
_KEEP = f'/bin/sh -c "$0" </dev/null && printf "\\n%s\\n" "{_DONE}" && read -r _'
_PORT_PLUS = re.compile(r"\$\(\(\s*\$?IMP_PORT\s*\+\s*(\d+)\s*\)\)")
_STOP_SECONDS = 60


class ServiceDown(Exception):
    def __init__(self, service: Service, why: str, said: str = "") -> None:
        self.command, self.said = service.command, said
        named = f"`{service.command.strip()}`" if service.command else "of yours"
        super().__init__(f"the service {named} {why}")


@asynccontextmanager
async def running(services: Sequence[Service], executor: Executor) -> AsyncIterator[Executor]:
    """Each starts once the one before is ready. Gives the executor for the programs that use them."""
    async with AsyncExitStack() as stack:
        if services:
            scratch = tempfile.TemporaryDirectory(prefix="imp-service-", ignore_cleanup_errors=True)
            executor = executor.with_env({"IMP_SERVICE_DIR": stack.enter_context(scratch)})
            if "IMP_PORT" not in executor.env:  # in the user's checkout
                executor = executor.with_env({"IMP_PORT": str(_free_port())})
        for service in services:
            env = {name: _expand(value, executor.env) for name, value in service.env.items()}
            executor = executor.with_env(env)
            await _start(service, executor.in_background(), stack)
        yield executor


def address(service: Service, env: Mapping[str, str]) -> tuple[str, int] | None:
    place = _expand(service.url or f"//localhost:{service.port}", env) if service.url or service.port else ""
    with suppress(ValueError):
        parts = urlsplit(place)
        if parts.hostname and (port := parts.port or {"http": 80, "https": 443}.get(parts.scheme)):
            return parts.hostname, port
    if place:
        raise ServiceDown(service, f"is to answer at `{service.url or service.port}`, which names no port")
    return None


async def _start(service: Service, executor: Executor, stack: AsyncExitStack) -> None:
    place, said, child = address(service, executor.env), deque[str](maxlen=40), None
    if service.command:
        if place and await _accepts(place):  # the stranger would pass for it
            fix = "Give it `$IMP_PORT`, or leave `command` out for one that you keep running"
            raise ServiceDown(service, f"cannot have port {place[1]}, which is in use. {fix}")
        if service.stop:
            stack.push_async_callback(executor.capture, ["/bin/sh", "-c", service.stop], _STOP_SECONDS)
        spawning = executor.spawn(["/bin/sh", "-c", _KEEP, service.command], stdin=None)
        child = await stack.enter_async_context(spawning)
    is_done = asyncio.Event()
    reader = asyncio.create_task(_read(child, said, is_done) if child else asyncio.Event().wait())
    stack.callback(reader.cancel)

    async def is_ready() -> bool:
        if place and not (await _accepts(place) and await _answers(_expand(service.url, executor.env))):
            return False
        if service.ready:
            return (
                await executor.capture(["/bin/sh", "-c", service.ready], service.timeout_seconds)
            ).code == 0
        if not child or is_done.is_set():
            return True
        # A command that has started a daemon will end, and may first have a database to create.
        are_daemons = await asyncio.to_thread(_listeners, child.pid)
        return bool(place or are_daemons) and not any(are_daemons)

    try:
        async with asyncio.timeout(service.timeout_seconds):
            while not await is_ready():
                if (await asyncio.wait([reader], timeout=0.1))[0]:
                    raise ServiceDown(service, f"ended with exit code {reader.result()}", "\n".join(said))
    except TimeoutError:
        lack = f"did not answer on port {place[1]}" if place else "neither ended nor opened a port"
        lack = f"did not pass `{service.ready.strip()}`" if service.ready else lack
        raise ServiceDown(service, f"{lack} in {service.timeout_seconds:g} s", "\n".join(said)) from None


async def _read(child: Child, said: deque[str], is_done: asyncio.Event) -> int:
    while line := await child.line():
        if (words := line.data.decode(errors="replace")) == _DONE:
            is_done.set()
        else:
            said.append(words)
    return await child.wait()


async def _accepts(place: tuple[str, int]) -> bool:
    with suppress(OSError):
        (await wait_for(asyncio.open_connection(*place), 5))[1].close()
        return True
    return False


async def _answers(url: str) -> bool:
    """Of any other kind of URL, the open port is all that can be told."""
    if not url.lower().startswith(("http:", "https:")):
        return True
    import httpx  # slow to load

    # Nothing is sent or believed, and a local server's certificate is its own.
    with suppress(httpx.HTTPError):
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=None) as client:
            return (await client.get(url)).status_code < 500
    return False


def _listeners(pid: int) -> list[bool]:
    """For each descendant that listens on a port, whether it is a daemon: one in another session."""
    found, descendants = [], []
    with suppress(psutil.Error):
        descendants = psutil.Process(pid).children(recursive=True)
    for process in descendants:
        with suppress(psutil.Error, OSError):
            if any(each.status == psutil.CONN_LISTEN for each in process.net_connections("tcp")):
                found.append(os.getsid(process.pid) != os.getsid(pid))
    return found


def _expand(value: str, env: Mapping[str, str]) -> str:
    value = _PORT_PLUS.sub(lambda found: str(int(env["IMP_PORT"]) + int(found[1])), value)
    return Template(value).safe_substitute(env)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as trial:
        return int(trial.getsockname()[1])
