"""The steps in which one agent does its usual job."""

from typing import Any

from runtime.agents import claims
from runtime.agents.ask import ask
from runtime.agents.reports import BuildOutput, DocumentOutput, GenericOutput, PlanOutput, R, ScoutOutput
from runtime.agents.state import READ_ONLY
from runtime.base.globs import Globs
from runtime.config.templates import Prompt
from runtime.run.run import Run
from runtime.verify import facts, hooks
from runtime.verify.gates import brief, specs


async def plan(run: Run, keep: bool = False) -> PlanOutput | None:
    """With `keep`, the plan is the run's product and goes into the project."""
    if run.log.skips("plan"):
        return None
    writes = run.team.roster.agent("planner").writes
    folders = [
        name for name in ("ai-docs/plans/", "specs/") if writes is None or f"{name}x.md" in Globs(writes)
    ]
    job = Prompt("jobs/plan", folder=next(iter(folders), "") if keep else str(run.work.handoff))

    def written(report: PlanOutput) -> list[str]:
        empty = claims.files_non_empty(run.work.workspace.root, report.artifacts)
        return empty or (["no plan was written into the project"] if keep and not run.work.changes() else [])

    description = "Plan the change"
    if not keep:
        return await ask(
            run.team, "plan", "planner", PlanOutput, description, job, gates={"filesNonEmpty": written}
        )
    return await _lead(run, "plan", "planner", PlanOutput, description, job, gates={"filesNonEmpty": written})


async def build(
    run: Run, planned: PlanOutput | None = None, note: Prompt | str = "", tested: bool = True
) -> BuildOutput:
    locked = run.work.repo.listing(run.team.state.locked, 20)
    job = Prompt("jobs/build", is_planned=bool(planned), note=note, locked=locked, duties=duties(run, tested))

    def changed(_: BuildOutput) -> list[str]:
        return [] if run.team.has_built() else ["git shows no change, so nothing was built"]

    gates = {"changedSomething": changed}
    return await _lead(
        run, "build", "builder", BuildOutput, "Write the change", job, previous=planned, gates=gates
    )


def duties(run: Run, tested: bool = True) -> Prompt:
    """With `tested`, the builder is to write tests."""
    commands, skipped = run.checks.commands, run.log.skipped
    names = [name for name in ("lint", "typecheck", "build", "test") if name not in skipped]
    return Prompt(
        "jobs/duties",
        commands=[commands[name] for name in names if name in commands],
        has_hook=bool(hooks.present(run.work.repo, *hooks.ON_FILES)),
        is_tested=tested and "test" in names,
        needs_suite=run.verifier.record.needs_suite and "test" in names and "test" not in commands,
        proof=run.spec.job.proof,
        in_goal=run.spec.job.in_goal,
        boxes=brief.has_boxes(run.team) and brief.boxes_file(run.team),
        promised=specs.promise(run.spec.brief.text),
    )


async def document(run: Run, built: BuildOutput | None = None) -> DocumentOutput:
    """After a build there may be nothing to document. As a run of its own, it must write something."""

    def written(report: DocumentOutput) -> list[str]:
        paths = [*report.artifacts, *filter(None, [report.document_path])]
        root = run.work.workspace.root
        faults = claims.artifacts_exist(root, paths[len(report.artifacts) :], set()) + claims.files_non_empty(
            root, paths
        )
        return faults or ([] if built or run.work.changes() else ["no document was changed"])

    gates, description = {"filesNonEmpty": written}, "Update the documents"
    if not built:
        return await _lead(run, "document", "documenter", DocumentOutput, description, "", gates=gates)
    job = Prompt("jobs/document", change=facts.change(run.work))
    return await ask(
        run.team, "document", "documenter", DocumentOutput, description, job, previous=built, gates=gates
    )


async def scout(run: Run) -> ScoutOutput:
    report = await _lead(run, "scout", "scout", ScoutOutput, "Search the code", "", scope=READ_ONLY)
    run.state.findings.answer = run.log.mask(report.model_dump())
    return report


async def prompt(run: Run) -> GenericOutput:
    report = await _lead(run, "prompt", run.spec.agent or "builder", GenericOutput, "Answer the prompt", "")
    run.state.findings.answer = run.log.mask(report.model_dump())
    return report


async def catch_up(run: Run) -> None:
    """For a workflow without one main phase: what a verdict, or a conflict with the user, has left to do."""
    if run.team.state.owed:
        phase = run.log.next_name("continue")
        await ask(run.team, phase, "builder", BuildOutput, "Make the changes asked for", duties(run))
        run.team.state.owed = []


async def _lead(
    run: Run, phase: str, agent: str, kind: type[R], description: str, job: Prompt | str, **options: Any
) -> R:
    """The phase that does the run's main work: it names the commit, and takes on what a resume still owes."""
    team = run.team
    was_done = phase in team.state.finished and not run.log.used[phase]
    report = await ask(team, phase, agent, kind, description, job, **options)
    if was_done and team.state.owed:
        await ask(
            team, run.log.next_name("continue"), agent, kind, "Make the changes asked for", job, **options
        )
    team.state.owed = []
    if not (was_done and run.work.state.message):  # a hook may have had it reworded since
        run.work.name_commit(report.commit_message)
    return report
