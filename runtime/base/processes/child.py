"""A program run under a shepherd: fed on stdin, read line by line, and gone when the block ends."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from runtime.base.locks import held_locks
from runtime.base.processes import awake
from runtime.base.waiting import wait_for

_SHEPHERD = Path(__file__).with_name("shepherd.py")
_PSUTIL_FOLDER = Path(psutil.__file__).parent.parent
_KEPT_BYTES = 32_000_000


class Line(NamedTuple):
    data: bytes  # without its newline
    stderr: bool


class Child:
    def __init__(self, process: asyncio.subprocess.Process, stdin: bytes | None) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.pid = process.pid  # the shepherd's; the program is its child
        self.received = 0  # bytes of output so far, those of an unfinished line included
        self._process, self._stdin = process, process.stdin
        self._lines: asyncio.Queue[Line | None] = asyncio.Queue()
        self._open_streams = 2
        self._tasks = [
            asyncio.create_task(self._split(process.stdout, stderr=False)),
            asyncio.create_task(self._split(process.stderr, stderr=True)),
        ]
        if stdin is not None:
            self._tasks.append(asyncio.create_task(self._feed(process.stdin, stdin)))

    def write(self, data: bytes) -> None:
        """To a stdin that was left open. What a program that has ended would have read is dropped."""
        if not self._stdin.is_closing():
            self._stdin.write(data)

    async def line(self) -> Line | None:
        """The next line of either stream, or None once both have ended. Safe to cancel."""
        while self._open_streams:
            if (line := await self._lines.get()) is not None:
                return line
            self._open_streams -= 1
        return None

    async def wait(self) -> int:
        """The exit code: 127 if the program could not start, 128+N if signal N ended it."""
        return await self._process.wait()

    async def _feed(self, pipe: asyncio.StreamWriter, data: bytes) -> None:
        with suppress(ConnectionError):  # a program need not read its input
            pipe.write(data)
            pipe.close()
            await pipe.wait_closed()

    async def _split(self, pipe: asyncio.StreamReader, stderr: bool) -> None:
        # Only b"\n" ends a line, and a long line is joined once, which keeps this linear.
        pieces: list[bytes] = []
        while chunk := await pipe.read(1 << 20):
            self.received += len(chunk)
            *whole, rest = chunk.split(b"\n")
            for end in whole:
                self._lines.put_nowait(Line(b"".join([*pieces, end]), stderr))
                pieces = []
            pieces.append(rest)
        if last := b"".join(pieces):
            self._lines.put_nowait(Line(last, stderr))
        self._lines.put_nowait(None)

    async def _close(self) -> None:
        # The shepherd needs at most 4 s. Pipes still open after that are held by a stranger.
        with suppress(TimeoutError):
            await wait_for(self._process.wait(), 5)
        for task in self._tasks:
            task.cancel()


@asynccontextmanager
async def spawn(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: bytes | None = b"",
    landlock: Sequence[str] = (),
) -> AsyncIterator[Child]:
    """Start `argv`. Leaving the block, for whatever reason, ends it and all its descendants.

    With `stdin=None` its input stays open, for `write`. `landlock` is the shepherd's list of paths.
    """
    theirs, lifeline = os.pipe()
    child = None
    try:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", _SHEPHERD),
            *(str(theirs), " ".join(map(str, held_locks)), _PSUTIL_FOLDER),
            *landlock,
            "--",
            *argv,
            cwd=cwd,
            env=env,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            pass_fds=(theirs, *held_locks),
            start_new_session=True,
        )
        child = Child(process, stdin)
        yield child
    finally:
        os.close(theirs)
        os.close(lifeline)
        if child:
            await child._close()


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: str
    stderr: str
    timed_out: bool


async def capture(argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], timeout: float) -> Finished:
    return await finish(spawn(argv, cwd=cwd, env=env), timeout)


async def finish(spawning: AbstractAsyncContextManager[Child], timeout: float) -> Finished:
    """Run a program to its end. A stream past 32 MB loses its older half, and says so."""
    kept = {False: bytearray(), True: bytearray()}
    code, timed_out = 124, False
    async with spawning as child:
        try:
            async with awake.timeout(timeout):
                while line := await child.line():
                    stream = kept[line.stderr]
                    stream += line.data + b"\n"
                    if len(stream) > _KEPT_BYTES:
                        stream[: -_KEPT_BYTES // 2] = b"[earlier output cut]\n"
                code = await child.wait()
        except TimeoutError:
            timed_out = True
    return Finished(
        code, kept[False].decode(errors="replace"), kept[True].decode(errors="replace"), timed_out
    )
