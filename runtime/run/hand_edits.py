"""What the user changes in a run's files by hand, on its way into the run's work.

The user always has a workspace of their own, since a run's is swapped for checks and undoes what its agent
may not write. Each change is a pair of trees in the run's mailbox, and the run counts those it has taken.
"""

import glob
from pathlib import Path

from runtime.base import text
from runtime.base.files import remove
from runtime.base.locks import Lock
from runtime.base.secrets import Masker
from runtime.config.templates import Prompt
from runtime.git.merge import carry
from runtime.git.repo import Repo
from runtime.run.run import Run
from runtime.run.state import RunState
from runtime.trace import mailbox
from runtime.workspace.pool import slots
from runtime.workspace.private import PrivateWorkspace
from runtime.workspace.proposal import MergeConflict


def owner(run_id: str, tree: str, by_agent: bool = False) -> str:
    """Marks a workspace as the user's. Whoever takes it next saves its files under that name."""
    return f"{run_id}.user.{tree}" + ".agent" * by_agent


def visit_lock(repo: Repo, run_id: str) -> Lock:
    """Held by the user while they have the files open, and by the run while it lands."""
    return Lock(repo.home / "runs" / run_id / "visit.lock")


def collect(repo: Repo, run_id: str) -> list[mailbox.HandEdit]:
    """All of them, also those that a killed imp missed, or that an editor saved after it had returned."""
    folder, prefix = repo.project.sessions / run_id, owner(run_id, "")
    for slot in slots(repo.home):
        if (slot.load().unsaved_by or "").startswith(prefix) and slot.lock.take():
            slot.load()
            PrivateWorkspace(repo, slot).close()
    for rescued in sorted(repo.home.glob(f"runs/{glob.escape(prefix)}*/rescued"), key=_written):
        before, _, agent = rescued.parent.name.removeprefix(prefix).partition(".")
        mailbox.add_edit(folder, mailbox.HandEdit(before, rescued.read_text(), bool(agent)))
        remove(rescued.parent)
    return mailbox.read_edits(folder)


def applied(repo: Repo, tree: str, edits: list[mailbox.HandEdit]) -> str:
    """Where both have changed a line, the user's version wins."""
    for before, after, _ in edits:
        tree = carry(repo.trees, before, tree, after).tree
    return tree


def take(repo: Repo, state: RunState, edits: list[mailbox.HandEdit]) -> None:
    """Make the edits that are new part of the run's work."""
    trees, team = repo.trees, state.team
    for edit in edits[state.edits_taken :]:
        work, paths = state.work.tree, trees.changes(edit.before, edit.after).keys()
        state.work.tree, conflicts = carry(trees, edit.before, work, edit.after)
        if conflicts:
            team.owed.append(redo_prompt(repo, edit.before, work, conflicts))
        if parked := state.landing.parked:
            parked.tree, parked.withheld = (
                applied(repo, parked.tree, [edit]),
                sorted({*parked.withheld, *paths}),
            )
        # To the gates it is the builder's work, and a review from before it no longer holds.
        team.touched.setdefault("builder", set()).update(paths)
        team.reported.update(paths)
        team.edits += 1
        state.verdicts.is_taken_over |= edit.by_agent
    state.edits_taken = len(edits)


def redo_prompt(repo: Repo, before: str, work: str, conflicts: list[str]) -> str:
    """Asks the builder to make its change again, in files where the user's version has replaced it."""
    trees, root = repo.trees, repo.project.root
    theirs = {path: trees.entry(work, path) for path in conflicts}
    patch = text.shorten(Masker(root).text(trees.patch(before, trees.edit(before, theirs))), 40_000)
    return Prompt("follow_ups/conflict", files=repo.listing(conflicts, 50), patch=patch).render(root)


async def wait_for_user(run: Run) -> None:
    """Afterwards its files stay closed to them, until `let_user_in` or the run's end."""
    run.let_user_in()
    lock = visit_lock(run.work.repo, run.spec.id)
    if not lock.take():
        run.log.note("visit", "You have the run's files open. It goes on when you leave them.", warning=True)
        await lock.wait()
    run.let_user_in = run.work.on_close.callback(lock.release)


async def keep_user_out(run: Run) -> None:
    """Before a landing. Edits that have not been judged send the run through its steps again."""
    await wait_for_user(run)
    if len(collect(run.work.repo, run.spec.id)) > run.state.edits_taken:
        raise MergeConflict("You have changed the run's files, so the work is judged again.")


def _written(file: Path) -> float:
    return file.stat().st_mtime
