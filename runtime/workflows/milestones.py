"""The workflows with which a goal settles a task or a milestone without its builder."""

from runtime.agents.ask import ask
from runtime.agents.reports import DocumentOutput, VerifyOutput
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.landing.commit import commit
from runtime.plan import proofs
from runtime.plan.edit import edit_plan
from runtime.plan.plan import Plan
from runtime.plan.values import Changes, Criterion, TaskEdit
from runtime.run.run import Run, RunEnded
from runtime.run.state import THROWAWAY
from runtime.verify import acceptance, checking, proof, repair, testing
from runtime.workflows.registry import workflow
from runtime.workspace import plan_trees

MOST_REPAIRS = 10  # from one round


@workflow("Mark a task done if other work has met its proof")
async def prove(run: Run) -> None:
    job = run.state.job
    if problem := await proof.judge(run):
        raise RunEnded("verification_failed", f"Other work has not done the task: {problem.reason}.")
    async with run.phase("proof_before", "code", "quality", "See that the proof failed before"):
        if not proofs.fault(await checking.check_tree(run, run.repo.trees.of(job.since), "proof", job.proof)):
            raise RunEnded("verification_failed", "The proof has always passed, so it shows nothing.")
    await _must_be_green(run)
    await acceptance.hold_to_probes(run)
    run.state.message = f"Mark task {job.task:02} done\n\nOther work has met its proof."
    await commit(run)


@workflow("Try the product against a milestone's conditions", "validator")
async def validate(run: Run) -> None:
    name, plan = run.state.job.milestone, plan_trees.plan_in(run.repo, run.state.tree)

    def consistent(report: VerifyOutput) -> list[str]:
        if report.passed == bool(report.failures):
            return ["`passed` must be true with no failure, or false with at least one"]
        try:
            _repairs(plan, name, report)
        except ImpError as error:
            return [str(error)]
        return [f"`{each.proof}` cannot fail" for each in report.failures if proofs.cannot_fail(each.proof)]

    job = "Try the product against each condition of this milestone. Whatever you write is thrown away."
    gates = {"verdictConsistent": consistent}
    report = await ask(
        run, "validate", "validator", VerifyOutput, f"Try {name}", job, gates=gates, scope=THROWAWAY
    )
    if not run.changes() and not report.passed:  # a resume has them already
        plan_trees.apply(run, _repairs(plan, name, report))
    elif report.passed and not run.state.job.is_judged_again:
        _mark_done(run)
    found = f"{text.count(len(report.failures[:MOST_REPAIRS]), 'repair task')} for {name}"
    run.state.message = f"Mark {name} done" if report.passed else f"Add {found}"
    run.remarks.append(f"{name} is met." if report.passed else f"Added {found}.")
    await commit(run)


@workflow("Document a finished milestone", "documenter")
async def write_up(run: Run) -> None:
    job = (
        "This milestone has just been built. Bring the project's documents up to date with it, and say in "
        "`summary` how the user can try the result. If they need no change, change nothing."
    )
    await ask(run, "document", "documenter", DocumentOutput, "Update the documents", job)
    is_written = bool(run.changes())
    _mark_done(run)
    if is_written:
        await _must_be_green(run)
    run.state.message = f"Document {run.state.job.milestone}"
    await commit(run)


def _mark_done(run: Run) -> None:
    plan, name = plan_trees.plan_in(run.repo, run.state.tree), run.state.job.milestone
    if name in plan.listed_milestones:
        plan_trees.apply(run, edit_plan(plan, milestones={name: {"status": "done"}}))


async def _must_be_green(run: Run) -> None:
    if testing.has_suite(run) and (problem := await repair.find_problem(run, {})):
        raise RunEnded("verification_failed", f"It cannot land, since {problem.reason}.")


def _repairs(plan: Plan, milestone: str, report: VerifyOutput) -> Changes:
    edits = {
        number: TaskEdit(
            title=text.headline(failure.what, 80),
            status="pending",
            blocked_by=(),
            milestone=milestone if milestone in plan.listed_milestones else "",
            proof=failure.proof,
            # As a quotation, so that no line of it reads as a label or a box.
            delivers="Mend what the validator found:\n\n> " + failure.what.strip().replace("\n", "\n> "),
            criteria=(Criterion("What the validator found is mended, and a test covers it"),),
        )
        for number, failure in enumerate(report.failures[:MOST_REPAIRS], plan.next_number)
    }
    return edit_plan(plan, edits) if edits else {}
