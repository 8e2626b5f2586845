"""Hand one request to an engine and follow it to its end."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace
from typing import Any

from runtime.base.processes.child import Child
from runtime.base.text import printable, shorten
from runtime.engines import billing, state
from runtime.engines.adapter import Adapter
from runtime.engines.catalog import install_hint, locate, program_name
from runtime.engines.events import Answer, EngineFailure, Event, Raw, Request, Spawned
from runtime.engines.failures import classify
from runtime.engines.session import Interrupted, Session
from runtime.engines.watchdog import Watchdog


class ProcessSession(Session):
    def __init__(self, adapter: Callable[[Request], Adapter], request: Request) -> None:
        super().__init__(request)
        self._adapter = adapter

    def turn(self, text: str, schema: Mapping[str, Any] | None) -> AsyncGenerator[Event, None]:
        return send(self._adapter, replace(self.request, prompt=text, schema=schema), self.interrupt)

    async def close(self) -> None:
        """Each prompt has ended its own process."""


async def send(
    make_adapter: Callable[[Request], Adapter], request: Request, interrupt: asyncio.Event
) -> AsyncGenerator[Event, None]:
    """The last event, and no other, is an Answer or an EngineFailure. By then its processes are gone.

    Spawned is first, unless the engine cannot be started. Closing the generator ends the engine, and so
    does `interrupt`, within a second and by raising `Interrupted`.
    """
    target = request.target
    program = locate(target, request.env, request.cwd)
    if not program:
        name = program_name(target, request.env)
        yield EngineFailure("missing", f"The program `{name}` was not found. {install_hint(target.engine)}")
        return

    env = billing.environment(target, request.env)
    executor = replace(request.executor, env=env).with_rules(state.sandbox_rules(target.engine, env))
    adapter = make_adapter(replace(request, executor=executor))
    async with AsyncExitStack() as running:
        started = await _start(adapter, program, running)
        if isinstance(started, EngineFailure):
            yield started
            return
        yield Spawned(started.pid, program)
        async for event in await running.enter_async_context(aclosing(_follow(started, adapter, interrupt))):
            if isinstance(event, Answer | EngineFailure):
                outcome = event
                break
            yield event

    for event in adapter.poll():
        yield event
    if isinstance(outcome, EngineFailure) and outcome.kind == "login":
        outcome = replace(outcome, message=f"{outcome.message}\n{billing.login_fix(target, request.env)}")
    yield outcome


async def _start(adapter: Adapter, program: str, running: AsyncExitStack) -> Child | EngineFailure:
    try:
        launch = await adapter.launch(program)
        if isinstance(launch, EngineFailure):
            return launch
        executor, stdin = adapter.request.executor.with_env(launch.env), launch.stdin.encode(errors="replace")
        return await running.enter_async_context(executor.spawn([program, *launch.args], stdin))
    except (OSError, ValueError) as error:  # ValueError: a NUL in an argument
        return EngineFailure("crash", f"{program} could not be started: {error}")


async def _follow(child: Child, adapter: Adapter, interrupt: asyncio.Event) -> AsyncGenerator[Event, None]:
    """The running engine's events. The first Answer or EngineFailure among them is the outcome."""
    watchdog = Watchdog(adapter)
    stderr: deque[str] = deque(maxlen=20)
    received = 0
    while True:
        if interrupt.is_set():
            raise Interrupted
        began = time.monotonic()
        try:
            async with asyncio.timeout(watchdog.tick):
                line = await child.line()
            if line is None:
                break
        except TimeoutError:
            line = None
        watchdog.waited(time.monotonic() - began, heard=line is not None or child.received > received)
        received = child.received
        if line:
            text = line.data.decode(errors="replace")
            yield Raw(text, line.stderr, adapter.is_fragment(text))
            if line.stderr:
                stderr.append(shorten(text, 2000))
            else:
                for event in adapter.read(text):
                    yield event
        for event in adapter.poll():
            yield event
        if verdict := watchdog.verdict():
            yield verdict

    code, tail = await child.wait(), printable("\n".join(stderr)[-3000:]).strip()
    yield adapter.exited(code, tail) or _unexplained(adapter, code, tail)


def _unexplained(adapter: Adapter, code: int, stderr: str) -> EngineFailure:
    """The death of an engine whose stream held no result."""
    if code == 127:  # found, but its interpreter was not
        return EngineFailure(
            "missing", f"It could not start: {stderr}\n{install_hint(adapter.request.target.engine)}"
        )
    cause = "\n".join(filter(None, [*adapter.retries[-1:], stderr]))
    return classify(f"It exited with code {code} and no result.\n{cause}")
