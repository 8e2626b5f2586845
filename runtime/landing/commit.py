"""The last step: one commit on the user's branch, or a branch on which the work waits."""

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.globs import is_within
from runtime.git.merge import carry
from runtime.landing import apply as landing
from runtime.landing import parking, stamps
from runtime.landing.apply import CannotLand, MergeConflict, Proposal
from runtime.run import setup
from runtime.run.run import Run, RunEnded
from runtime.run.state import Parked
from runtime.verify import acceptance, checking, proof, repair, testing
from runtime.workspace import hooks, locks
from runtime.workspace.private import PrivateWorkspace

_MOST_TRIES = 6  # the branch may keep moving, and a hook may keep rewriting files
MOST_CLASHES = 8
_UNREAD_BY_TESTS = (
    "imp",
    "ai-docs",
    ".gitignore",
    "AGENTS.md",
    "CLAUDE.md",
    ".agents",
    ".claude",
    ".cursor",
    ".pi",
)
AWAITS_APPROVAL = "The plan needs your approval."


async def commit(run: Run, *, asked: bool = False) -> None:
    """`asked`: the user has typed `imp land`, so the work goes to whichever branch they are on.

    A task's `MergeConflict` is raised as it is, for its builder to mend.
    """
    state = run.state
    if run.parent or run.has_landed:
        raise ImpError("A run lands one commit, so `commit` comes once, and outside any parallel branch.")
    if not run.changes() and state.job.task is None:
        return None
    is_stale = (
        (state.tested or run.must_test) and state.tested != state.tree and not asked
    )  # `imp land` starts no agent
    if is_stale and (problem := await repair.find_problem(run, {})):
        raise RunEnded("verification_failed", f"After the last changes, {problem.reason}.")
    if failure := await proof.judge(run):
        raise RunEnded("verification_failed", f"The task is not done: {failure.reason}.")
    async with run.phase("commit", "code", "git", "Land the commit"):
        if state.commit and run.repo.contains(state.commit):  # the runner was killed just after landing
            return _record(run, state.commit)
        try:
            if not (state.land or asked):
                is_plan = state.workflow == "map"
                raise CannotLand(AWAITS_APPROVAL if is_plan else "Left for your review, as you asked.")
            async with locks.holding(run.repo.home / "landing.lock"):
                await _land(run, asked)
        except CannotLand as obstacle:
            goes_back = state.job.task is not None and not asked and state.clashes < MOST_CLASHES
            if goes_back and isinstance(obstacle, MergeConflict):
                raise
            raise RunEnded("not_landed", f"{obstacle} The work waits on the branch {_park(run)}.") from None


def _message(run: Run) -> str:
    subject = text.headline(run.mask.text(run.request), 72) or f"Run {run.state.workflow}"
    task = "" if run.state.job.task is None else f"Imp-Task: {run.state.job.task:02}\n"
    return f"{text.shorten(run.state.message, 10_000) or subject}\n\nImp-Run: {run.id}\n{task}"


async def _land(run: Run, asked: bool) -> None:
    def note(sha: str) -> None:
        state.commit = sha
        run.save()

    repo, state = run.repo, run.state
    green = {state.tested or state.proven}
    hooked: dict[tuple[str | None, str], str] = {}  # messages, by parent and tree
    for _ in range(_MOST_TRIES):
        landing.check_ready(repo)
        if not asked and repo.branch() != run.start.branch:
            raise CannotLand(
                f"The checkout has left {run.start.branch or 'its detached HEAD'} since the run began."
            )
        proposal = landing.propose(repo, run.start, state.tree, repo.head())
        if state.job.task is None and proposal.head and proposal.tree == repo.trees.of(proposal.head):
            run.remark("commit", "The branch already holds the whole change.")
            return _record(run, None)
        if (state.tested or state.proven) and (combined := _combined(run, proposal)) not in green:
            await _test_again(run, combined, proposal.head)
            green.add(combined)
        elif hooks.any_before_commit(repo) and (proposal.head, proposal.tree) not in hooked:
            hooked[proposal.head, proposal.tree] = await _run_hooks(run, proposal)
        else:
            async with locks.holding(repo.home / "checkout.lock"):
                message = hooked.get((proposal.head, proposal.tree)) or _message(run)
                state.adopted = dict(proposal.adopted)
                sha = landing.land(repo, run.start, state.tree, proposal, message, stamps.of(run), note)
            _record(run, sha)
            return await hooks.after_commit(repo)
    raise CannotLand("The branch kept moving, or a commit hook kept changing the files.")


