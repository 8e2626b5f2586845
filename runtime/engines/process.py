"""One start of an engine's program, followed to its end."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from runtime.base.processes.child import Child
from runtime.base.text import printable, shorten
from runtime.engines import billing, state
from runtime.engines.adapter import Adapter
from runtime.engines.catalog import install_hint, locate, program_name
from runtime.engines.events import STOPPED, Answer, EngineFailure, Event, Raw, Request, Spawned
from runtime.engines.failures import classify
from runtime.engines.live import LiveAdapter
from runtime.engines.watchdog import Watchdog

Outcome = Answer | EngineFailure


class Process:
    """`hear` gets an outcome for each turn of a live engine, and a last one when its programs are gone."""

    def __init__(
        self, make_adapter: Callable[[Request], Adapter], request: Request, hear: Callable[[Event], None]
    ) -> None:
        env = billing.environment(request.target, request.env)
        rules = state.sandbox_rules(request.target.engine, env)
        executor = replace(request.executor, env=env).with_rules(rules)
        self.adapter = make_adapter(replace(request, executor=executor))
        self.live = self.adapter if isinstance(self.adapter, LiveAdapter) else None
        self.ending: Outcome | None = None  # once it is decided
        self._request, self._hear = request, hear
        self._waiting: asyncio.Timeout | None = None
        self._task = asyncio.create_task(self._run())
        self._task.add_done_callback(self._ended)

    async def close(self) -> None:
        self._take(STOPPED)
        await asyncio.wait([self._task])

    async def _run(self) -> None:
        request, adapter = self._request, self.adapter
        if not (program := locate(request.target, request.env, request.cwd)):
            name, hint = program_name(request.target, request.env), install_hint(request.target.engine)
            return self._take(EngineFailure("missing", f"The program `{name}` was not found. {hint}"))
        try:
            launch = await adapter.launch(program)
            if isinstance(launch, EngineFailure):
                return self._take(launch)
            executor = adapter.request.executor.with_env(launch.env)
            stdin = None if self.live else launch.stdin.encode(errors="replace")
            async with executor.spawn([program, *launch.args], stdin) as child:
                self._hear(Spawned(child.pid, program))
                if self.live:
                    self.live.connect(child.write, self._take)
                await self._follow(child)
        except (OSError, ValueError) as error:  # ValueError: a NUL in an argument
            self._take(EngineFailure("crash", f"{program} could not be started: {error}"))

    async def _follow(self, child: Child) -> None:
        adapter, live = self.adapter, self.live
        watchdog, received = Watchdog(adapter), 0
        stderr: deque[str] = deque(maxlen=20)
        while not self.ending:
            began, line = time.monotonic(), None
            try:
                async with asyncio.timeout(watchdog.tick) as self._waiting:
                    line = await child.line()
                    code = 0 if line else await child.wait()
                if line is None:
                    tail = printable("\n".join(stderr)[-3000:]).strip()
                    self.ending = adapter.exited(code, tail) or self._unexplained(code, tail)
            except TimeoutError:
                pass
            finally:
                self._waiting = None
            waited = min(time.monotonic() - began, watchdog.tick)  # any more, and imp was suspended
            watchdog.waited(waited, heard=line is not None or child.received > received)
            received = child.received
            if line:
                text = line.data.decode(errors="replace")
                self._hear(Raw(text, line.stderr, not line.stderr and adapter.is_fragment(text)))
                if line.stderr:
                    stderr.append(shorten(text, 2000))
                for event in () if line.stderr else adapter.read(text):
                    self._take(event)
            for event in adapter.poll():
                self._take(event)
            if live and not live.is_busy:
                watchdog = Watchdog(adapter)
            elif not self.ending and (verdict := watchdog.verdict()):
                if live and live.settled and not live.steers:
                    live.rest()
                    self._hear(self._with_fix(verdict))
                else:
                    self.ending = verdict
            await asyncio.sleep(0)  # a burst of lines must not hold up the reader, or the keys

    def _take(self, event: Event | None) -> None:
        if isinstance(event, Outcome):
            self.ending = self.ending or event
        elif event:
            self._hear(event)
        if self._waiting and not self._waiting.expired():
            self._waiting.reschedule(0)

    def _ended(self, task: asyncio.Task[None]) -> None:
        error = None if task.cancelled() else task.exception()
        ending = self.ending = self._with_fix(self.ending or EngineFailure("crash", f"imp failed: {error!r}"))
        if self.live:
            self.live.disconnect(ending.message if isinstance(ending, EngineFailure) else "It has ended.")
        for event in (*self.adapter.poll(), ending):
            self._hear(event)

    def _with_fix(self, outcome: Outcome) -> Outcome:
        if isinstance(outcome, EngineFailure) and outcome.kind == "login":
            fix = billing.login_fix(self._request.target, self._request.env)
            return replace(outcome, message=f"{outcome.message}\n{fix}")
        return outcome

    def _unexplained(self, code: int, stderr: str) -> EngineFailure:
        """The end of an engine whose stream held no result."""
        if code == 127:  # found, but its interpreter was not
            hint = install_hint(self._request.target.engine)
            return EngineFailure("missing", f"It could not start: {stderr}\n{hint}")
        cause = "\n".join(filter(None, [*self.adapter.retries[-1:], stderr]))
        return classify(f"It exited with code {code} and no result.\n{cause}")
