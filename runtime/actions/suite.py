"""Running the project's tests in the user's own checkout. It is no run, and leaves nothing in the trace."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.processes.child import Child, spawn
from runtime.base.secrets import Masker
from runtime.config.commands import check_commands
from runtime.config.settings import project_settings
from runtime.git.checkout_lock import checkout_holder
from runtime.project import ROSTER, Project
from runtime.workspace.environment import environment

LONGEST_LINE = 2000
MOST_AT_ONCE = 2000  # lines; of a flood, the rest are dropped


async def run_suite(project: Project, say: Callable[[list[str]], None]) -> int:
    """`say` gets the command, and then the new output five times a second, masked. Returns the exit code."""
    command, seconds, mask = await asyncio.to_thread(_prepare, project)
    env = environment(project.root, project.root, project.root) | {"PYTHONUNBUFFERED": "1"}
    try:
        async with asyncio.timeout(seconds):
            return await stream(
                command, spawn(["/bin/sh", "-c", command], cwd=project.root, env=env), mask, say
            )
    except TimeoutError:
        took = text.duration(seconds)
        raise ImpError(f"The tests were stopped after {took}. Raise `checks.timeout_minutes`.") from None


async def stream(
    command: str, spawning: AbstractAsyncContextManager[Child], mask: Masker, say: Callable[[list[str]], None]
) -> int:
    waiting = deque([f"$ {command}".encode()], maxlen=MOST_AT_ONCE)

    def hand_over() -> None:
        # A progress bar writes over itself, and only its last state counts.
        output = b"".join(line.rstrip(b"\r").rpartition(b"\r")[2] + b"\n" for line in waiting)
        lines = mask.text(text.printable(output.decode(errors="replace"))).split("\n")[:-1]
        say(
            ["… output was dropped here"] * (len(waiting) == MOST_AT_ONCE)
            + [line[:LONGEST_LINE] for line in lines]
        )
        waiting.clear()

    async def keep_up() -> None:
        while True:
            hand_over()
            await asyncio.sleep(0.2)

    telling = asyncio.create_task(keep_up())
    try:
        async with spawning as child:
            while line := await child.line():
                waiting.append(line.data)
            return await child.wait()
    finally:
        telling.cancel()
        hand_over()


def _prepare(project: Project) -> tuple[str, float, Masker]:
    checks = project_settings(project).checks
    command = check_commands(project, checks).get("test")
    if not command:
        raise ImpError(f"No test command was found. Set `checks.test` in {ROSTER}.")
    if holder := checkout_holder(project):
        raise ImpError(f"The run {holder} is working in the checkout. Wait for it to end.")
    return command, checks.timeout_minutes * 60, Masker(project.root)
