"""The stages of `super_dev`, each of which a project's own workflow can use alone.

Each call names a stage, and the agent that plays its specialist unless the roster has one of that name.
`outline.py` reads those names from this source.
"""

from runtime.agents.reports import BuildOutput, GenericOutput, PlanOutput
from runtime.run.run import Run
from runtime.workflows import roles
from runtime.workflows.control import fail, gate
from runtime.workflows.super_dev.cleanup import clean_up
from runtime.workflows.super_dev.phases import build_phase, phases_of, write_tests
from runtime.workflows.super_dev.reviews import judge, until_approved
from runtime.workflows.super_dev.specialists import Classified, Design, Kind, consult, write


async def classify(run: Run) -> Classified:
    """Its `kind` says whether the request is a feature, a bug or a refactoring."""
    return await consult(run, "classify", "scout", Classified)


async def requirements(run: Run) -> GenericOutput:
    """Write down the goal, the scope and numbered criteria."""
    return await write(run, "requirements", "planner", GenericOutput)


async def bdd(run: Run) -> GenericOutput:
    """Write numbered scenarios, which cover every criterion."""
    return await write(run, "bdd", "planner", GenericOutput)


async def research(run: Run) -> GenericOutput:
    """Write down findings, with their sources."""
    return await write(run, "research", "scout", GenericOutput)


async def debug(run: Run) -> GenericOutput:
    """Find a bug's root cause. What the planner changes to find it is thrown away."""
    return await write(run, "debug", "planner", GenericOutput)


async def assessment(run: Run) -> GenericOutput:
    """List the code that matters, its conventions and the risks."""
    return await write(run, "assessment", "scout", GenericOutput)


async def design(run: Run) -> Design:
    """Choose an approach. Its `needs_prototype` says whether an experiment should come first."""
    return await write(run, "design", "planner", Design)


async def prototype(run: Run) -> GenericOutput:
    """Answer the design's question by an experiment, whose code is thrown away."""
    return await write(run, "prototype", "builder", GenericOutput)


async def spec(run: Run) -> PlanOutput | None:
    """Split the work into phases, and have that reviewed. None if the stage is skipped."""
    return await gate(
        run,
        "spec",
        lambda objections: write(run, "spec", "planner", PlanOutput, objections),
        lambda _: judge(run, "spec_review", "reviewer"),
    )


async def implement(run: Run, kind: Kind = "feature") -> BuildOutput:
    """Build each phase of the spec, tests first. Without a spec, the request is one phase."""
    for phase in phases_of(run):
        await write_tests(run, "tests", "builder", phase, kind)
        built = await build_phase(run, "implement", "builder", phase)
    await roles.catch_up(run)
    if not run.team.has_built():
        fail("The phases changed nothing, so nothing was built.")
    return built


async def double_review(run: Run) -> None:
    """From here on the work needs the approval of two reviewers, of whom one tries to break it."""
    await until_approved(
        run,
        "review",
        code_review=lambda branch, facts: judge(branch, "code_review", "reviewer", facts),
        adversarial_review=lambda branch, facts: judge(branch, "adversarial_review", "reviewer", facts),
    )


async def cleanup(run: Run) -> None:
    """Remove leftovers, and add the stages' documents to the work."""
    await clean_up(run, "cleanup")
