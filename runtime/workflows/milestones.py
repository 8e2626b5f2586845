"""The workflows with which a goal settles a task or a milestone without its builder."""

from runtime.agents.ask import ask
from runtime.agents.reports import DocumentOutput, VerifyOutput
from runtime.agents.state import THROWAWAY
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.templates import Prompt
from runtime.plan import proofs
from runtime.plan.edit import edit_plan
from runtime.plan.plan import Plan
from runtime.plan.values import Changes, Criterion, TaskEdit
from runtime.run.commit import commit
from runtime.run.run import Run, Traits
from runtime.trace.recorder import RunEnded
from runtime.verify.gates import proof
from runtime.verify.verifier import TESTED
from runtime.verify.views import views
from runtime.workflows import second_opinion
from runtime.workflows.registry import workflow
from runtime.workspace import plan_trees

MOST_REPAIRS = 10  # from one round


@workflow("Mark a task done if other work has met its proof")
async def prove(run: Run) -> None:
    job = run.spec.job
    verifier = run.verifier
    verifier.record.repairs = 0
    verifier.require({"proof"})
    await verifier.repair_until_passing()
    async with run.log.phase("proof_before", "See that the proof failed before"):
        before = await run.checks.on(run.work.trees.of(job.since), "proof", job.proof, should_fail=True)
        if not proof.fault(before):
            raise RunEnded("verification_failed", "The proof has always passed, so it shows nothing.")
    verifier.require({"test", "holdout"})
    run.work.state.message = f"Mark task {job.task:02} done\n\nOther work has met its proof."
    await commit(run)


@workflow("Run the proofs of a goal's finished tasks", traits=Traits(commits=False))
async def recheck(run: Run) -> None:
    view, head = views(run.checks, run.work.start.head), run.work.start.head
    retired = proof.retired(run.work.repo, head)
    async with run.log.phase("proofs", "Run every proof on the newest commit"):
        due = {task: command for task, command in run.spec.job.proofs.items() if task not in retired}
        failed = await proof.failing(view.commit or view.main, due)
        if broken := [f"task {task:02} is broken: {proof.fault(each)}" for task, each in failed.items()]:
            raise RunEnded("verification_failed", f"On the newest commit, {text.listing(broken)}.")


@workflow("Try the product against a milestone's conditions", "validator")
async def validate(run: Run) -> None:
    name, plan = run.spec.job.milestone, plan_trees.plan_in(run.work.repo, run.tree)

    def consistent(report: VerifyOutput) -> list[str]:
        if report.passed == bool(report.failures):
            return ["`passed` must be true with no failure, or false with at least one"]
        try:
            _repairs(plan, name, report)
        except ImpError as error:
            return [str(error)]
        return [f"`{each.proof}` cannot fail" for each in report.failures if proofs.cannot_fail(each.proof)]

    job = Prompt("jobs/validate")
    gates = {"verdictConsistent": consistent}
    report = await ask(
        run.team, "validate", "validator", VerifyOutput, f"Try {name}", job, gates=gates, scope=THROWAWAY
    )
    report = await second_opinion.settle(run, report, gates)
    if not run.work.changes() and not report.passed:  # a resume has them already
        plan_trees.apply(run.work, _repairs(plan, name, report))
    elif report.passed and not run.spec.job.is_judged_again:
        _mark_done(run)
    run.state.findings.milestone = "met" if report.passed else "repairable"
    found = f"{text.count(len(report.failures[:MOST_REPAIRS]), 'repair task')} for {name}"
    run.work.state.message = f"Mark {name} done" if report.passed else f"Add {found}"
    run.log.remarks.append(f"{name} is met." if report.passed else f"Added {found}.")
    await commit(run)


@workflow("Document a finished milestone", "documenter")
async def write_up(run: Run) -> None:
    job = Prompt("jobs/write_up")
    await ask(run.team, "document", "documenter", DocumentOutput, "Update the documents", job)
    is_written = bool(run.work.changes())
    _mark_done(run)
    run.verifier.require(TESTED - {"holdout"} if is_written else set())
    run.work.state.message = f"Document {run.spec.job.milestone}"
    await commit(run)


def _mark_done(run: Run) -> None:
    plan, name = plan_trees.plan_in(run.work.repo, run.tree), run.spec.job.milestone
    if name in plan.listed_milestones:
        plan_trees.apply(run.work, edit_plan(plan, milestones={name: {"status": "done"}}))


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
