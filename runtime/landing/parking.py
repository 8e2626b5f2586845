"""The branch on which work waits when it has not landed."""

from dataclasses import replace

from runtime.base.errors import ImpError
from runtime.git.merge import carry
from runtime.git.repo import Repo
from runtime.landing.target import Parked
from runtime.workspace.base import Start
from runtime.workspace.proposal import draft


def branch_for(repo: Repo, run_id: str) -> str:
    # A branch named `imp` leaves no room for a folder of that name.
    return f"imp-{run_id}" if tip(repo, "imp") else f"imp/{run_id}"


def tip(repo: Repo, branch: str) -> str | None:
    return repo.git.maybe("rev-parse", "--quiet", "--verify", f"refs/heads/{branch}")


def shareable(repo: Repo, start: Start, tree: str, private: set[str]) -> tuple[str, list[str]]:
    """The run's change on its commit, less the files that are `private` or mixed with uncommitted work.

    A branch may be pushed, so those stay in the checkpoints. Returns them too.
    """
    trees, proposal = repo.trees, draft(repo, start, tree, start.head)
    changes = trees.changes(trees.of(start.head), proposal.tree)
    undone = {path: changes[path].old for path in private & changes.keys()}
    return trees.edit(proposal.tree, undone), sorted({*undone, *proposal.adopted, *proposal.conflicts})


def change_of(repo: Repo, parked: Parked) -> tuple[Start, str]:
    """The work that waits, as a snapshot and a tree, with what the user has committed to its branch."""
    trees, last = repo.trees, tip(repo, parked.branch) or parked.sha
    is_kept = trees.has(parked.tree) and trees.has(parked.start.tree)
    if is_kept and last == parked.sha:
        return parked.start, parked.tree
    if not parked.withheld:  # what the branch adds is the change
        base = repo.git.maybe("merge-base", "HEAD", last)
        return replace(parked.start, head=base, tree=trees.of(base)), trees.of(last)
    lacks = f"{parked.branch} lacks the run's change to {repo.listing(parked.withheld)}"
    if not is_kept:
        raise ImpError(f"{lacks}, and the checkpoints are gone. Merge the branch to take the rest.")
    merged = carry(trees, trees.of(parked.sha), trees.of(last), parked.tree)
    if merged.conflicts:
        names = repo.listing(merged.conflicts)
        raise ImpError(f"{lacks}, and your commits there conflict with it in {names}. Take those back first.")
    return parked.start, merged.tree


def park(repo: Repo, branch: str, parent: str | None, tree: str, message: str, replacing: str | None) -> str:
    sha = repo.trees.commit(tree, parent, message, as_user=True)
    repo.receive(sha, parent)
    repo.git("update-ref", "-m", "imp: waiting to land", f"refs/heads/{branch}", sha, replacing or "")
    return sha


def is_checked_out(repo: Repo, branch: str) -> bool:
    return f"branch refs/heads/{branch}" in repo.git.fields("worktree", "list", "--porcelain", "-z")


def drop(repo: Repo, branch: str, sha: str) -> None:
    """Delete the branch, unless it has moved from `sha` or someone is on it."""
    if not is_checked_out(repo, branch):
        repo.git.maybe("update-ref", "-d", f"refs/heads/{branch}", sha)
