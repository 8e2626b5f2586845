"""The steps in which one agent does its usual job."""

from typing import Any

from runtime.agents import claims
from runtime.agents.ask import ask
from runtime.agents.reports import BuildOutput, DocumentOutput, GenericOutput, PlanOutput, R, ScoutOutput
from runtime.agents.state import READ_ONLY
from runtime.base.globs import Globs
from runtime.run.run import Run
from runtime.verify import facts, hooks
from runtime.verify.gates import brief, specs
from runtime.verify.gates.tests import FIRST_TESTS


async def plan(run: Run, keep: bool = False) -> PlanOutput | None:
    """With `keep`, the plan is the run's product and goes into the project."""
    if run.log.skips("plan"):
        return None
    writes = run.team.roster.agent("planner").writes
    folders = [
        name for name in ("ai-docs/plans/", "specs/") if writes is None or f"{name}x.md" in Globs(writes)
    ]
    place = f"`{folders[0]}`" if folders else "a folder that you may write to"
    job = (
        f"Write the plan as a Markdown file in {place if keep else f'`{run.work.handoff}`'}, and list it "
        "in `artifacts`."
    )

    def written(report: PlanOutput) -> list[str]:
        empty = claims.files_non_empty(run.work.workspace.root, report.artifacts)
        return empty or (["no plan was written into the project"] if keep and not run.work.changes() else [])

    description = "Plan the change"
    if not keep:
        return await ask(
            run.team, "plan", "planner", PlanOutput, description, job, gates={"filesNonEmpty": written}
        )
    return await _lead(run, "plan", "planner", PlanOutput, description, job, gates={"filesNonEmpty": written})


async def build(run: Run, planned: PlanOutput | None = None, note: str = "") -> BuildOutput:
    job = [
        "Carry out the request" + (", following the planner's plan." if planned else "."),
        *filter(None, [note]),
    ]
    if locked := run.team.state.locked:
        files = run.work.repo.listing(locked, 20)
        job.append(
            f"The tests in {files} reproduce the bug. Make them pass by mending its cause; they are locked."
        )

    def changed(_: BuildOutput) -> list[str]:
        return [] if run.team.has_built() else ["git shows no change, so nothing was built"]

    job, gates = [*job, *duties(run)], {"changedSomething": changed}
    return await _lead(
        run, "build", "builder", BuildOutput, "Write the change", " ".join(job), previous=planned, gates=gates
    )


def duties(run: Run) -> list[str]:
    """What whoever writes the code must know of the gates that follow."""
    names = [name for name in ("lint", "typecheck", "build", "test") if name not in run.log.skipped]
    commands = [f"`{run.checks.commands[name]}`" for name in names if name in run.checks.commands]
    commands += ["the project's pre-commit hook"] * bool(hooks.present(run.work.repo, *hooks.ON_FILES))
    job = (
        [f"Your work is judged on a fresh checkout by {', '.join(commands)}. Run them before you report."]
        if commands
        else []
    )
    if run.verifier.record.needs_suite and "test" in names and "test" not in run.checks.commands:
        job.append(FIRST_TESTS)
    if proof := run.spec.job.proof:
        job.append(f"The task is done only when its proof, `{proof}`, passes. Leave its status to imp.")
    if run.checks.settings.services:
        job.append("The services that the tests need are running. imp starts them afresh for each check.")
    if run.spec.job.in_goal:
        job.append("Other tasks run beside yours, so a server of yours must use a port in `$IMP_PORT_RANGE`.")
    if brief.has_boxes(run.team):
        job.append(
            f"The request is the file `{brief.boxes_file(run.team)}`. Tick each of its boxes (`[x]`) "
            "once it holds. "
            "If one does not apply, tick it and append `— N/A (the reason)`. Do not reword or remove any."
        )
    if promised := specs.promise(run.spec.brief.text):
        marker = f"spec:{promised.spec:04} covers:{','.join(promised.ids)}"
        job.append(f"Mark the tests that prove the spec with a comment such as `{marker}`.")
    return job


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
    job = f"Document this change where the project's documents need it.\n\n{facts.change(run.work)}"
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


async def _lead(
    run: Run, phase: str, agent: str, kind: type[R], description: str, job: str, **options: Any
) -> R:
    """The phase that does the run's main work: it names the commit, and takes on what a resume still owes."""
    team = run.team
    was_done = phase in team.state.finished and not run.log.used[phase]
    report = await ask(team, phase, agent, kind, description, job, **options)
    if was_done and team.state.owed:
        await ask(team, run.log.next_name("continue"), agent, kind, "Do what is still owed", job, **options)
    team.state.owed = []
    if not (was_done and run.work.state.message):  # a hook may have had it reworded since
        run.work.name_commit(report.commit_message)
    return report
