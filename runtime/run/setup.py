"""The `setup` phase: a workspace that holds the user's files, and on a resume the run's work as well."""

from dataclasses import replace
from pathlib import Path

from runtime.agents import writes
from runtime.agents.turn import record_usage
from runtime.base import locks, text
from runtime.base.errors import ImpError
from runtime.base.files import remove
from runtime.config.commands import check_commands
from runtime.git import checkout_lock, litter
from runtime.git.merge import carry
from runtime.landing.pulls.remote import Remote
from runtime.plan.words import number_of
from runtime.project import Project
from runtime.run import hand_edits
from runtime.run.run import Run
from runtime.trace.mailbox import HandEdit
from runtime.trace.recorder import RunEnded
from runtime.verify import holdout, secrets
from runtime.verify.preparation import SetupFailed
from runtime.verify.runners.run import gist
from runtime.workspace import isolation
from runtime.workspace.base import Start
from runtime.workspace.carried import Carried, snapshot
from runtime.workspace.in_place import InPlace
from runtime.workspace.private import PrivateWorkspace, rescue_file


def probes_due(run: Run) -> list[str]:
    """By name, as the checkout has them now."""
    own = run.spec.job.task or number_of(run.spec.brief.path or "")
    return [probe.name for probe in holdout.due(run.work.repo.project, own, holdout.plan_for(run.work))]


async def open_workspace(run: Run, take_in: bool = True, held: PrivateWorkspace | None = None) -> None:
    """Without `take_in`, a resumed run keeps the snapshot that it had."""
    run.state.landing.is_accepted &= not take_in
    async with run.log.phase("setup", "Prepare the workspace", "git"):
        for name, session in run.state.every_session():
            record_usage(run.team, name, session, failed=True)
        await hand_edits.wait_for_user(run)
        if take_in:  # else it is about to land
            run.let_user_in()
        edits = hand_edits.collect(run.work.repo, run.spec.id)
        if run.spec.in_place:
            await _open_in_place(run)
        else:
            await _open_private(run, held or await _isolated_workspace(run), take_in, edits)
        run.work.lay_out_notes()
        try:
            if not run.spec.in_place:
                await run.checks.set_up()
            await run.checks.surroundings.try_services()
        except SetupFailed as failure:
            why = run.checks.refusal() or gist(failure.result)
            raise RunEnded("failed", f"`checks.setup` failed before any agent began: {why}") from None


async def _isolated_workspace(run: Run) -> PrivateWorkspace:
    work = run.work
    work.isolation = await isolation.choose(work.repo, run.team.settings, run.checks.at_start.values())
    if not work.isolation.sandbox:
        why = f"This run has no sandbox ({work.isolation.why_none}), so its programs can write anywhere."
        run.log.note("sandbox", why, warning=True)
    return await work.take_workspace()


async def _open_private(run: Run, workspace: PrivateWorkspace, take_in: bool, edits: list[HandEdit]) -> None:
    work, state, repo = run.work, run.work.state, run.work.repo
    work.workspace, state.slot = workspace, workspace.slot.number
    workspace.commits_to = run.spec.pull.branch if run.spec.pull else None
    async with locks.holding(repo.home / "checkout.lock"):  # never halfway through a landing
        now, chosen = _snapshot(run)
    if (pull := run.spec.remote_start) and take_in:  # only the ignored files are the user's
        own, now = now, Remote(repo, run.team.settings.forge).start(pull)
        state.is_like_checkout = now.tree == own.tree
    if state.start is None:
        state.start, state.tree = now, now.tree
    else:
        if not (repo.trees.has(state.tree) and repo.trees.has(state.start.tree)):
            raise ImpError(f"The run's checkpoints are gone from {repo.home}. Start a new run.")
        judge_rescued(run)
    if not run.state.landing.commit:
        hand_edits.take(repo, run.state, edits)
        run.state.edits_tried = len(edits)
    if take_in:
        _take_in(run, now)
    if pull:
        state.probes = probes_due(run)
    run.save()
    workspace.fill(work.start, state.tree, chosen)
    if not state.is_like_checkout:  # the checkout may lack the project's first tests
        workspace.restore(work.start.tree)
        detected = check_commands(Project(workspace.root), run.checks.settings)
        run.checks.at_start = detected | run.checks.at_start
        workspace.restore(state.tree)
    if chosen.unreadable:
        unreadable = f"Left out, since you may not read it: {repo.listing(chosen.unreadable)}."
        run.log.note("workspace", unreadable, warning=True)
    if missing := sorted({*chosen.too_large} - workspace.ignored_paths()):
        large = f"Too large to copy: {repo.listing(missing)}. `checks.copy_ignored` copies them anyway."
        run.log.note("workspace", large, warning=True)


