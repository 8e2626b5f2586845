"""The stages in their order."""

from runtime.run.commit import commit
from runtime.run.run import Run
from runtime.workflows import roles
from runtime.workflows.baseline import baseline
from runtime.workflows.checking import verify
from runtime.workflows.registry import workflow
from runtime.workflows.super_dev import stages

AGENTS = ("scout", "planner", "builder", "reviewer", "documenter")


@workflow("Specify, build test-first, review twice, document", *AGENTS, tested=True)
async def super_dev(run: Run) -> None:
    await baseline(run)
    task = await stages.classify(run)
    await stages.requirements(run)
    await stages.bdd(run)
    await stages.research(run)
    if task.kind == "bug":
        await stages.debug(run)
    await stages.assessment(run)
    design = await stages.design(run)
    if design.needs_prototype:
        await stages.prototype(run)
    await stages.spec(run)
    built = await stages.implement(run, task.kind)
    await verify(run)
    await stages.double_review(run)
    await roles.document(run, built)
    await stages.cleanup(run)
    await commit(run)
