"""An independent review, whose findings go back to the builder."""

from runtime.agents.ask import replay
from runtime.agents.prompts import bullets
from runtime.agents.reports import BuildOutput, ReviewOutput
from runtime.base import text
from runtime.run.run import Run, RunEnded
from runtime.verify.acceptance import verify
from runtime.verify.reviewer import ask_reviewer
from runtime.workflows import roles


async def review(run: Run, built: BuildOutput) -> None:
    if run.skips("review"):
        return
    verdict = _standing_verdict(run) or await _new_verdict(run, built)
    for _ in range(run.settings.stop.attempt_cap):
        if verdict.accepts:
            break
        before = run.state.tree
        job = f"The reviewer did not approve. Deal with each of these:\n\n{bullets(verdict.objections)}"
        revised = await roles.repair(run, "revise", "Deal with the review", job)
        if run.state.tree == before:
            break
        await verify(run)
        verdict = await _new_verdict(run, revised)
    if not verdict.accepts:
        raise RunEnded(
            "verification_failed", f"The reviewer did not approve: {text.listing(verdict.objections)}"
        )


async def _new_verdict(run: Run, built: BuildOutput) -> ReviewOutput:
    phase = run.next_name("review", bare=True) if "review" in run.state.finished else "review"
    job = f"Review the change against the request. The tests pass.\n\n{roles.diff_so_far(run)}"
    return await ask_reviewer(run, phase, "Review the change", job, built)


def _standing_verdict(run: Run) -> ReviewOutput | None:
    """An earlier attempt's approval of this very work, or its refusal that the builder has yet to answer."""
    finished = run.state.finished
    last = next((name for name in reversed(finished) if name.startswith("review")), None)
    if last is None:
        return None
    if ReviewOutput.model_validate(finished[last].report).accepts:
        stands = finished[last].builds == run.state.builds
    else:
        stands = all(phase.builds <= finished[last].builds for phase in finished.values())
    return replay(run, last, ReviewOutput) if stands else None
