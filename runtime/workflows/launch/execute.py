"""Running an attempt with the workflow that it names."""

import asyncio

from runtime.project import Project
from runtime.run.attempt import Attempt, perform
from runtime.run.run import Run, Steps, Traits
from runtime.run.spec import RunResult
from runtime.trace.recorder import RunEnded
from runtime.trace.writer import Listener
from runtime.verify.verifier import TESTED
from runtime.workflows import own
from runtime.workflows.catalog import find_workflow, load_workflow
from runtime.workflows.race.closing import set_aside
from runtime.workflows.race.steps import race
from runtime.workflows.sequencing import seal_probes
from runtime.workspace.proposal import MergeConflict


def execute(
    attempt: Attempt, listener: Listener | None = None, announced: bool = False, first: Steps | None = None
) -> RunResult:
    """Run it to its end in this process. `announced`: its start is in the trace already.

    `first` comes before the workflow's own steps, once the probes are sealed.
    """
    if attempt.spec.race:
        return perform(attempt, race, Traits(), listener, announced)
    project = Project(attempt.root)
    listing = find_workflow(project, attempt.spec.workflow, unlisted=True)

    async def steps(run: Run) -> None:
        try:
            workflow = load_workflow(listing)
            if workflow.tested:
                run.verifier.require(TESTED)
                run.verifier.record.needs_suite = not run.spec.job.proof
                if workflow.agents and run.spec.job.task is not None and run.spec.target != "home":
                    await seal_probes(run)
            if first:
                await first(run)
            await workflow.steps(run)
        except (RunEnded, MergeConflict):
            raise
        except (Exception, SystemExit) as error:
            if place := own.mistake(project, error):
                raise RunEnded("failed", place) from error
            raise

    result = perform(attempt, steps, listing.traits, listener, announced)
    if attempt.spec.entered_in and result.outcome == "goal_met":
        others = asyncio.run(set_aside(project, attempt.spec.entered_in))
        return result.model_copy(update={"reason": f"{result.reason} {others}".strip()})
    return result
