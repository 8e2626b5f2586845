"""Choosing the engine that answers for an agent, when some are missing, dead or at their limit."""

import hashlib
import math
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from runtime.agents.state import EngineSession
from runtime.agents.team import Team
from runtime.base.files import write_private
from runtime.config.roster.agent import Agent
from runtime.engines import plans
from runtime.engines.catalog import install_hint, locate, program_name
from runtime.engines.events import EngineChoice, EngineFailure
from runtime.trace import events
from runtime.trace.handover import EngineName
from runtime.trace.recorder import RunEnded

# A reset that the engine names is waited for this often in a phase, in case it keeps naming a new one.
MOST_WAITS = 6
_PAUSES = (2, 6, 20, 30)  # seconds after each throttle in a row; the last one repeats
_PAUSES_BEFORE_RELAY = 2


@dataclass
class _Throttle:
    """An engine's throttles in a row."""

    since: float
    spent: int  # the run's tokens by then; more of them show that the engine has answered since
    pauses: int = 0


def key(target: EngineChoice) -> str:
    return " ".join([str(target), *target.command])


def identity(target: EngineChoice | EngineSession) -> EngineName:
    return EngineName(coding_agent=target.engine, model=target.model)


def not_found(target: EngineChoice, env: Mapping[str, str]) -> str:
    return f"The program `{program_name(target, env)}` was not found. {install_hint(target.engine)}"


class Relay:
    def __init__(self, team: Team, agent: Agent) -> None:
        self._team, self._agent = team, agent
        self._waits = 0
        self._retry_seconds = team.settings.stop.retry_minutes * 60 or math.inf
        self._throttles: dict[str, _Throttle] = {}
        policy = team.settings.defaults.relay
        chain = list(agent.chain[:1] if policy == "off" else agent.chain)
        self._is_saving_plan = len(chain) > 1 and self._should_save_plan(chain[0])
        if self._is_saving_plan:  # but not by paying per token
            known = plans.current()
            chain.sort(key=lambda target: target.billing == "api" or not plans.has_room(target, known))
        if policy == "resume" and not team.shared.resumed:
            chain = [next((target for target in chain if self._installed(target)), chain[0])]
        # What has died in this run comes last: a limit may have reset since, but probably has not.
        self._chain = sorted(chain, key=lambda target: key(target) in team.state.failed_engines)
        self._current: EngineChoice | None = None

    async def wait_out(self, target: EngineChoice) -> bool:
        """Pause after a throttle. False, at once, if the engine should be given up instead."""
        spent, throttle = self._team.state.usage.tokens, self._throttles.get(key(target))
        if not throttle or throttle.spent != spent:
            throttle = self._throttles[key(target)] = _Throttle(time.time(), spent)
        has_substitute = any(other != target and self._usable(other) for other in self._chain)
        left = self._patience(target)
        if left <= 0 or (has_substitute and throttle.pauses >= _PAUSES_BEFORE_RELAY):
            return False
        pause = _PAUSES[min(throttle.pauses, len(_PAUSES) - 1)]
        until = time.time() + min(pause, self._retry_seconds / 10, left)
        throttle.pauses += 1
        await self._team.limits.wait_until(
            until, self._team.log, self._agent.name, f"{target} is being throttled"
        )
        return True

    def answered(self, target: EngineChoice) -> None:
        self._throttles.pop(key(target), None)
        self._team.state.failed_engines.discard(key(target))

    def give_up_on(self, target: EngineChoice, failure: EngineFailure) -> None:
        if failure.resets_at:  # a reset time that has passed must not make a busy loop
            failure = EngineFailure(
                failure.kind, failure.message, max(failure.resets_at + 1, time.time() + 5)
            )
            if self._team.job.in_goal:
                write_private(self._limit_file(target), str(failure.resets_at))
        self._team.shared.down[key(target)] = failure
        self._team.state.failed_engines.add(key(target))

    async def choose(self) -> EngineChoice:
        """Raises when no engine is left and none has said when it will be back."""
        while True:
            choices = [self._current, *self._chain] if self._current else self._chain
            if chosen := next(filter(self._usable, choices), None) or self._only_throttled():
                self._announce(chosen)
                self._team.shared.down.pop(key(chosen), None)
                self._current = chosen
                return chosen
            failed = {key(target): self._team.shared.down[key(target)] for target in self._chain}
            resets = [(failure.resets_at, name) for name, failure in failed.items() if failure.resets_at]
            if not resets or self._waits == MOST_WAITS:
                causes = " ".join(
                    f"{name} ({failure.kind}): {failure.message}" for name, failure in failed.items()
                )
                raise RunEnded("engine_exhausted", f"No engine is left for the {self._agent.name}. {causes}")
            self._waits += 1
            until, name = min(resets)
            await self._team.limits.wait_until(
                until, self._team.log, self._agent.name, f"{name} is at its usage limit"
            )

    def _should_save_plan(self, first: EngineChoice) -> bool:
        """A goal starts no session on a plan that may run out halfway. One under way goes on."""
        session = self._team.state.sessions.get(self._agent.name)
        is_under_way = session and session.target == key(first)
        return self._team.job.in_goal and not is_under_way and not plans.has_room(first, plans.current())

    def _patience(self, target: EngineChoice) -> float:
        """The seconds that are left of `stop.retry_minutes`."""
        throttle = self._throttles.get(key(target))
        return self._retry_seconds - (time.time() - throttle.since if throttle else 0)

    def _only_throttled(self) -> EngineChoice | None:
        """One that was left for a fallback, and is worth more tries now that there is none."""
        down = self._team.shared.down
        throttled = (target for target in self._chain if down[key(target)].kind == "throttle")
        return next((target for target in throttled if self._patience(target) > 0), None)

    def _limit_file(self, target: EngineChoice) -> Path:
        """Through it, the runs of a goal all pause when one meets a usage limit."""
        return (
            self._team.work.repo.project.goal
            / "limits"
            / hashlib.sha256(os.fsencode(key(target))).hexdigest()
        )

    def _installed(self, target: EngineChoice) -> bool:
        return (
            locate(target, self._team.work.workspace.executor().env, self._team.work.workspace.root)
            is not None
        )

    def _usable(self, target: EngineChoice) -> bool:
        down = self._team.shared.down
        if self._team.job.in_goal and key(target) not in down and (file := self._limit_file(target)).exists():
            down[key(target)] = EngineFailure(
                "limit", "Another task has met its usage limit.", float(file.read_text())
            )
        if (failure := down.get(key(target))) and failure.resets_at and failure.resets_at <= time.time():
            del down[key(target)]
        if key(target) not in down and not self._installed(target):
            down[key(target)] = EngineFailure(
                "missing", not_found(target, self._team.work.workspace.executor().env)
            )
        return key(target) not in down

    def _announce(self, chosen: EngineChoice) -> None:
        team, name, first = self._team, self._agent.name, self._agent.chain[0]
        session, to = team.state.sessions.get(name), identity(chosen)
        if self._current and chosen != self._current:
            failure = team.shared.down.get(key(self._current))
            kind = failure.kind if failure else "limit"
            team.log.emit(events.EngineRelay(name=name, source=identity(self._current), to=to, kind=kind))
        elif not self._current and (last := session.target if session else key(first)) != key(chosen):
            otherwise = "its plan is nearly used up" if self._is_saving_plan else "another engine was chosen"
            otherwise = "it died earlier" if team.state.failed_engines else otherwise
            reason = failure.kind if (failure := team.shared.down.get(last)) else otherwise
            team.log.emit(
                events.EngineFallback(name=name, source=identity(session or first), to=to, reason=reason)
            )
