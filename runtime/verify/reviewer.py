"""Putting a gate's question to the reviewer, once for each state of the work."""

from collections.abc import Mapping

from runtime.agents.ask import ask
from runtime.agents.reports import GenericOutput, ReviewOutput
from runtime.agents.state import READ_ONLY
from runtime.agents.team import Team
from runtime.config.templates import Prompt
from runtime.trace.words import of_gate
from runtime.verify import facts
from runtime.verify.gate import Candidate, Pass, Problem, Question, Verdict
from runtime.verify.record import Decision


async def decide(
    candidate: Candidate, gate: str, question: Question, results: Mapping[str, str]
) -> Pass | Problem:
    """An approval stands while its subject does. A refusal also falls once the builder has answered it."""
    team, record = candidate.team, candidate.record
    if not question.panel and "reviewer" not in team.roster.agents:
        return question.unreviewed
    last, answer = record.decisions.get(gate), record.answers.get(gate, "")
    if not last or last.subject != question.subject or (last.objections and answer):
        number = last.round + 1 if last else 1
        record.decisions[gate] = Decision(subject=question.subject, phase=question.phase, round=number)
    decision = record.decisions[gate]
    if decision.objections is None:
        job = Prompt(
            "reviews/facts",
            question=question.job,
            results=results,
            change=facts.change(team.work, question.paths),
            findings=last and last.objections,
            answer=answer,
        )
        if question.panel:
            found = await question.panel(decision.round, team.words(job))
        else:
            built = team.state.finished.get("build")
            previous = GenericOutput.model_validate(built) if built and not last else None
            report = await ask_reviewer(team, decision.phase, question.description, job, previous)
            found = [] if report.accepts else report.objections
        decision.objections = team.log.mask(found)
        record.answers.pop(gate, None)
        team.log.save()
    if decision.objections:
        return question.refused(decision.objections)
    question.on_approval()
    if question.approved:
        team.log.remark(gate, question.approved)
    return Pass(question.approved or "the reviewer approved")


def decide_at_landing(candidate: Candidate, gate: str, verdict: Verdict) -> Pass | Problem:
    """No agent can be asked. The user answers for their own edits alone, once they have been told."""
    record = candidate.record
    if isinstance(verdict, Question):
        last, has_reviewer = record.decisions.get(gate), "reviewer" in candidate.team.roster.agents
        if last and last.subject == verdict.subject and last.objections == []:
            return Pass(verdict.approved or "the reviewer approved")
        if isinstance(verdict.unreviewed, Pass) and not has_reviewer:
            return verdict.unreviewed
        if record.is_taken_over:
            unseen = (
                f"{verdict.doubt}, and " * bool(verdict.doubt)
                + "no reviewer has seen the take-over's changes"
            )
            return Problem(f"{unseen}. `imp resume {candidate.log.id}` sees to that", owner="environment")
        if verdict.is_routine:
            return Pass("the user changed it last", is_quiet=True)
        verdict = Problem(verdict.doubt or f"the check of {of_gate(gate)} needs approval", owner="user")
    if isinstance(verdict, Problem) and verdict.reason in record.consent.get(candidate.work.tree, ()):
        candidate.log.remark(gate, f"You agreed that {verdict.reason}.")
        return Pass("the user agreed")
    return verdict


async def ask_reviewer(
    team: Team,
    phase: str,
    description: str,
    job: Prompt,
    previous: GenericOutput | None = None,
    role: str = "",
    agent: str = "reviewer",
) -> ReviewOutput:
    def consistent(report: ReviewOutput) -> list[str]:
        return [f"approved, yet this blocks: {each}" for each in report.blockers] if report.approved else []

    gates = {"verdictConsistent": consistent}
    return await ask(
        team,
        phase,
        agent,
        ReviewOutput,
        description,
        job,
        role=role,
        previous=previous,
        gates=gates,
        scope=READ_ONLY,
    )
