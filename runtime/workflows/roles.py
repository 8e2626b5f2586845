"""The steps in which one agent does its usual job."""

from typing import Any, NamedTuple

from runtime.agents import claims
from runtime.agents.ask import ask
from runtime.agents.prompts import fenced
from runtime.agents.reports import BuildOutput, DocumentOutput, GenericOutput, PlanOutput, R, ScoutOutput
from runtime.base import text
from runtime.base.globs import Globs
from runtime.run.run import Run
from runtime.run.state import READ_ONLY
from runtime.verify.gates import checklist, specs
from runtime.workflows import brief

_LONGEST_DIFF = 120_000


class Problem(NamedTuple):
    reason: str  # for the user
    job: str  # for the builder


def diff_so_far(run: Run, *paths: str) -> str:
    trees, tree = run.repo.trees, run.state.tree
    tree = trees.edit(run.start.tree, trees.entries(tree, *paths)) if paths else tree
    patch = text.shorten(trees.patch(run.start.tree, tree), _LONGEST_DIFF)
    return f"The change so far (`git diff HEAD` and `git status` show all of it):\n\n{fenced(patch, 'diff')}"


def built_something(run: Run) -> bool:
    """Ticking the brief's boxes is not building."""
    return bool(run.changes().keys() & run.state.touched.get("builder", set()) - {brief.tree_path(run)})


async def plan(run: Run, keep: bool = False) -> PlanOutput | None:
    """With `keep`, the plan is the run's product and goes into the project."""
    if run.skips("plan"):
        return None
    writes = run.roster.agent("planner").writes
    folders = [
        name for name in ("ai-docs/plans/", "specs/") if writes is None or f"{name}x.md" in Globs(writes)
    ]
    place = f"`{folders[0]}`" if folders else "a folder that you may write to"
    job = (
        f"Write the plan as a Markdown file in {place if keep else f'`{run.handoff}`'}, and list it "
        "in `artifacts`."
    )

    def written(report: PlanOutput) -> list[str]:
        empty = claims.files_non_empty(run.workspace.root, report.artifacts)
        return empty or (["no plan was written into the project"] if keep and not run.changes() else [])

    description = "Plan the change"
    if not keep:
        return await ask(
            run, "plan", "planner", PlanOutput, description, job, gates={"filesNonEmpty": written}
        )
    return await _lead(run, "plan", "planner", PlanOutput, description, job, gates={"filesNonEmpty": written})


async def build(run: Run, planned: PlanOutput | None = None, note: str = "") -> BuildOutput:
    job = [
        "Carry out the request" + (", following the planner's plan." if planned else "."),
        *filter(None, [note]),
    ]
    if red := run.state.reproduction:
        files = text.listing(sorted(map(run.repo.in_project, red.files)), 20)
        job.append(
            f"The tests in {files} reproduce the bug. Make them pass by mending its cause; they are locked."
        )

    def changed(_: BuildOutput) -> list[str]:
        return [] if built_something(run) else ["git shows no change, so nothing was built"]

    job, gates = [*job, *duties(run)], {"changedSomething": changed}
    return await _lead(
        run, "build", "builder", BuildOutput, "Write the change", " ".join(job), previous=planned, gates=gates
    )


def duties(run: Run) -> list[str]:
    """What whoever writes the code must know of the gates that follow."""
    job = []
    if "test" in run.commands:
        job.append(f"The test command is `{run.commands['test']}`.")
    if proof := run.state.job.proof:
        job.append(f"The task is done only when its proof, `{proof}`, passes. Leave its status to imp.")
    if run.state.job.in_goal:
        job.append("Other tasks run beside yours, so a server of yours must use a port in `$IMP_PORT_RANGE`.")
    if run.state.from_file and checklist.boxes(run.request):
        job.append(
            f"The request is the file `{brief.lay_out(run)}`. Tick each of its boxes (`[x]`) once it holds. "
            "If one does not apply, tick it and append `— N/A (the reason)`. Do not reword or remove any."
        )
    if promised := specs.promise(run.request):
        marker = f"spec:{promised.spec:04} covers:{','.join(promised.ids)}"
        job.append(f"Mark the tests that prove the spec with a comment such as `{marker}`.")
    return job


async def repair(run: Run, stem: str, description: str, job: str) -> BuildOutput:
    return await ask(run, run.next_name(stem), "builder", BuildOutput, description, job)


async def document(run: Run, built: BuildOutput | None = None) -> DocumentOutput:
    """After a build there may be nothing to document. As a run of its own, it must write something."""

    def written(report: DocumentOutput) -> list[str]:
        paths = [*report.artifacts, *filter(None, [report.document_path])]
        root = run.workspace.root
        faults = claims.artifacts_exist(root, paths[len(report.artifacts) :], set()) + claims.files_non_empty(
            root, paths
        )
        return faults or ([] if built or run.changes() else ["no document was changed"])

    job = (
        f"Document this change where the project's documents need it.\n\n{diff_so_far(run)}" if built else ""
    )
    step = ask if built else _lead
    gates = {"filesNonEmpty": written}
    return await step(
        run,
        "document",
        "documenter",
        DocumentOutput,
        "Update the documents",
        job,
        previous=built,
        gates=gates,
    )


async def scout(run: Run) -> ScoutOutput:
    return await _lead(run, "scout", "scout", ScoutOutput, "Search the code", "", scope=READ_ONLY)


async def prompt(run: Run) -> GenericOutput:
    return await _lead(run, "prompt", run.state.agent or "builder", GenericOutput, "Answer the prompt", "")


async def _lead(
    run: Run, phase: str, agent: str, kind: type[R], description: str, job: str, **options: Any
) -> R:
    """The phase that does the run's main work: it names the commit, and takes on what a resume still owes."""
    was_done = phase in run.state.finished and not run.used[phase]
    report = await ask(run, phase, agent, kind, description, job, **options)
    if was_done and run.state.owed:
        await ask(run, run.next_name("continue"), agent, kind, "Do what is still owed", job, **options)
    run.state.owed = []
    name_commit(run, report)
    return report


def name_commit(run: Run, report: GenericOutput) -> None:
    run.state.message = text.printable(run.mask.text(report.commit_message)).strip()
