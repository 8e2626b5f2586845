"""The commit that a run's change would make, without the user's uncommitted work."""

from dataclasses import dataclass

from runtime.base.errors import ImpError
from runtime.git.merge import carry
from runtime.git.repo import Repo
from runtime.git.trees import Entry
from runtime.workspace import uncommitted
from runtime.workspace.base import Start


class CannotLand(ImpError):
    """The checkout is as it was. The message is a sentence that says why."""


class MergeConflict(CannotLand):
    """The work does not go with the commits made meanwhile. A builder could mend that."""


@dataclass(frozen=True)
class Proposal:
    """The commit that a run's change would make on the branch as it is now."""

    head: str | None
    tree: str
    adopted: dict[str, Entry]  # untracked files that the run edited, as the user had them


def propose(repo: Repo, start: Start, tree: str, head: str | None) -> Proposal:
    trees, onto = repo.trees, repo.trees.of(head)
    merged = carry(trees, start.tree, tree, onto)
    adopted = {}
    if merged.conflicts:
        # An edit to a file that was never committed has nothing to apply to, so the file goes in whole.
        changes = trees.changes(start.tree, tree)
        for path in changes.keys() & merged.conflicts:
            is_new = not (trees.entry(onto, path) or trees.entry(trees.of(start.head), path))
            if (
                (old := changes[path].old)
                and is_new
                and (not head or uncommitted.is_edit(trees, changes[path]))
            ):
                adopted[path] = old
        merged = carry(trees, start.tree, tree, trees.edit(onto, adopted))
    if merged.conflicts:
        names = repo.listing(merged.conflicts)
        if head != start.head:
            raise MergeConflict(f"The change conflicts with the commits made meanwhile in {names}.")
        raise CannotLand(f"The change conflicts with your uncommitted work in {names}.")
    return Proposal(head, merged.tree, adopted)
