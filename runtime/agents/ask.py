"""An agent's phase: prompt, judge its writes, read its report, run its gates, and feed back what failed."""

import inspect
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from runtime.agents import claims, prompts, writes
from runtime.agents.answers import BadReport, parse
from runtime.agents.conversation import Conversation
from runtime.agents.reports import GenericOutput, R, ReviewOutput, schema
from runtime.agents.state import Author, Scope, TeamState
from runtime.agents.team import Team
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.config.roster.agent import Agent
from runtime.config.templates import Prompt
from runtime.trace import events
from runtime.trace.recorder import RunEnded

RE_ASKS = 2
GATE_RETRIES = 2

Gates = Mapping[str, Callable[[R], list[str] | Awaitable[list[str]]]]
Say = Callable[[Prompt | None], Awaitable[str]]


async def ask(
    team: Team,
    phase: str,
    agent: str,
    kind: type[R],
    description: str,
    job: Prompt | str = "",
    *,
    role: str = "",
    previous: GenericOutput | None = None,
    gates: Gates[R] | None = None,
    scope: Scope | None = None,
    harvest: Callable[[], None] | None = None,
) -> R:
    """Returns a report that succeeded, or a review of either verdict. Anything else ends the run.

    A `role` takes the place of the agent's system prompt, in a session of its own. If the roster has an agent
    of the phase's name, that one takes the role. `harvest` is called after each answer, while the agent's
    files are still as it left them.
    """
    log, state = team.log, team.state
    if log.skips(phase):
        return kind.model_validate({"status": "success", "approved": True, "passed": True})
    stage, phase = phase, log.once(phase)
    if phase in state.finished:
        if not team.shared.is_back:
            team.shared.replayed += 1
            log.note(f"{phase}: reused (resume)", f"{phase}: reused from the earlier attempt")
        return kind.model_validate(state.finished[phase])
    scope, before = scope or Scope(), team.work.tree
    who = writes.scoped(_cast(team, stage, agent, role), scope)
    async with log.phase(phase, description, who.name, "agent") as shown:
        team.shared.has_worked = True
        if state.roles.get(who.name, "") != (playing := stage if role else ""):
            state.roles[who.name] = playing
            state.sessions.pop(who.name + log.suffix, None)
        talk = Conversation(team, who, phase, *prompts.compose(team, who, job, kind, previous), schema(kind))

        async def say(follow_up: Prompt | None) -> str:
            writes.begin(team, who, scope)
            answer = await talk.say(team.words(follow_up or ""))
            if harvest:
                harvest()
            return answer

        try:
            report = await _until_usable(team, who, say, kind, gates or {})
        finally:
            # A stand-in's changes count as those of the agent that it stands for.
            state.touched.setdefault(agent.lower(), set()).update(state.touched.get(who.name, ()))
            if team.work.tree != before:
                _credit(state, agent.lower(), scope)
        if isinstance(report, ReviewOutput) and not report.accepts:
            shown.error = f"Not approved: {text.headline(report.objections[0], 300)}"
        state.finished[phase] = stored = log.mask(report.model_dump())
        log.save()
        envelope = {**stored, "agent_name": who.name, "output_type": kind.__name__}
        write_private(log.folder / (who.name + log.suffix) / "envelope.json", json.dumps(envelope, indent=2))
    return report


def _credit(state: TeamState, agent: str, scope: Scope) -> None:
    """Repairs are the builder's once it has written anything, and until then the last writer's."""
    state.edits += agent == "builder"
    if agent == "builder" or not state.edits:
        state.author = Author(
            agent=agent, scope=scope.model_copy(update={"only_tests": False, "unlocks": False})
        )


def _cast(team: Team, stage: str, agent: str, role: str) -> Agent:
    if not role:
        return team.roster.agent(agent)
    entry = next((each for each in team.settings.agents if each.name.lower() == stage), None)
    who = team.roster.agent(stage if entry else agent)
    return who if entry and entry.prompt_engineering.system else replace(who, system=role)


async def _until_usable(team: Team, agent: Agent, say: Say, kind: type[R], gates: Gates[R]) -> R:
    follow_up: Prompt | None = None
    breached, bad_reports, gate_failures = False, 0, 0
    while True:
        answer, report, breaches = await _exchange(team, say, follow_up, kind)
        attempt = 1 + breached + bad_reports + gate_failures
        said = text.shorten(team.log.mask.text(answer).strip(), 2000)
        team.log.emit(
            events.Report(
                name=agent.name,
                output_type=kind.__name__,
                attempt=attempt,
                valid=not isinstance(report, BadReport),
                report={"answer": said} if isinstance(report, BadReport) else report.model_dump(),
                problem=str(report) if isinstance(report, BadReport) else "",
            )
        )
        if breaches:
            names = text.listing(breaches, 20)
            if breached:
                raise RunEnded("blocked_by_gate", f"The {agent.name} twice wrote where it may not: {names}.")
            breached = True
            team.log.note("permission_retry", f"The {agent.name} gets one more try.", warning=True)
            follow_up = Prompt("follow_ups/undone", paths=breaches)
        elif isinstance(report, BadReport):
            bad_reports += 1
            if bad_reports > RE_ASKS:
                last = text.shorten(said, 500) or "(nothing)"
                raise RunEnded("failed", f"The {agent.name} gave no usable report: {report}. It said: {last}")
            follow_up = Prompt("follow_ups/bad_report", fault=str(report), answer=said)
        elif report.status == "blocked":
            question = report.question or report.summary or report.notes_for_next_agent
            raise RunEnded("blocked", question or f"The {agent.name} is blocked and did not say by what.")
        elif report.status == "fail" and not isinstance(report, ReviewOutput):
            raise RunEnded(
                "failed", f"The {agent.name} could not do it: {report.summary or 'no reason given'}"
            )
        elif violations := await _run_gates(team, report, gates, attempt):
            gate_failures += 1
            if gate_failures > GATE_RETRIES:
                said = f" It said: {text.shorten(report.summary, 500)}" if report.summary else ""
                raise RunEnded(
                    "blocked_by_gate", f"The {agent.name}'s work was refused: {'; '.join(violations)}.{said}"
                )
            follow_up = Prompt("follow_ups/not_accepted", violations=violations)
        else:
            return report


async def _exchange(
    team: Team, say: Say, follow_up: Prompt | None, kind: type[R]
) -> tuple[str, R | BadReport, list[str]]:
    try:
        answer = await say(follow_up)
    except BaseException:
        with suppress(ImpError, OSError):  # a resume can still do it
            writes.settle(team)
        raise
    try:
        report = parse(answer, kind)
    except BadReport as fault:
        return answer, fault, writes.settle(team)
    return answer, report, writes.settle(team, [*report.claimed, *report.artifacts])


async def _run_gates(team: Team, report: R, gates: Gates[R], attempt: int) -> list[str]:
    root, found = team.work.workspace.root, {}
    if report.artifacts or report.claimed:
        touched = set().union(*team.state.touched.values())
        changed = {team.work.repo.in_project(path) for path in touched}
        if report.artifacts:
            found["artifactsExist"] = claims.artifacts_exist(root, report.artifacts, changed)
        if report.claimed:
            found["claimedChanges"] = claims.changes_are_real(
                root, report.claimed, changed, team.work.handoff
            )
    for name, gate in gates.items():
        verdict = gate(report)
        found[name] = await verdict if inspect.isawaitable(verdict) else verdict
    for name, violations in found.items():
        team.log.gate(name, violations, attempt, quiet=not violations)
    return [violation for violations in found.values() for violation in violations]
