"""The commit that a run's change would make, without the user's uncommitted work."""

from collections.abc import Sequence
from dataclasses import dataclass

from runtime.base.errors import ImpError
from runtime.git.merge import carry
from runtime.git.repo import Repo
from runtime.git.trees import Entry
from runtime.workspace import uncommitted
from runtime.workspace.base import Start


class CannotLand(ImpError):
    """The checkout is as it was. The message is a sentence that says why."""


class UnreadSteer(CannotLand):
    """The user has said something that the work's author has yet to read."""


class MergeConflict(CannotLand):
    """The work does not go with the commits made meanwhile. A builder could mend that."""


@dataclass(frozen=True)
class Proposal:
    """The commit that a run's change would make on the branch as it is now."""

    head: str | None
    tree: str
    adopted: dict[str, Entry]  # untracked files that the run changed or deleted, as the user had them
    conflicts: Sequence[str] = ()  # where the tree lacks the run's change


def propose(repo: Repo, start: Start, tree: str, head: str | None) -> Proposal:
    proposal = draft(repo, start, tree, head)
    if proposal.conflicts:
        names = repo.listing(proposal.conflicts)
        if head != start.head:
            raise MergeConflict(f"The change conflicts with the commits made meanwhile in {names}.")
        raise CannotLand(f"The change conflicts with your uncommitted work in {names}.")
    return proposal


def draft(repo: Repo, start: Start, tree: str, head: str | None) -> Proposal:
    """As much of it as does not conflict."""
    trees, onto = repo.trees, repo.trees.of(head)
    merged = carry(trees, start.tree, tree, onto)
    # A change to a file that was never committed has nothing to apply to, so the file goes in whole.
    untracked = uncommitted.never_committed(trees, start, head)
    adopted = {
        path: untracked[path]
        for path, change in (trees.changes(start.tree, tree) if untracked else {}).items()
        if path in untracked and (path in merged.conflicts or not change.new)
    }
    if adopted:
        merged = carry(trees, start.tree, tree, trees.edit(onto, adopted))
    return Proposal(head, merged.tree, adopted, merged.conflicts)
