"""An agent's talk within one phase. It goes on through dead engines and full contexts."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from runtime.agents.relay import Relay, identity, key
from runtime.agents.state import EngineSession
from runtime.agents.strays import watching
from runtime.agents.team import Team
from runtime.agents.turn import Turn
from runtime.base import clock, text
from runtime.base.files import write_private
from runtime.config.roster.agent import Agent
from runtime.config.templates import Prompt
from runtime.engines.events import Answer, EngineChoice, EngineFailure
from runtime.trace import events
from runtime.trace.handover import Handover

_TRANSCRIPT_BYTES = 2_000_000


class Conversation:
    def __init__(
        self, team: Team, agent: Agent, phase: str, system: str, prompt: str, schema: dict[str, Any] | None
    ) -> None:
        agent = replace(
            agent, name=agent.name + team.log.suffix
        )  # each branch has sessions and files of its own
        self._team, self._agent, self._phase = team, agent, team.log.in_branch(phase)
        self._system, self._prompt, self._schema = system, prompt, schema
        self._relay = Relay(team, agent)
        self._before = team.state.usage
        self._rotate_if_full()

    async def say(self, follow_up: str = "") -> str:
        """Send the phase's prompt, or a follow-up to it, until some engine answers."""
        team = self._team
        failures: Counter[str] = Counter()
        while True:
            target = await self._relay.choose()
            session = self._session_for(target)
            turn = Turn(
                team, self._agent, self._agent.in_phase(target, self._phase), self._phase, self._before
            )
            with watching(team.work, self._agent.name):
                result = await turn.take(self._system, self._text(session, follow_up), self._schema)
            if isinstance(result, Answer):
                session.handover = None
                self._relay.answered(target)
                return team.work.workspace.from_programs(result.text)
            failures[key(target)] += 1
            self._record(target, result, failures[key(target)])
            await self._recover(target, result, failures[key(target)])
            team.limits.check_stop()

    async def _recover(self, target: EngineChoice, failure: EngineFailure, failures: int) -> None:
        if failure.kind == "throttle" and await self._relay.wait_out(target):
            return
        if failure.kind in ("crash", "stall", "overflow"):
            self._new_session(failure.kind)  # the session itself may be the cause
            if failures == 1:
                return
        session = self._team.state.sessions[self._agent.name]
        session.handover = Handover(kind=failure.kind, source=identity(target))
        self._relay.give_up_on(target, failure)

    def _session_for(self, target: EngineChoice) -> EngineSession:
        sessions, folder = self._team.state.sessions, str(self._team.work.workspace.executor().seen_cwd)
        old = sessions.get(self._agent.name)
        if not old or (old.target, old.folder) != (key(target), folder):
            handover = (old.handover or _handover(old, "moved")) if old else None
            sessions[self._agent.name] = EngineSession(
                target=key(target), engine=target.engine, model=target.model, folder=folder, handover=handover
            )
        return sessions[self._agent.name]

    def _new_session(self, why: str) -> None:
        sessions = self._team.state.sessions
        old = sessions[self._agent.name]
        kept = old.model_dump(include={"target", "engine", "model", "folder"})
        sessions[self._agent.name] = EngineSession(**kept, handover=_handover(old, why))

    def _rotate_if_full(self) -> None:
        session = self._team.state.sessions.get(self._agent.name)
        ceiling = self._team.settings.defaults.session_rotation_context
        if session and ceiling and session.context > ceiling:
            size = text.tokens(session.context)
            self._team.log.note(
                "session_rotation", f"{self._agent.name} starts a new session: the last held {size} tokens."
            )
            self._new_session("rotation")

    def _text(self, session: EngineSession, follow_up: str) -> str:
        parts = [follow_up] if follow_up and session.session else [self._prompt, follow_up]
        if session.handover and not session.session:
            parts.insert(0, self._hand_over(session.handover))
        return "\n\n".join(filter(None, parts))

    def _hand_over(self, why: Handover) -> str:
        team, name = self._team, self._agent.name
        raw, copy = (
            team.log.folder / name / "raw_output.jsonl",
            team.work.handoff / f"{name}_transcript.jsonl",
        )
        write_private(copy, raw.read_bytes()[-_TRANSCRIPT_BYTES:] if raw.exists() else b"")
        team.log.emit(
            events.EngineContinuation(
                name=name, kind=why.kind, source=why.source, transcript=team.log.shown(raw)
            )
        )
        return team.words(Prompt("follow_ups/taking_over", transcript=copy))

    def _record(self, target: EngineChoice, failure: EngineFailure, count: int) -> None:
        team, name = self._team, self._agent.name
        error = events.EngineError(
            name=name,
            coding_agent=target.engine,
            model=target.model,
            kind=failure.kind,
            phase=self._phase,
            count=count,
            message=failure.message,
            resets_at=clock.stamp(failure.resets_at) if failure.resets_at else None,
        )
        team.log.emit(error)
        marker = error.model_dump(exclude={"type", "name", "tokens"})
        marker |= {"agent": name, "fda_id": team.log.id, "at": clock.stamp()}
        write_private(
            team.log.folder / name / "engine_error.json", json.dumps(team.log.mask(marker), indent=2)
        )


def _handover(session: EngineSession, why: str) -> Handover:
    return Handover(kind=why, source=identity(session))
