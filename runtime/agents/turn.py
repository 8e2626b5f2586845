"""One prompt to one engine, with all that it says written to the trace."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from runtime.agents import budget
from runtime.agents.narrator import Narrator
from runtime.agents.state import EngineSession
from runtime.agents.steering import note_read, steer_text
from runtime.agents.team import Team
from runtime.base.files import append_private, private_dir, write_private
from runtime.base.processes import awake, liveness
from runtime.base.processes.executor import Executor
from runtime.base.processes.sandbox import Rule
from runtime.config.harness.packaged import run_skills, skills_text
from runtime.config.own_server import INDEX, MEMORY, memory_folder, own_server
from runtime.config.roster.agent import Agent
from runtime.engines import events
from runtime.engines.catalog import ENGINES
from runtime.engines.events import Answer, EngineChoice, EngineFailure, Request, Timeouts, Usage
from runtime.engines.session import Session
from runtime.trace import events as trace
from runtime.trace import mailbox
from runtime.trace.recorder import RunEnded
from runtime.workspace.services import ServiceDown, running

# A phase that times out below this has hung, and is worth another try. Above it, it was at work.
_HUNG_BELOW_TOKENS = 500_000


def record_usage(
    team: Team, name: str, session: EngineSession, failed: bool, has_worked: bool = False
) -> None:
    """Put the session's latest spend in the ledger. Work without any goes in too, as unknown."""
    usage, session.unrecorded = session.unrecorded, Usage()
    team.log.save()
    if usage != Usage() or has_worked or not failed:
        team.log.emit(
            trace.Spend(
                type="agent_spend" if failed else "agent_end",
                name=name,
                tokens=usage.tokens,
                coding_agent=session.engine,
                model=session.model,
                failed=failed,
                **asdict(usage),
            )
        )