def judge_rescued(run: Run) -> None:
    """Take in what an agent had written when its run was killed."""
    rescued = rescue_file(run.work.repo.home, run.work.key)
    if run.team.state.writing:
        writes.judge(run.team, rescued.read_text() if rescued.exists() else run.tree)
    remove(rescued)


async def _open_in_place(run: Run) -> None:
    def on_save(folder: Path, paths: list[str]) -> None:
        run.log.note("saved", f"Saved {text.listing(paths)} in {folder} before undoing the change.")
        run.log.remark("saved", f"What imp undid in the checkout is saved under {folder.parent}.")

    work, state, repo = run.work, run.work.state, run.work.repo
    async with locks.holding(repo.home / "checkout.lock"):
        now, chosen = _snapshot(run)
        checkout_lock.hold_checkout(repo.project, run.spec.id)
        work.on_close.callback(checkout_lock.release_checkout, repo.project)
    nested = {path for path in chosen.paths if (repo.top / path / ".git").exists()}
    small = {path for path in chosen.paths - nested if not litter.is_dependencies(repo.top / path)}
    work.workspace = InPlace(repo, run.spec.id, small, on_save)
    if run.team.state.writing:
        writes.settle(run.team)
    elif state.start is None:
        state.start, state.tree = now, now.tree
    else:
        # The checkout holds the run's work and the user's fixes. The fixes are not the run's to commit.
        state.start = replace(now, tree=carry(repo.trees, state.tree, now.tree, state.start.tree).tree)
        state.tree = now.tree


def _snapshot(run: Run) -> tuple[Start, Carried]:
    repo, checks, state = run.work.repo, run.checks, run.work.state
    if holder := checkout_lock.checkout_holder(repo.project):
        raise ImpError(f"The run {holder} is working in the checkout. Wait for it, or `imp stop {holder}`.")
    if run.spec.job.serves_plan:
        # An earlier task may have brought the project's first tests.
        checks.at_start = check_commands(repo.project, checks.settings)
    state.probes, has_setup = probes_due(run), "setup" in checks.at_start
    now, chosen = snapshot(
        repo, in_place=run.spec.in_place, has_setup=has_setup, also=checks.settings.copy_ignored
    )
    state.ignored_digest = chosen.digest(repo.top)
    state.rebuild |= chosen.has_built_code
    run.log.mask.add_files(secrets.files_of(repo))
    return now, chosen


def _take_in(run: Run, now: Start) -> None:
    """Move the run's work onto the user's files as they are now. Where both changed a line, theirs wins."""
    state, repo, log = run.work.state, run.work.repo, run.log
    before, work = run.work.start.tree, state.tree
    merged = carry(repo.trees, before, work, now.tree)
    state.start, state.tree = now, merged.tree
    if changed := repo.trees.changes(before, now.tree):
        whose = "the" if run.spec.remote_start or run.spec.job.in_goal else "your"
        log.note("resume", f"Took in {whose} changes to {repo.listing(changed)}.")
    if merged.conflicts:
        names = repo.listing(merged.conflicts, 50)
        redo = f"Your version of {names} replaces the run's; the builder will redo its part."
        log.note("resume", redo, warning=True)
        run.team.state.owed.append(hand_edits.redo_prompt(repo, before, work, merged.conflicts))
