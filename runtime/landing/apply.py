"""Making a run's change in the user's branch, index and working tree, each on top of what it holds."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from runtime.base import text
from runtime.git.checkout_lock import checkout_holder
from runtime.git.command import GitError
from runtime.git.index import PrivateIndex
from runtime.git.merge import carry
from runtime.git.repo import Repo
from runtime.workspace.base import Start
from runtime.workspace.proposal import CannotLand, Proposal


class Sides(NamedTuple):
    """The three trees that a landing leaves."""

    commit: str
    staged: str
    files: str


class Stamp(Protocol):
    """imp's own edit to each side. It is made after the merge, so it never conflicts."""

    paths: Sequence[str]

    def __call__(self, sides: Sides) -> Sides: ...


def check_ready(repo: Repo) -> None:
    if under_way := repo.under_way():
        raise CannotLand(f"{under_way.capitalize()} is under way in the checkout.")
    if holder := checkout_holder(repo.project):
        raise CannotLand(f"The run {holder} is working in the checkout.")
    lock, deadline = repo.git_dir / "index.lock", time.monotonic() + 2
    while lock.exists():  # editors hold it for a moment at a time
        if time.monotonic() > deadline:
            raise CannotLand(f"{lock} exists: another git is at work, or crashed and left it.")
        time.sleep(0.05)


def _commit(repo: Repo, tree: str, parent: str | None, message: str) -> str:
    """A commit by the user, signed if theirs are, in their repository but on no branch yet."""
    signed = repo.git.maybe("config", "--type=bool", "commit.gpgSign") == "true"
    options = [*(["-p", parent] if parent else []), *(["-S"] if signed else [])]
    sha = repo.trees.git("commit-tree", *options, tree, stdin=message.encode(errors="replace"))
    repo.receive(sha, parent)
    return sha


def land(
    repo: Repo,
    start: Start,
    tree: str,
    proposal: Proposal,
    message: str,
    stamps: Sequence[Stamp],
    before_writing: Callable[[str], None],
) -> str:
    """Returns the new commit.

    Each of the three writes leaves a change that is already there alone, so a killed landing can be
    done again.
    """
    trees = repo.trees
    try:
        with repo.checkout() as checkout:
            staged = checkout.tree()
            repo.capture(checkout)
            touched = trees.changes(start.tree, tree).keys() | trees.changes(
                proposal.tree, trees.of(proposal.head)
            )
            files = read_files(repo, checkout, [*touched, *(path for each in stamps for path in each.paths)])
            unstaged = {path: old for path, old in proposal.adopted.items() if not trees.entry(staged, path)}
            new_index = carry(trees, start.tree, tree, trees.edit(staged, unstaged))
            new_files = carry(trees, start.tree, tree, files)
            if conflicts := new_files.conflicts or new_index.conflicts:
                raise CannotLand(
                    f"The change conflicts with your uncommitted work in {repo.listing(conflicts)}."
                )
            sides = Sides(proposal.tree, new_index.tree, new_files.tree)
            for stamp in stamps:
                sides = stamp(sides)
            committed, index, target = sides
            check_room(repo, files, target)

            sha = _commit(repo, committed, proposal.head, message)
            repo.receive(trees.commit(index, sha, "index"), sha)
            before_writing(sha)
            _move_index(repo, staged, index)
            try:
                checkout.move(target)
                reason = f"imp: {text.headline(message)}"
                try:
                    repo.git("update-ref", "-m", reason, "HEAD", sha, proposal.head or "")
                except GitError:
                    checkout.move(files)
                    raise
            except GitError:
                with suppress(GitError):
                    _move_index(repo, index, staged)
                raise
    except GitError as error:
        raise CannotLand(f"{str(error).rstrip('.')}.") from error
    repo.git.run("update-index", "-q", "--refresh")
    return sha


def read_files(repo: Repo, checkout: PrivateIndex, paths: Iterable[str]) -> str:
    """The working tree with these paths read from disk, even those that git was told to overlook."""
    return checkout.reread(path for path in paths if not (repo.top / path / ".git").exists())


def check_room(repo: Repo, files: str, target: str) -> None:
    """git overwrites an ignored file or folder that stands where a new file must go. imp does not."""
    changes = repo.trees.changes(files, target)
    leaving = {repo.top / path for path, change in changes.items() if not change.new}
    for path in (path for path, change in changes.items() if not change.old):
        file = repo.top / path
        in_the_way = [folder for folder in file.parents if folder.is_symlink() or folder.is_file()]
        if file.is_dir() and not file.is_symlink():
            in_the_way += [item for item in file.rglob("*") if item.is_symlink() or not item.is_dir()]
        elif os.path.lexists(file) and not in_the_way:
            in_the_way.append(file)
        if blockers := [repo.path_of(item) for item in in_the_way if item not in leaving]:
            raise CannotLand(f"Your {repo.listing(blockers)} stands where the change puts {path}.")


def _move_index(repo: Repo, old: str, new: str) -> None:
    repo.trees.git("read-tree", "-m", "-i", old, new)
