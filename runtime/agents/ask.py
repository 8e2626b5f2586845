"""An agent's phase: prompt, judge its writes, read its report, run its gates, and feed back what failed."""

import inspect
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from runtime.agents import claims, prompts, reports, writes
from runtime.agents.conversation import Conversation
from runtime.agents.reports import BadReport, GenericOutput, R, ReviewOutput
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.config.roster.agent import Agent
from runtime.run.run import Run, RunEnded
from runtime.run.state import Finished, Scope

RE_ASKS = 2
GATE_RETRIES = 2

Gates = Mapping[str, Callable[[R], list[str] | Awaitable[list[str]]]]
Say = Callable[[str], Awaitable[str]]


def replay(run: Run, phase: str, kind: type[R]) -> R | None:
    """The report of a phase that an earlier attempt has paid for."""
    if phase not in run.state.finished:
        return None
    run.trunk.replayed += 1
    run.note(f"{phase}: reused (resume)", f"{phase}: reused from the earlier attempt", resumed=True)
    return kind.model_validate(run.state.finished[phase].report)


async def ask(
    run: Run,
    phase: str,
    agent: str,
    kind: type[R],
    description: str,
    job: str = "",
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
    if run.skips(phase):
        return kind.model_validate({"status": "success", "approved": True, "passed": True})
    stage, phase = phase, run.once(phase)
    if earlier := replay(run, phase, kind):
        return earlier
    scope = scope or Scope()
    who = writes.scoped(_cast(run, stage, agent, role), scope)
    async with run.phase(phase, "agent", who.name, description) as shown:
        run.trunk.worked = True
        run.state.builds += agent.lower() == "builder"
        if run.state.marks.get(f"role {who.name}", "") != (playing := stage if role else ""):
            run.state.marks[f"role {who.name}"] = playing
            run.state.seats.pop(who.name + run.suffix, None)
        talk = Conversation(run, who, phase, *prompts.compose(run, who, job, kind, previous))

        async def say(follow_up: str) -> str:
            writes.begin(run, who, scope)
            answer = await talk.say(follow_up)
            if harvest:
                harvest()
            return answer

        report = await _until_sound(run, who, say, kind, gates or {})
        if isinstance(report, ReviewOutput) and not report.accepts:
            shown.error = f"Not approved: {text.headline(report.objections[0], 300)}"
        touched = run.state.touched  # a stand-in's changes count as those of the agent that it stands for
        touched.setdefault(agent.lower(), set()).update(touched[who.name])
        stored = run.mask(report.model_dump())
        run.state.finished[phase] = Finished(report=stored, builds=run.state.builds)
        run.save()
        envelope = {**stored, "agent_name": who.name, "output_type": kind.__name__}
        write_private(run.folder / (who.name + run.suffix) / "envelope.json", json.dumps(envelope, indent=2))
    return report


def _cast(run: Run, stage: str, agent: str, role: str) -> Agent:
    if not role:
        return run.roster.agent(agent)
    entry = next((each for each in run.settings.agents if each.name.lower() == stage), None)
    who = run.roster.agent(stage if entry else agent)
    return who if entry and entry.prompt_engineering.system else replace(who, system=role)


async def _until_sound(run: Run, agent: Agent, say: Say, kind: type[R], gates: Gates[R]) -> R:
    follow_up, breached, bad_reports, gate_failures = "", False, 0, 0
    while True:
        answer, report, breaches = await _exchange(run, say, follow_up, kind)
        attempt = 1 + breached + bad_reports + gate_failures
        details = {
            "output_type": kind.__name__,
            "attempt": attempt,
            "valid": not isinstance(report, BadReport),
        }
        if isinstance(report, BadReport):
            said = text.shorten(run.mask.text(answer).strip(), 2000)
            run.trace.emit("report", agent.name, **details, report={"answer": said}, problem=str(report))
        else:
            run.trace.emit("report", agent.name, **details, report=report.model_dump())

        if breaches:
            names = text.listing(breaches, 20)
            if breached:
                raise RunEnded("blocked_by_gate", f"The {agent.name} twice wrote where it may not: {names}.")
            breached = True
            run.note("permission_retry", f"The {agent.name} gets one more try.", warning=True)
            follow_up = (
                f"## Undone\n\nYou may not change {names}, so those changes were undone; the others stand. "
                "Finish without touching them, or report `blocked`. Another such change ends the run."
            )
        elif isinstance(report, BadReport):
            bad_reports += 1
            if bad_reports > RE_ASKS:
                last = text.shorten(said, 500) or "(nothing)"
                raise RunEnded("failed", f"The {agent.name} gave no usable report: {report}. It said: {last}")
            follow_up = (
                f"## No usable report\n\nYour last answer could not be used: {report}. It was:\n\n"
                f"{prompts.fenced(said)}\n\nYour files are kept."
            )
        elif report.status == "blocked":
            question = report.question or report.summary or report.notes_for_next_agent
            raise RunEnded("blocked", question or f"The {agent.name} is blocked and did not say by what.")
        elif report.status == "fail" and not isinstance(report, ReviewOutput):
            raise RunEnded(
                "failed", f"The {agent.name} could not do it: {report.summary or 'no reason given'}"
            )
        elif violations := await _run_gates(run, report, gates, attempt):
            gate_failures += 1
            if gate_failures > GATE_RETRIES:
                said = f" It said: {text.shorten(report.summary, 500)}" if report.summary else ""
                raise RunEnded(
                    "blocked_by_gate", f"The {agent.name}'s work was refused: {'; '.join(violations)}.{said}"
                )
            follow_up = f"## Not accepted\n\n{prompts.bullets(violations)}\n\nMend this."
        else:
            return report
        follow_up += " End with the JSON report."


async def _exchange(
    run: Run, say: Say, follow_up: str, kind: type[R]
) -> tuple[str, R | BadReport, list[str]]:
    try:
        answer = await say(follow_up)
    except BaseException:
        with suppress(ImpError, OSError):  # a resume can still do it
            writes.settle(run)
        raise
    try:
        report = reports.parse(answer, kind)
    except BadReport as fault:
        return answer, fault, writes.settle(run)
    return answer, report, writes.settle(run, [*report.claimed, *report.artifacts])


async def _run_gates(run: Run, report: R, gates: Gates[R], attempt: int) -> list[str]:
    root, found = run.workspace.root, {}
    if report.artifacts or report.claimed:
        touched = set().union(*run.state.touched.values())
        changed = {run.repo.in_project(path) for path in touched}
        if report.artifacts:
            found["artifactsExist"] = claims.artifacts_exist(root, report.artifacts, changed)
        if report.claimed:
            found["claimedChanges"] = claims.changes_are_real(root, report.claimed, changed, run.handoff)
    for name, gate in gates.items():
        verdict = gate(report)
        found[name] = await verdict if inspect.isawaitable(verdict) else verdict
    for name, violations in found.items():
        run.gate(name, violations, attempt)
    return [violation for violations in found.values() for violation in violations]