def _combined(run: Run, proposal: Proposal) -> str:
    """The tested files with the commits that the branch has gained."""
    trees = run.repo.trees
    merged = carry(trees, trees.of(run.start.head), trees.of(proposal.head), run.state.tree)
    return proposal.tree if merged.conflicts else merged.tree


async def _test_again(run: Run, tree: str, head: str | None) -> None:
    moved = head != run.start.head
    cause = "the commits made meanwhile" if moved else "the changes made since its last test"
    run.note("commit", f"Testing the work together with {cause}.")
    result, fault = await testing.run_suite(run, tree) if run.state.tested else (None, None)
    fault = fault or await proof.judge_together(run, tree, head, result.having("passed") if result else set())
    if not fault and (failed := await acceptance.failing_probes(run, tree, setup.probes_due(run))):
        fault = f"holdout probes failed: {text.listing(failed)}"
    if fault:
        raise (MergeConflict if moved else CannotLand)(f"Together with {cause}, {fault}.")
    if result:
        testing.record_green(run, tree, result)


async def _run_hooks(run: Run, proposal: Proposal) -> str:
    """Returns the message as the hooks left it. What they change in the files becomes part of the run."""
    state, workspace = run.state, run.workspace
    if isinstance(workspace, PrivateWorkspace):
        async with checking.holding(run, state.tree):
            approved = await hooks.before_commit(workspace, proposal, _message(run))
    else:
        borrowed = await setup.private_workspace(run)
        start, needed = setup.snapshot(run.repo, in_place=False, has_setup=False, also=[])
        borrowed.fill(start, start.tree, needed.paths, setup=False)
        approved = await hooks.before_commit(borrowed, proposal, _message(run))
        borrowed.close()
    merged = carry(run.repo.trees, proposal.tree, approved.tree, state.tree)
    if merged.conflicts:
        raise CannotLand("A commit hook rewrote lines that you have changed too.")
    state.tree = merged.tree
    workspace.restore(state.tree)
    return approved.message


def _record(run: Run, sha: str | None) -> None:
    repo, state = run.repo, run.state
    run.has_landed = True
    if state.parked:
        parking.drop(repo, state.parked.branch, state.parked.sha)
        state.parked = None
    run.trace.emit("landed", "commit", sha=sha, message=_message(run), files=len(run.changes()))
    if state.job.task is not None:
        run.remarks.insert(0, f"Task {state.job.task:02} is done.")
    if not (state.tested or state.proven or stamps.is_plan_only(run)):
        run.remark(
            "untested",
            "No tests were run." if "test" in state.skip else f"The {state.workflow} workflow runs no tests.",
        )
    if state.adopted:
        names = text.listing([repo.in_project(path) for path in state.adopted])
        (run.note if stamps.is_plan_only(run, state.adopted) else run.remark)(
            "adopted", f"The run edited {names}, which you had not committed, so the commit holds all of it."
        )
    uncommitted = (
        repo.trees.changes(repo.trees.of(run.start.head), run.start.tree).keys() - state.adopted.keys()
    )
    own = {
        *repo.own_paths,
        *(repo.path_of(repo.project.root / name) for name in _UNREAD_BY_TESTS),
    }
    if state.tested and (
        names := text.listing(sorted(repo.in_project(p) for p in uncommitted if not is_within(p, own)))
    ):
        run.note("commit", f"The tests ran with your uncommitted work in {names}, which stays uncommitted.")


def _park(run: Run) -> str:
    repo, state = run.repo, run.state
    state.commit = None
    branch = state.parked.branch if state.parked else parking.branch_for(repo, run.id)
    tip = parking.tip(repo, branch)
    # A branch that the user has committed to, or stands on, is theirs and is never rewritten.
    is_ours = not state.parked or (tip == state.parked.sha and not state.parked.by_user)
    if not tip or (is_ours and not parking.is_checked_out(repo, branch)):
        sha = parking.park(repo, branch, run.start, state.tree, _message(run), replacing=tip)
        state.parked = Parked(branch=branch, sha=sha, start=run.start, tree=state.tree, tested=state.tested)
    run.trace.emit("parked", "commit", branch=branch)
    return branch
