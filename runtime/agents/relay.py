"""Choosing the engine that answers for an agent, when some are missing, dead or at their limit."""

import hashlib
import os
import time
from collections.abc import Mapping
from pathlib import Path

from runtime.base.files import write_private
from runtime.config.roster.agent import Agent
from runtime.engines.catalog import install_hint, locate, program_name
from runtime.engines.events import EngineChoice, EngineFailure
from runtime.run.run import Run, RunEnded

# A reset that the engine names is waited for this often in a phase, in case it keeps naming a new one.
MOST_WAITS = 6


def key(target: EngineChoice) -> str:
    return " ".join([str(target), *target.command])


def identity(target: EngineChoice) -> dict[str, str]:
    return {"coding_agent": target.engine, "model": target.model}


def not_found(target: EngineChoice, env: Mapping[str, str]) -> str:
    return f"The program `{program_name(target, env)}` was not found. {install_hint(target.engine)}"


class Relay:
    def __init__(self, run: Run, agent: Agent) -> None:
        self._run, self._agent = run, agent
        self._waits = 0
        policy = run.settings.defaults.relay
        chain = list(agent.chain[:1] if policy == "off" else agent.chain)
        if policy == "resume" and not run.resumed:
            chain = [next((target for target in chain if self._installed(target)), chain[0])]
        # What has died in this run comes last: a limit may have reset since, but probably has not.
        self._chain = sorted(chain, key=lambda target: key(target) in run.state.dead)
        self._current: EngineChoice | None = None

    @property
    def has_substitute(self) -> bool:
        return any(target != self._current and self._usable(target) for target in self._chain)

    def give_up_on(self, target: EngineChoice, failure: EngineFailure) -> None:
        if failure.resets_at:  # a reset time that has passed must not make a busy loop
            failure = EngineFailure(
                failure.kind, failure.message, max(failure.resets_at + 1, time.time() + 5)
            )
            if self._run.state.job.in_goal:
                write_private(self._limit_file(target), str(failure.resets_at))
        self._run.down[key(target)] = failure
        self._run.state.dead.add(key(target))

    async def choose(self) -> EngineChoice:
        """Raises when no engine is left and none has said when it will be back."""
        while True:
            choices = [self._current, *self._chain] if self._current else self._chain
            if chosen := next(filter(self._usable, choices), None):
                self._announce(chosen)
                self._current = chosen
                return chosen
            failed = {key(target): self._run.down[key(target)] for target in self._chain}
            resets = [(failure.resets_at, name) for name, failure in failed.items() if failure.resets_at]
            if not resets or self._waits == MOST_WAITS:
                causes = " ".join(
                    f"{name} ({failure.kind}): {failure.message}" for name, failure in failed.items()
                )
                raise RunEnded("engine_exhausted", f"No engine is left for the {self._agent.name}. {causes}")
            self._waits += 1
            until, name = min(resets)
            await self._run.wait_until(until, self._agent.name, f"{name} is at its usage limit")

    def _limit_file(self, target: EngineChoice) -> Path:
        """Through it, the runs of a goal all pause when one meets a usage limit."""
        return self._run.repo.project.goal / "limits" / hashlib.sha256(os.fsencode(key(target))).hexdigest()

    def _installed(self, target: EngineChoice) -> bool:
        return locate(target, self._run.workspace.env(), self._run.workspace.root) is not None

    def _usable(self, target: EngineChoice) -> bool:
        down = self._run.down
        if (
            self._run.state.job.in_goal
            and key(target) not in down
            and (file := self._limit_file(target)).exists()
        ):
            down[key(target)] = EngineFailure(
                "limit", "Another task has met its usage limit.", float(file.read_text())
            )
        if (failure := down.get(key(target))) and failure.resets_at and failure.resets_at <= time.time():
            del down[key(target)]
        if key(target) not in down and not self._installed(target):
            down[key(target)] = EngineFailure("missing", not_found(target, self._run.workspace.env()))
        return key(target) not in down

    def _announce(self, chosen: EngineChoice) -> None:
        run, name = self._run, self._agent.name
        seat = run.state.seats.get(name)
        if self._current and chosen != self._current:
            failure = run.down.get(key(self._current))
            switch = {"from": identity(self._current), "to": identity(chosen)}
            run.trace.emit("engine_relay", name, **switch, kind=failure.kind if failure else "limit")
        elif not self._current and (seat.target if seat else key(self._agent.chain[0])) != key(chosen):
            was = (
                {"coding_agent": seat.engine, "model": seat.model} if seat else identity(self._agent.chain[0])
            )
            failure = run.down.get(seat.target if seat else key(self._agent.chain[0]))
            reason = (
                failure.kind
                if failure
                else "it died earlier"
                if run.state.dead
                else "another engine was chosen"
            )
            run.trace.emit("engine_fallback", name, **{"from": was}, to=identity(chosen), reason=reason)
