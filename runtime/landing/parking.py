"""The branch on which work waits when it has not landed."""

from runtime.git.repo import Repo
from runtime.workspace.base import Start
from runtime.workspace.proposal import CannotLand, propose


def branch_for(repo: Repo, run_id: str) -> str:
    # A branch named `imp` leaves no room for a folder of that name.
    return f"imp-{run_id}" if tip(repo, "imp") else f"imp/{run_id}"


def tip(repo: Repo, branch: str) -> str | None:
    return repo.git.maybe("rev-parse", "--quiet", "--verify", f"refs/heads/{branch}")


def park(repo: Repo, branch: str, start: Start, tree: str, message: str, replacing: str | None) -> str:
    """The branch's last commit is the run's change and nothing else."""
    parent = start.head
    try:
        committed = propose(repo, start, tree, start.head).tree
    except CannotLand:
        # It cannot be told apart from the user's uncommitted work, so that gets a commit beneath it.
        probes = repo.trees.entries(repo.trees.of(start.head), repo.probes)
        parent = repo.trees.commit(repo.trees.edit(start.tree, probes), parent, "Your uncommitted work")
        committed = repo.trees.edit(tree, probes)
    sha = repo.trees.commit(committed, parent, message, as_user=True)
    repo.receive(sha, start.head)
    repo.git("update-ref", "-m", "imp: waiting to land", f"refs/heads/{branch}", sha, replacing or "")
    return sha


def is_checked_out(repo: Repo, branch: str) -> bool:
    return f"branch refs/heads/{branch}" in repo.git.fields("worktree", "list", "--porcelain", "-z")


def drop(repo: Repo, branch: str, sha: str) -> None:
    """Delete the branch, unless it has moved from `sha` or someone is on it."""
    if not is_checked_out(repo, branch):
        repo.git.maybe("update-ref", "-d", f"refs/heads/{branch}", sha)
