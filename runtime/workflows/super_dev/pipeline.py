"""Each call names a stage, and the agent that plays its specialist unless the roster has one of that name."""

from runtime.agents.reports import GenericOutput, PlanOutput
from runtime.run.commit import commit
from runtime.run.run import Run
from runtime.workflows import roles
from runtime.workflows.baseline import baseline
from runtime.workflows.checking import verify
from runtime.workflows.control import gate
from runtime.workflows.registry import workflow
from runtime.workflows.super_dev.cleanup import clean_up
from runtime.workflows.super_dev.phases import catch_up, implement, phases_of, write_tests
from runtime.workflows.super_dev.reviews import judge, until_approved
from runtime.workflows.super_dev.specialists import Classified, Design, consult, write

AGENTS = ("scout", "planner", "builder", "reviewer", "documenter")


@workflow("Specify, build test-first, review twice, document", *AGENTS, tested=True)
async def super_dev(run: Run) -> None:
    await baseline(run)
    task = await consult(run, "classify", "scout", Classified)
    await write(run, "requirements", "planner", GenericOutput)
    await write(run, "bdd", "planner", GenericOutput)
    await write(run, "research", "scout", GenericOutput)
    if task.kind == "bug":
        await write(run, "debug", "planner", GenericOutput)
    await write(run, "assessment", "scout", GenericOutput)
    design = await write(run, "design", "planner", Design)
    if design.needs_prototype:
        await write(run, "prototype", "builder", GenericOutput)
    await gate(
        run,
        "spec",
        lambda objections: write(run, "spec", "planner", PlanOutput, objections),
        lambda _: judge(run, "spec_review", "reviewer"),
    )
    for phase in phases_of(run):
        await write_tests(run, "tests", "builder", phase, task.kind)
        built = await implement(run, "implement", "builder", phase)
    await catch_up(run)
    await verify(run)
    await until_approved(
        run,
        "review",
        code_review=lambda branch, facts: judge(branch, "code_review", "reviewer", facts),
        adversarial_review=lambda branch, facts: judge(branch, "adversarial_review", "reviewer", facts),
    )
    await roles.document(run, built)
    await clean_up(run, "cleanup")
    await commit(run)