class Turn:
    def __init__(
        self, team: Team, agent: Agent, target: EngineChoice, phase: str, before_phase: Usage
    ) -> None:
        self._team, self._agent, self._target, self._phase = team, agent, target, phase
        self._session = team.state.sessions[agent.name]
        self._before_phase = before_phase
        self._steering = mailbox.read_steering(team.log.folder)  # what the prompt holds, and all handed on
        self._handed: list[list[str]] = []  # the same after each steer that is still unread
        self._has_worked = False
        self._narrator = Narrator(team.log, agent.name)

    async def take(self, system: str, prompt: str, schema: dict[str, Any] | None) -> Answer | EngineFailure:
        team, name = self._team, self._agent.name
        budget.check(team, self._in_phase)
        if self._steering:
            prompt += f"\n\n{steer_text(team, self._steering)}"
        system += skills_text(self._target.engine, team.work.workspace.root)
        system, prompt = map(team.work.workspace.for_programs, (system, prompt))
        self._keep_prompts(system, prompt)
        note_read(team, name, self._steering)
        minutes = team.settings.stop.phase_timeout_minutes
        limits = [
            seconds for seconds in (minutes * 60 or None, team.limits.seconds_left()) if seconds is not None
        ]
        result: Answer | EngineFailure | None = None
        try:
            async with self._served() as executor, awake.timeout(min(limits, default=None)):
                result = await self._listen(
                    ENGINES[self._target.engine].open(self._request(system, executor)), prompt, schema
                )
        except TimeoutError:
            team.limits.check_time()
            reason = f"{self._phase} reached `stop.phase_timeout_minutes` ({minutes:g})."
            if budget.weight(self._session.unrecorded) >= _HUNG_BELOW_TOKENS:
                raise RunEnded("budget_exhausted", reason) from None
            result = EngineFailure("stall", reason)
        finally:
            team.log.emit(trace.AgentExit(name=name))
            record_usage(team, name, self._session, not isinstance(result, Answer), self._has_worked)
            self._keep_session_file()
        return result

    @property
    def _in_phase(self) -> Usage:
        return self._team.state.usage - self._before_phase

    @asynccontextmanager
    async def _served(self) -> AsyncIterator[Executor]:
        """With the project's services. If the work so far has broken one, the agent is there to mend it."""
        team, executor = self._team, self._team.work.workspace.executor(for_agent=True)
        async with AsyncExitStack() as stack:
            try:
                executor = await stack.enter_async_context(running(team.settings.checks.services, executor))
            except ServiceDown as down:
                if not team.work.changes():
                    raise RunEnded("failed", f"In `checks.services`, {down}.") from None
                team.log.note("services", f"The agent works without services, since {down}.", warning=True)
            yield executor

    def _request(self, system: str, executor: Executor) -> Request:
        team, stop = self._team, self._team.settings.stop
        env = {
            "FIA_FDA_RUN": team.log.id,
            "FIA_AGENT": self._agent.name.removesuffix(team.log.suffix),
            "FIA_PHASE": self._phase,
        }
        folder = private_dir(team.work.scratch / "engines" / self._agent.name)
        memory = memory_folder(team.work.repo.project)
        places = {MEMORY: str(memory), INDEX: str(folder)}
        return Request(
            target=self._target,
            system=system,
            prompt="",
            executor=executor.with_env(env | places).with_rules(
                Rule(path, "write") for path in (folder, memory)
            ),
            folder=folder,
            session=self._session.session,
            spent=self._session.spent,
            tools=self._agent.tools,
            extensions=self._agent.extensions,
            skills=run_skills(self._target.engine, executor.cwd),
            mcp=[own_server(places)],
            trusts=True if executor.sandbox else None,
            timeouts=Timeouts(silent=stop.idle_minutes * 60, retrying=stop.retry_minutes * 60),
        )

    async def _listen(
        self, session: Session, prompt: str, schema: dict[str, Any] | None
    ) -> Answer | EngineFailure:
        log, watcher = self._team.log, asyncio.create_task(self._attend(session))
        narrating = asyncio.create_task(self._narrator.keep_up())
        with append_private(log.folder / self._agent.name / "raw_output.jsonl") as raw:
            try:
                async with session, aclosing(session.prompt(prompt, schema)) as stream:
                    async for event in stream:
                        if isinstance(event, Answer | EngineFailure):
                            return event
                        if isinstance(event, events.Raw) and not event.fragment:
                            line = f"{'[stderr] ' * event.stderr}{log.mask.text(event.line)}\n"
                            raw.write(line.encode(errors="replace"))
                        self._narrator.hear(event)
                        self._record(event)
            finally:
                watcher.cancel()
                narrating.cancel()
                self._narrator.end_message()
        raise AssertionError("an engine's stream ends with an Answer or an EngineFailure")

    async def _attend(self, session: Session) -> None:
        """Hand on the user's steers."""
        while True:
            await asyncio.sleep(0.25)
            steering = mailbox.read_steering(self._team.log.folder)
            if fresh := steering[len(self._steering) :]:
                self._steering, steer = (
                    steering,
                    self._team.work.workspace.for_programs(steer_text(self._team, fresh)),
                )
                self._handed.append(steering)
                session.steer(steer)

    def _record(self, event: events.Event) -> None:
        team, session, name = self._team, self._session, self._agent.name
        match event:
            case events.Spawned(pid, program):
                team.log.emit(
                    trace.AgentStart(
                        name=name,
                        coding_agent=session.engine,
                        model=session.model,
                        level=self._target.level,
                        session_id=session.session or "(new)",
                        pid=pid,
                        pid_started=liveness.started(pid),
                        program=program,
                    )
                )
            case events.SessionStarted(started):
                session.session = started
                team.log.save()
            case events.ToolStart():
                self._has_worked = True
            case events.Context(tokens, window):
                session.context, session.window = tokens, window or session.window
                self._report_usage(Usage())
            case events.Spend(usage):
                session.spent += usage
                session.unrecorded += usage
                team.spend(usage)
                team.log.save()
                self._report_usage(usage)
                budget.warn(team, usage)
                budget.check(team, self._in_phase)
            case events.Steered():
                note_read(team, name, self._handed.pop(0))

    def _report_usage(self, added: Usage) -> None:
        self._team.log.emit(
            trace.UsageUpdate(
                name=self._agent.name,
                tokens=added.tokens,
                cost=added.cost,
                estimated_cost=added.estimated_cost,
                context_tokens=self._session.context,
                context_window=self._session.window,
                session_id=self._session.session,
            )
        )

    def _keep_prompts(self, system: str, prompt: str) -> None:
        team, folder = self._team, self._team.log.folder / self._agent.name / "prompts"
        number = len(list(folder.glob(f"{team.log.seq:02}_*"))) + 1
        sent = folder / f"{team.log.seq:02}_{self._phase}_{number}.md"
        for path, content in ((folder / "system.md", system), (folder / "user.md", prompt), (sent, prompt)):
            write_private(path, team.log.mask.text(content))
        system_file, user_file = (
            str(file.relative_to(team.log.folder)) for file in (folder / "system.md", sent)
        )
        raw = folder.with_name("raw_output.jsonl")
        offset = raw.stat().st_size if raw.exists() else 0
        team.log.emit(trace.Prompt(name=self._agent.name, system=system_file, user=user_file, offset=offset))

    def _keep_session_file(self) -> None:
        """Where the session is a file that imp holds for the engine."""
        session, log = self._session, self._team.log
        if (file := Path(session.session or "")).is_absolute() and file.is_file():
            content = log.mask.text(file.read_bytes().decode(errors="replace"))
            write_private(log.folder / self._agent.name / f"{session.engine}_session.jsonl", content)
