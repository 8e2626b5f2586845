"""Asking the reviewer for a verdict."""

from runtime.agents import claims
from runtime.agents.ask import ask
from runtime.agents.reports import GenericOutput, ReviewOutput
from runtime.run.run import Run
from runtime.run.state import READ_ONLY


async def ask_reviewer(
    run: Run,
    phase: str,
    description: str,
    job: str,
    previous: GenericOutput | None = None,
    role: str = "",
    agent: str = "reviewer",
) -> ReviewOutput:
    gates = {"verdictConsistent": _consistent}
    return await ask(
        run,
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


def _consistent(report: ReviewOutput) -> list[str]:
    unmet = [finding.requirement for finding in report.findings if not finding.met]
    return claims.verdict_consistent(report.approved, report.blocking, unmet)
