"""The `setup` phase: a workspace that holds the user's files, and on a resume the run's work as well."""

from dataclasses import replace
from pathlib import Path

from runtime.agents import writes
from runtime.agents.turn import record_usage
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import remove
from runtime.base.globs import Globs
from runtime.base.secrets import is_env_file
from runtime.config.detect.node import overdue_install
from runtime.config.settings import check_commands
from runtime.git import litter
from runtime.git.merge import carry
from runtime.git.repo import Repo
from runtime.plan.words import number_of
from runtime.run.run import Run, RunEnded
from runtime.verify import checking
from runtime.verify.due import due_probes
from runtime.workspace import carried, handoff, locks
from runtime.workspace.base import Start
from runtime.workspace.in_place import InPlace
from runtime.workspace.pool import MOST_WORKSPACES, take_slot
from runtime.workspace.private import PrivateWorkspace, rescue_file


def probes_due(run: Run) -> list[str]:
    """By name, as the checkout has them now."""
    own = run.state.job.task or number_of(run.state.brief or "")
    return [probe.name for probe in due_probes(run.repo.project, own)]


def snapshot(
    repo: Repo, *, in_place: bool, has_setup: bool, also: list[str]
) -> tuple[Start, carried.Carried]:
    with repo.checkout() as checkout:
        head, branch, tree = repo.head(), repo.branch(), repo.capture(checkout)
        chosen = carried.choose(repo, checkout, dependencies=not (has_setup or in_place), also=Globs(also))
        if not in_place:
            tree = checkout.forget(repo.trees.entries(tree, repo.probes))
    return Start(head, branch, tree), chosen


async def open_workspace(run: Run, take_in: bool = True) -> None:
    """Without `take_in`, a resumed run keeps the snapshot that it had."""
    async with run.phase("setup", "code", "git", "Prepare the workspace"):
        for name, seat in run.state.every_seat():
            record_usage(run, name, seat, failed=True)
        await (_open_in_place(run) if run.state.in_place else _open_private(run, take_in))
        handoff.lay_out(run)
        if not run.state.in_place and (failed := await checking.run_setup(run, run.state.tree)):
            raise RunEnded("failed", f"`checks.setup` failed before any agent began: {checking.gist(failed)}")


async def private_workspace(run: Run) -> PrivateWorkspace:
    def on_full() -> None:
        run.note("workspace", f"All {MOST_WORKSPACES} workspaces are in use; waiting for one.", warning=True)

    workspace = PrivateWorkspace(run.repo, await take_slot(run.repo.home, run.id, run.state.slot, on_full))
    run.on_close.callback(workspace.close)
    workspace.rescue()
    return workspace


async def _open_private(run: Run, take_in: bool) -> None:
    state = run.state
    held = getattr(run, "workspace", None)  # after a clash, the run has one already
    run.workspace = workspace = held if isinstance(held, PrivateWorkspace) else await private_workspace(run)
    state.slot = workspace.slot.number
    async with locks.holding(run.repo.home / "checkout.lock"):  # never halfway through a landing
        now, chosen = _snapshot(run)
    if state.start is None:
        state.start, state.tree = now, now.tree
    else:
        if not (run.repo.trees.has(state.tree) and run.repo.trees.has(state.start.tree)):
            raise ImpError(f"The run's checkpoints are gone from {run.repo.home}. Start a new run.")
        judge_rescued(run)
        if take_in:
            _take_in(run, now)
    run.save()
    workspace.fill(run.start, state.tree, chosen.paths, setup="setup" in run.commands)
    if chosen.too_large:
        names = text.listing([run.repo.in_project(path) for path in chosen.too_large])
        run.note(
            "workspace",
            f"Too large to copy: {names}. `checks.copy_ignored` copies them anyway.",
            warning=True,
        )


def judge_rescued(run: Run) -> None:
    """Take in what an agent had written when its run was killed."""
    rescued = rescue_file(run.repo.home, run.key)
    if run.state.writing:
        writes.judge(run, rescued.read_text() if rescued.exists() else run.state.tree)
    remove(rescued)


async def _open_in_place(run: Run) -> None:
    def on_save(folder: Path, paths: list[str]) -> None:
        run.note(
            "saved", f"Saved {text.listing(paths)} in {folder} before undoing the change.", folder=str(folder)
        )
        run.remark("saved", f"What imp undid in the checkout is saved under {folder.parent}.")

    state, project = run.state, run.repo.project
    async with locks.holding(run.repo.home / "checkout.lock"):
        now, chosen = _snapshot(run)
        locks.hold_checkout(project, run.id)
        run.on_close.callback(locks.release_checkout, project)
    nested = {path for path in chosen.paths if (run.repo.top / path / ".git").exists()}
    small = {path for path in chosen.paths - nested if not litter.is_dependencies(run.repo.top / path)}
    run.workspace = InPlace(run.repo, run.id, small, on_save)
    if state.writing:
        writes.settle(run)
    elif state.start is None:
        state.start, state.tree = now, now.tree
    else:
        # The checkout holds the run's work and the user's fixes. The fixes are not the run's to commit.
        state.start = replace(now, tree=carry(run.repo.trees, state.tree, now.tree, state.start.tree).tree)
        state.tree = now.tree


def _snapshot(run: Run) -> tuple[Start, carried.Carried]:
    if holder := locks.checkout_holder(run.repo.project):
        raise ImpError(f"The run {holder} is working in the checkout. Wait for it, or `imp stop {holder}`.")
    also, project = run.settings.checks.copy_ignored, run.repo.project
    if run.state.job.in_goal or run.state.job.task is not None:
        # An earlier task may have brought the project's first tests, or dependencies that nobody installed.
        run.commands = check_commands(project, run.settings.checks)
        if run.settings.checks.setup is None and (install := overdue_install(project.root)):
            run.commands = {"setup": install, **run.commands}
    run.state.probes = probes_due(run)
    now, chosen = snapshot(
        run.repo, in_place=run.state.in_place, has_setup="setup" in run.commands, also=also
    )
    run.state.ignored_digest = chosen.digest(run.repo.top)
    run.mask.add_files(run.repo.top / path for path in chosen.paths if is_env_file(path))
    return now, chosen


def _take_in(run: Run, now: Start) -> None:
    """Move the run's work onto the user's files as they are now. Where both changed a line, theirs wins."""
    state, repo = run.state, run.repo
    before, work = run.start.tree, state.tree
    merged = carry(repo.trees, before, work, now.tree)
    state.start, state.tree = now, merged.tree
    if changed := [path for path in repo.trees.changes(before, now.tree) if path != repo.floor]:
        run.note("resume", f"Took in your changes to {text.listing([repo.in_project(p) for p in changed])}.")
    if merged.conflicts:
        theirs = {path: repo.trees.entry(work, path) for path in merged.conflicts}
        patch = text.shorten(repo.trees.patch(before, repo.trees.edit(before, theirs)), 40_000)
        names = text.listing([repo.in_project(path) for path in merged.conflicts], 50)
        run.note(
            "resume",
            f"Your version of {names} replaces the run's; the builder will redo its part.",
            warning=True,
        )
        state.owed.append(
            f"The user changed the same lines as you in {names}, and those files now hold their version. "
            "Keep what they did, and make your change again where it is still needed. It "
            f"was:\n\n{run.mask.text(patch)}"
        )
