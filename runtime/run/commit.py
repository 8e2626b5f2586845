"""The last step: the verifier's last word, and then the target."""

from collections.abc import Iterable
from contextlib import suppress

from runtime.agents import steering
from runtime.agents.ask import ask
from runtime.agents.reports import BuildOutput
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.templates import Prompt
from runtime.git.command import GitError
from runtime.landing.apply import Stamp
from runtime.landing.branch import WaitingBranch
from runtime.landing.checkout import Checkout
from runtime.landing.pulls.target import PullRequest
from runtime.landing.quick_log import QuickLog
from runtime.landing.stamps import PlanStatus, SealedProbes
from runtime.landing.target import Delivery, Target
from runtime.plan.values import DOCS
from runtime.run import hand_edits
from runtime.run.run import Run
from runtime.trace import mailbox
from runtime.trace.recorder import RunEnded
from runtime.trace.words import LEFT_FOR_REVIEW, PLAN_FOR_REVIEW
from runtime.verify.gate import Problem
from runtime.verify.gates import leaks
from runtime.verify.gates.tests_kept import TestsKept
from runtime.verify.verifier import COMMITTED
from runtime.workspace.proposal import CannotLand, MergeConflict, UnreadSteer

MOST_CONFLICTS = 8


class _OwesTests(Exception):
    """The work cannot land now. It may not wait on a branch until it has passed all its gates in full."""


async def commit(run: Run) -> None:
    """A task's `MergeConflict` is raised as it is, for its builder to mend."""
    if run.parent or run.has_landed:
        raise ImpError("A run lands one commit, so `commit` comes once, and outside any parallel branch.")
    await hand_edits.keep_user_out(run)
    if not (run.work.changes() or run.verifier.record.join) and run.spec.job.task is None:
        return
    run.verifier.require(COMMITTED)
    while not run.has_landed:
        await _hear_out(run)
        # What is wrong with the commit may be put right by the time that it lands, so the target looks again.
        found = await run.verifier.repair_until_passing()
        if not steering.unread(run.team):
            with suppress(UnreadSteer, _OwesTests):  # a steer may come while it waits for its turn to land
                await _deliver(run, [each.problem.reason for each in found if not each.gate.on_commit])
    if steering.unread(run.team):
        run.log.remark("steer", "Your last steer came after the commit was made, so no agent has read it.")


async def _hear_out(run: Run) -> None:
    """A steer that came after its author's last phase gets a phase of its own. Every prompt holds it."""
    if (author := run.team.state.author) and steering.unread(run.team):
        phase, job = run.log.next_name("steer"), Prompt("jobs/steer")
        told = mailbox.read_steering(run.log.folder)
        await ask(run.team, phase, author.agent, BuildOutput, "Act on your message", job, scope=author.scope)
        steering.note_read(run.team, author.agent, told)  # whichever of the roster's agents played it


async def _deliver(run: Run, decisions: list[str]) -> None:
    if decisions and _stop_postponing(run):
        raise _OwesTests
    run.verifier.record.accepted, run.verifier.record.is_taken_over = run.tree, False
    if run.spec.target == "home":
        raise RunEnded("not_landed", "The work goes home.")
    async with run.log.phase("commit", "Land the commit", "git"):
        if decisions:
            await _wait(run, text.sentence(", and ".join(decisions)))
        if run.spec.target == "branch":
            await _wait(run, "")
        is_shared = bool(run.spec.remote_start) if run.spec.pull else run.spec.job.task is not None
        may_conflict = is_shared and run.state.landing.conflicts < MOST_CONFLICTS
        await _land(run, _target(run), (UnreadSteer, MergeConflict) if may_conflict else (UnreadSteer,))


async def land(run: Run, asked: bool) -> None:
    """For work that was accepted earlier, so no agent is started. `asked`: the user has typed `imp land`."""
    run.verifier.require(COMMITTED)
    run.verifier.is_altered = run.tree != run.verifier.record.accepted
    async with run.log.phase("commit", "Land the commit", "git"):
        await _run_postponed(run)
        await _land(run, _target(run, asked), goes_back=())


async def _run_postponed(run: Run) -> None:
    """First, since the work may meet an obstacle, and no agent is there to go back to."""
    verifier, record = run.verifier, run.verifier.record
    if run.tree in record.postponed and not (verifier.is_altered or run.state.landing.commit):
        verdict = await TestsKept().judge(verifier.candidate(run.work.start.head, is_landing=True))
        if isinstance(verdict, Problem):
            await _wait(run, f"{text.sentence(verdict.reason)} `imp resume {run.spec.id}` has that repaired.")
        record.postponed.remove(run.tree)


def _target(run: Run, asked: bool = False) -> Target:
    return PullRequest(run.spec.pull, run.spec.closes) if run.spec.pull else Checkout(any_branch=asked)


