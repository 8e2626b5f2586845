"""One prompt to one engine, with all that it says written to the trace."""

import asyncio
import json
from contextlib import aclosing
from dataclasses import asdict
from pathlib import Path

from runtime.agents import budget
from runtime.base import text
from runtime.base.files import append_private, private_dir, write_private
from runtime.base.processes import liveness
from runtime.config.roster.agent import Agent
from runtime.engines import events
from runtime.engines.events import Answer, EngineChoice, EngineFailure, Request, Timeouts, Usage
from runtime.engines.send import send
from runtime.run.run import Run, RunEnded
from runtime.run.state import EngineSession

# A phase that times out below this has hung, and is worth another try. Above it, it was at work.
_HUNG_BELOW_TOKENS = 500_000


def record_usage(run: Run, name: str, seat: EngineSession, failed: bool) -> None:
    """Put the seat's latest spend in the ledger."""
    usage, seat.unbooked = seat.unbooked, Usage()
    run.save()
    if usage != Usage() or not failed:
        kind = "agent_spend" if failed else "agent_end"
        run.trace.emit(
            kind,
            name,
            usage.tokens,
            **asdict(usage),
            coding_agent=seat.engine,
            model=seat.model,
            failed=failed,
        )


class Turn:
    def __init__(self, run: Run, agent: Agent, target: EngineChoice, phase: str, before_phase: Usage) -> None:
        self._run, self._agent, self._target, self._phase = run, agent, target, phase
        self._seat = run.state.seats[agent.name]
        self._before_phase = before_phase
        self._calls: dict[str, events.ToolStart] = {}

    async def take(self, system: str, prompt: str) -> Answer | EngineFailure:
        run, name = self._run, self._agent.name
        budget.check(run, self._in_phase)
        self._keep_prompts(system, prompt)
        minutes = run.settings.stop.phase_timeout_minutes
        limits = [seconds for seconds in (minutes * 60 or None, run.seconds_left()) if seconds is not None]
        result: Answer | EngineFailure | None = None
        try:
            async with asyncio.timeout(min(limits, default=None)):
                result = await self._listen(self._request(system, prompt))
        except TimeoutError:
            run.check_time()
            reason = f"{self._phase} reached `stop.phase_timeout_minutes` ({minutes:g})."
            if self._seat.unbooked.tokens >= _HUNG_BELOW_TOKENS:
                raise RunEnded("budget_exhausted", reason) from None
            result = EngineFailure("stall", reason)
        finally:
            run.trace.emit("agent_exit", name)
            record_usage(run, name, self._seat, failed=not isinstance(result, Answer))
            self._keep_pi_session()
        return result

    @property
    def _in_phase(self) -> Usage:
        return self._run.state.usage - self._before_phase

    def _request(self, system: str, prompt: str) -> Request:
        run, stop = self._run, self._run.settings.stop
        env = {
            "FIA_FDA_RUN": run.id,
            "FIA_AGENT": self._agent.name.removesuffix(run.suffix),
            "FIA_PHASE": self._phase,
        }
        return Request(
            target=self._target,
            system=system,
            prompt=prompt,
            cwd=run.workspace.root,
            env={**run.workspace.env(), **env},
            folder=private_dir(run.scratch / "engines" / self._agent.name),
            session=self._seat.session,
            spent=self._seat.spent,
            tools=self._agent.tools,
            extensions=self._agent.extensions,
            timeouts=Timeouts(silent=stop.idle_minutes * 60, retrying=stop.retry_minutes * 60),
        )

    async def _listen(self, request: Request) -> Answer | EngineFailure:
        with append_private(self._run.folder / self._agent.name / "raw_output.jsonl") as raw:
            async with aclosing(send(request)) as stream:
                async for event in stream:
                    if isinstance(event, Answer | EngineFailure):
                        return event
                    if isinstance(event, events.Raw) and not event.fragment:
                        line = f"{'[stderr] ' * event.stderr}{self._run.mask.text(event.line)}\n"
                        raw.write(line.encode(errors="replace"))
                    else:
                        self._record(event)
        raise AssertionError("an engine's stream ends with an Answer or a EngineFailure")

    def _record(self, event: events.Event) -> None:
        run, seat, name = self._run, self._seat, self._agent.name
        match event:
            case events.Spawned(pid, program):
                started = {"pid": pid, "pid_started": liveness.started(pid), "program": program}
                engine = {"coding_agent": seat.engine, "model": seat.model, "level": self._target.level}
                run.trace.emit("agent_start", name, **engine, session_id=seat.session or "(new)", **started)
            case events.SessionStarted(session):
                seat.session = session
                run.save()
            case events.ToolStart():
                self._calls[event.id] = event
                run.trace.emit("tool_start", self._title(event), agent=name, tool=event.tool, call=event.id)
            case events.ToolEnd() if call := self._calls.pop(event.id, None):
                args = self._clip(json.dumps(call.args, ensure_ascii=False, default=str))
                result = {"args": args, "ok": event.ok, "result": self._clip(event.result)}
                run.trace.emit(
                    "tool_call", self._title(call), agent=name, tool=call.tool, call=call.id, **result
                )
            case events.Context(tokens, window):
                seat.context, seat.window = tokens, window or seat.window
                self._report_usage(Usage())
            case events.Spend(usage):
                seat.spent += usage
                seat.unbooked += usage
                run.spend(usage)
                run.save()
                self._report_usage(usage)
                budget.warn(run, usage)
                budget.check(run, self._in_phase)
            case events.Notice(sentence):
                run.note("engine_notice", f"{name}: {self._clip(sentence)}", warning=True)

    def _report_usage(self, added: Usage) -> None:
        seat = self._seat
        context = {"context_tokens": seat.context, "context_window": seat.window, "session_id": seat.session}
        self._run.trace.emit("usage", self._agent.name, added.tokens, cost=added.cost, **context)

    def _title(self, call: events.ToolStart) -> str:
        return f"{call.tool}: {text.headline(self._run.mask.text(call.target))}".removesuffix(": ")

    def _clip(self, content: str) -> str:
        # Masked first: a cut could leave a part of a secret that no longer matches.
        return text.shorten(self._run.mask.text(content), 2000)

    def _keep_prompts(self, system: str, prompt: str) -> None:
        run, folder = self._run, self._run.folder / self._agent.name / "prompts"
        number = len(list(folder.glob(f"{run.seq:02}_*"))) + 1
        sent = folder / f"{run.seq:02}_{self._phase}_{number}.md"
        for path, content in ((folder / "system.md", system), (folder / "user.md", prompt), (sent, prompt)):
            write_private(path, run.mask.text(content))
        files = {"system": folder / "system.md", "user": sent}
        paths = {part: str(file.relative_to(run.folder)) for part, file in files.items()}
        raw = folder.with_name("raw_output.jsonl")
        run.trace.emit("prompt", self._agent.name, offset=raw.stat().st_size if raw.exists() else 0, **paths)

    def _keep_pi_session(self) -> None:
        if self._seat.engine == "pi" and self._seat.session and (file := Path(self._seat.session)).is_file():
            content = self._run.mask.text(file.read_bytes().decode(errors="replace"))
            write_private(self._run.folder / self._agent.name / "pi_session.jsonl", content)
