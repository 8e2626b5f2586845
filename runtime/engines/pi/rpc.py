"""One `pi --mode rpc` process: commands with their responses, and its events."""

import asyncio
import itertools
import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.processes.child import Child, spawn
from runtime.engines.fields import Json

ANSWER_SECONDS = 60


class Launch(NamedTuple):
    argv: list[str]
    cwd: Path
    env: dict[str, str]


class PiError(ImpError):
    """Pi is missing, has ended, or does not answer."""


class Rpc:
    """`hear` gets every record in order, responses too. `ended` gets the cause if Pi ends by itself."""

    def __init__(self, launch: Launch, hear: Callable[[Json], None], ended: Callable[[str], None]) -> None:
        self._hear, self._ended = hear, ended
        self._child: Child | None = None
        self._unsent: list[bytes] = []
        self._ids = map(str, itertools.count(1))
        self._awaited: dict[str, asyncio.Future[Json | None]] = {}
        self._complaints: deque[str] = deque(maxlen=5)
        self._is_closing = False
        self._cause = "Pi was stopped."
        self._task = asyncio.create_task(self._run(launch))

    @property
    def is_awaited(self) -> bool:
        return bool(self._awaited)

    async def call(self, command: str, *, patient: bool = False, **fields: object) -> Json:
        """The response's data. A `patient` call has no deadline."""
        if self._is_closing:
            raise PiError(self._cause)
        number = next(self._ids)
        self._awaited[number] = asyncio.get_running_loop().create_future()
        self.tell(command, id=number, **fields)
        try:
            async with asyncio.timeout(None if patient else ANSWER_SECONDS):
                response = await self._awaited[number]
        except TimeoutError:
            raise PiError(f"Pi did not answer `{command}` in {ANSWER_SECONDS} seconds. Try again.") from None
        finally:
            del self._awaited[number]
        if response is None:
            raise PiError(self._cause)
        if not response["success"]:
            raise ImpError(response["error"].text or f"Pi refused `{command}`.")
        return response["data"]

    def tell(self, kind: str, **fields: object) -> None:
        """Send a record, and wait for nothing."""
        line = json.dumps({"type": kind, **fields}).encode() + b"\n"
        (self._child.write if self._child else self._unsent.append)(line)

    async def close(self) -> None:
        """End Pi and all that it started."""
        if not self._is_closing:
            self._give_up()
            self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self, launch: Launch) -> None:
        try:
            async with spawn(launch.argv, cwd=launch.cwd, env=launch.env, stdin=None) as self._child:
                self._child.write(b"".join(self._unsent))
                while line := await self._child.line():
                    self._take(line.data, line.stderr)
                    await asyncio.sleep(0)  # a burst of events must not hold up the keys
                said = text.shorten(" ".join(self._complaints), 600)
                self._cause = f"Pi ended with exit code {await self._child.wait()}. {said}".strip()
        except OSError as error:
            self._cause = f"Pi could not start: {error}."
        finally:
            if not self._is_closing:
                self._give_up()
                self._ended(self._cause)

    def _take(self, line: bytes, is_stderr: bool) -> None:
        if is_stderr:
            self._complaints.append(text.printable(line[:2000].decode(errors="replace")).strip())
            return
        record = Json.parse(line)
        self._hear(record)
        if record["type"].text == "response":
            with suppress(KeyError, asyncio.InvalidStateError):  # its caller has left
                self._awaited[record["id"].text].set_result(record)

    def _give_up(self) -> None:
        self._is_closing = True
        for response in self._awaited.values():
            if not response.done():
                response.set_result(None)