async def _land(run: Run, target: Target, goes_back: tuple[type[CannotLand], ...]) -> None:
    try:
        sha = await target.deliver(_delivery(run))
    except CannotLand as obstacle:
        owes_tests = bool(goes_back) and _stop_postponing(run)
        if isinstance(obstacle, goes_back):
            raise
        if owes_tests:
            run.log.note("commit", f"{obstacle} The old tests that were left for the landing run now.")
            raise _OwesTests(str(obstacle)) from None
        try:
            return await _wait(run, str(obstacle))
        except (GitError, OSError):  # what kept it from landing may keep it off a branch too
            raise RunEnded("failed", f"{obstacle} The work is kept for `imp land {run.spec.id}`.") from None
    run.has_landed = True
    if run.spec.job.task is not None:
        run.log.remarks.insert(
            0, f"Task {run.spec.job.task:02} is {'in review' if run.spec.pull else 'done'}."
        )
    if sha:
        _add_caveats(run)


def _stop_postponing(run: Run) -> bool:
    """Returns whether the work, as it is, owes old tests."""
    is_owed = run.tree in run.verifier.record.postponed
    run.verifier.record.stop_postponing()
    return is_owed


async def _wait(run: Run, obstacle: str) -> None:
    # The branch starts from the run's commit, and a landing would be on today's.
    today = run.work.start.head if run.spec.pull else run.work.repo.head()
    then, now = (run.verifier.candidate(head) for head in (run.work.start.head, today))
    concerns = leaks.concerns(then)
    private = {*leaks.taken(then), *(each.path for each in concerns)}
    if now.head != then.head:
        concerns = leaks.concerns(now)
    await WaitingBranch(not (obstacle or concerns), private).deliver(_delivery(run))
    parked = run.state.landing.parked
    assert parked
    asked = PLAN_FOR_REVIEW if run.traits.writes_plan else LEFT_FOR_REVIEW
    said = [obstacle or asked]
    if unsaid := [each for each in concerns if each.clause.lower() not in obstacle.lower()]:
        said.append(f"Also, {leaks.reason(unsaid)}.")
    parked.asks = {run.tree: {each.clause for each in concerns} | run.verifier.doubts}
    if parked.asks[run.tree] and all(each.is_waivable for each in concerns):
        said.append(f"`imp land {run.spec.id}` agrees to that.")
    said.append(f"The work waits on the branch {parked.branch}.")
    if parked.withheld:
        said.append(
            f"That lacks {run.work.repo.listing(parked.withheld)}; `imp diff {run.spec.id}` shows all."
        )
    raise RunEnded("not_landed", " ".join([*said, *_unreported(run)]))


def _delivery(run: Run) -> Delivery:
    job = run.spec.job
    stamps: list[Stamp] = [
        PlanStatus(run.work, job, keeps_index=job.in_goal or run.traits.writes_plan),
        SealedProbes(run.work, job.task),
        *([QuickLog(run.verifier)] if run.traits.keeps_quick_log else []),
    ]
    return Delivery(run.verifier, run.state.landing, [stamp for stamp in stamps if stamp.paths])


def _add_caveats(run: Run) -> None:
    def is_plan_only(paths: Iterable[str]) -> bool:
        is_for_plan = run.spec.job.serves_plan or run.traits.writes_plan
        return is_for_plan and all(repo.in_project(path).startswith(f"{DOCS}/") for path in paths)

    repo, log, changes = run.work.repo, run.log, run.work.changes()
    adopted = [path for path in run.state.landing.adopted if changes[path].new]
    is_tested = "test" in run.verifier.record.required and "test" not in log.skipped
    if not (is_tested or run.spec.job.proof or run.state.findings.milestone or is_plan_only(changes)):
        runs_none = f"The {run.spec.workflow} workflow runs no tests."
        log.remark("untested", "No tests were run." if "test" in log.skipped else runs_none)
    if adopted:
        whole = (
            f"The run edited {repo.listing(adopted)}, which you had not committed, so the commit holds "
            "all of it."
        )
        (log.note if is_plan_only(adopted) else log.remark)("adopted", whole)
    if not run.spec.pull and (due := run.checks.preparation.advice(run.work.workspace, run.checks.commands)):
        log.remark("install", f"To bring your checkout up to date, run {text.listing(due)}.")
    for sentence in _unreported(run):
        log.remark("unreported", sentence)


def _unreported(run: Run) -> list[str]:
    changes = run.team.unreported()
    added = {path for path, change in changes.items() if change.new}
    deeds = {"added": added, "deleted": changes.keys() - added}
    said = [f"{verb} {run.work.repo.listing(paths)}" for verb, paths in deeds.items() if paths]
    return [f"The builder did not report that it {' and '.join(said)}."] if said else []
