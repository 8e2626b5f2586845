"""Which ports a check opens and calls, and whose they are. It only reads the system's tables."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from runtime.base import text
from runtime.verify.runners.results import CheckResult

_HANDED_OUT = 32768  # from here on the system picks ports, so nobody counts on one
_IN_USE = re.compile(r"^.*(?:address already in use|EADDRINUSE|AddrInUse|port \S+ is already).*", re.I | re.M)
_INTERPRETER = re.compile(r"(?:node|nodejs|bun|deno|python|pypy|ruby|php|perl|dotnet|beam\.smp)[\d.]*", re.I)
# Services and tools that an interpreter runs, often from the project's own packages.
_NO_APP = re.compile(
    r"\b(?:moto(?:_server)?|localstack|azurite|firebase|maildev|aiosmtpd|mailcatcher|pglite|dynalite|s3rver"
    r"|verdaccio|prisma dev|playwright run-server|eslint_d|prettierd|debugpy|spring (?:server|app))\b"
)
_LONGEST_QUIET = 10  # seconds


class Socket(NamedTuple):
    port: int
    peer: int  # 0 if it listens
    pid: int | None  # None once it is closed, which Linux shows for a minute


def sockets() -> list[Socket]:
    try:
        found = [(each.laddr, each.raddr, each.pid) for each in psutil.net_connections("tcp")]
    except psutil.AccessDenied:  # macOS tells only of one's own processes
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                found += [(each.laddr, each.raddr, process.pid) for each in process.net_connections("tcp")]
    return [Socket(own[1], peer[1] if peer else 0, pid) for own, peer, pid in found if own]


def workspace_of(pid: int | None) -> str:
    """The `IMP_PORT_RANGE` of the workspace in which a run has started this process, if one has."""
    with suppress(psutil.Error):
        ours = psutil.Process().parents()  # imp's own tests may run inside a run
        for parent in psutil.Process(pid).parents() if pid else ():
            if parent not in ours and any(word.endswith("shepherd.py") for word in parent.cmdline()[:4]):
                return parent.environ().get("IMP_PORT_RANGE", "")
    return ""


def held_by_other_runs(own: str) -> dict[int, str]:
    """The fixed ports that programs in other workspaces listen on, with their names."""
    return {
        each.port: _name(each.pid)
        for each in sockets()
        if not each.peer and (span := workspace_of(each.pid)) not in ("", own) and _is_fixed(each.port, span)
    }


def found_taken(result: CheckResult) -> set[int] | None:
    """The numbers in a failed check's complaints of a port in use, which may be none. None without any."""
    lines = [] if result.passed else _IN_USE.findall(f"{result.stdout}\n{result.stderr}")
    return set(map(int, re.findall(r"(?:[:,]|port) ?(\d{4,5})\b", "\n".join(lines), re.I))) if lines else None


class Watch:
    """Of one check, in the workspace with the ports `own`. The user has `declared` ports to be services."""

    def __init__(self, checkout: Path, own: str, declared: Set[int]) -> None:
        self._checkout, self._own, self._declared = checkout, own, declared
        self.opened: set[int] = set()  # the fixed ports that the check has listened on
        self.servers: dict[int, str] = {}  # the user's, which run the checkout's code; by port
        self._before: list[Socket] = []
        self._owners: dict[Socket, bool] = {}  # whether each is the check's

    async def during(self, work: Callable[[], Awaitable[CheckResult]]) -> CheckResult:
        await self._begin()
        task, pause = asyncio.ensure_future(work()), 0.2
        try:
            while not (await asyncio.wait([task], timeout=pause))[0]:
                await asyncio.to_thread(self._look)
                pause = min(pause * 1.2, 0.5 if self.servers else 2)
        finally:
            task.cancel()
            await asyncio.wait([task])
        if self.servers:
            await asyncio.to_thread(self._look)
        return task.result()

    async def called(
        self, result: CheckResult, again: Callable[[], Awaitable[CheckResult]], is_alone: Callable[[], bool]
    ) -> set[int]:
        """The servers that the check has called.

        A short call is mostly seen only after its end, with no caller. It counts if such calls come each time
        that the check runs, and not between.
        """
        if seen := {each.peer for each, is_own in self._owners.items() if is_own} & self.servers.keys():
            return seen
        if not (unsigned := self._unsigned()):
            return unsigned
        if unsigned & {port for each in self._before if not each.pid for port in each[:2]}:
            await self.during(lambda: asyncio.sleep(min(max(result.seconds, 1), _LONGEST_QUIET), result))
            if is_alone():  # or the calls may be those of the same suite in another run
                unsigned -= self._unsigned()
        if unsigned:
            await self.during(again)
            unsigned &= self._unsigned() | {each.peer for each, is_own in self._owners.items() if is_own}
        return unsigned

    async def _begin(self) -> None:
        self._before, self._owners = await asyncio.to_thread(sockets), {}
        listeners = (each for each in self._before if not each.peer and each.port not in self._declared)
        self.servers = {
            each.port: _name(each.pid)
            for each in listeners
            if each.pid and _runs_code_of(self._checkout, each.pid) and not workspace_of(each.pid)
        }

    def _look(self) -> None:
        for each in set(sockets()).difference(self._before, self._owners):
            if not each.peer or each.peer in self.servers or each.port in self.servers:
                self._owners[each] = is_own = workspace_of(each.pid) == self._own
                if is_own and not each.peer and _is_fixed(each.port, self._own):
                    self.opened.add(each.port)

    def _unsigned(self) -> set[int]:
        """The servers with a new call whose caller was never seen. A call's ends share its two ports."""
        known = {frozenset(each[:2]) for each in self._before}
        known |= {frozenset(each[:2]) for each in self._owners if each.pid and each.peer in self.servers}
        calls = {frozenset(each[:2]) for each in self._owners if each.peer} - known
        return {port for call in calls for port in call} & self.servers.keys()


def _runs_code_of(checkout: Path, pid: int) -> bool:
    """A database or a tunnel that was merely started from there does not."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if not Path(process.cwd()).is_relative_to(checkout) or pid == os.getpid():
            return False
        program, words = Path(process.exe()), " ".join(process.cmdline())
        if _INTERPRETER.fullmatch(program.name):
            return not _NO_APP.search(words.replace(str(checkout), ""))
        if program.name == "java":
            return bool(re.search(r"\b(?:target|build)/|spring-boot:run|quarkus:dev", words))
        if program.is_relative_to(checkout):  # built there, and not one of its packages
            return not re.search(r"(?:^|/)(?:\.|node_modules/|vendor/)", str(program.relative_to(checkout)))
        return "go-build" in str(program)
    return False


def _is_fixed(port: int, span: str) -> bool:
    first, _, last = span.partition("-")
    return port < _HANDED_OUT and not int(first) <= port <= int(last)


def _name(pid: int | None) -> str:
    with suppress(psutil.Error):
        program, *rest = psutil.Process(pid).cmdline() or ["?"]
        return f"`{text.headline(' '.join([os.path.basename(program), *rest]), 80)}` (process {pid})"
    return f"process {pid}"
