"""Making a run's change in the user's branch, index and working tree, each on top of what it holds."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from runtime.base import text
from runtime.git.checkout_lock import checkout_holder
from runtime.git.command import GitError
from runtime.git.index import PrivateIndex
from runtime.git.journal import Obstacle, wait_for_index
from runtime.git.letter_case import is_spelled, twins
from runtime.git.merge import carry
from runtime.git.repo import Repo
from runtime.git.transaction import Commit, change_checkout
from runtime.workspace.base import Start
from runtime.workspace.proposal import CannotLand, Proposal


class Sides(NamedTuple):
    """The three trees that a landing leaves."""

    commit: str
    staged: str
    files: str


class Link(BaseModel):
    """The checkout as it will be, once the commits that are drafted so far have landed."""

    commit: str | None
    staged: str
    files: str
    subject: str = ""


class Stamp(Protocol):
    """imp's own edit to each side. It is made after the merge, so it never conflicts."""

    paths: Sequence[str]

    def __call__(self, sides: Sides) -> Sides: ...


def check_ready(repo: Repo) -> None:
    if under_way := repo.under_way():
        raise CannotLand(f"{under_way.capitalize()} is under way in the checkout.")
    if holder := checkout_holder(repo.project):
        raise CannotLand(f"The run {holder} is working in the checkout.")
    try:
        wait_for_index(repo.git_dir)
    except Obstacle as obstacle:
        raise CannotLand(str(obstacle)) from None


def make_commit(repo: Repo, tree: str, parents: Sequence[str], message: str) -> str:
    """A commit by the user, signed if theirs are, in their repository but on no branch yet."""
    signed = repo.git.maybe("config", "--type=bool", "commit.gpgSign") == "true"
    options = [*(word for parent in parents for word in ("-p", parent)), *(["-S"] if signed else [])]
    sha = repo.trees.git("commit-tree", *options, tree, stdin=message.encode(errors="replace"))
    repo.receive(sha, next(iter(parents), None))
    return sha


def begin(
    repo: Repo,
    checkout: PrivateIndex,
    head: str | None,
    tip: str,
    changes: Sequence[tuple[str, str]],
    stamped: Sequence[str],
) -> Link:
    """The checkout as it is, for changes that turn `head` into the tree `tip`."""
    trees, staged = repo.trees, checkout.tree()
    repo.capture(checkout)
    touched = {path for pair in (*changes, (tip, trees.of(head))) for path in trees.changes(*pair)}
    files = read_files(repo, checkout, [*touched, *stamped])
    # A rename of the user's takes a change to a path that has not been read yet.
    reached = {path for pair in changes for path in trees.changes(files, carry(trees, *pair, files).tree)}
    if reached - touched:
        files = read_files(repo, checkout, reached - touched)
    return Link(commit=head, staged=staged, files=files)


def draft(
    repo: Repo, start: Start, tree: str, proposal: Proposal, message: str, stamps: Sequence[Stamp], link: Link
) -> Link:
    """One more commit, on no branch yet. A change that is already in the files or the index is left alone."""
    trees = repo.trees
    with explaining(repo):
        unstaged = {path: old for path, old in proposal.adopted.items() if not trees.entry(link.staged, path)}
        new_index = carry(trees, start.tree, tree, trees.edit(link.staged, unstaged))
        new_files = carry(trees, start.tree, tree, link.files)
        if conflicts := new_files.conflicts or new_index.conflicts:
            raise CannotLand(f"The change conflicts with your uncommitted work in {repo.listing(conflicts)}.")
        sides = Sides(proposal.tree, new_index.tree, new_files.tree)
        for stamp in stamps:
            sides = stamp(sides)
        check_room(repo, link.files, sides.files)
        sha = make_commit(repo, sides.commit, [link.commit] if link.commit else [], message)
    return Link(commit=sha, staged=sides.staged, files=sides.files, subject=text.headline(message))


def finish(repo: Repo, checkout: PrivateIndex, first: Link, last: Link) -> None:
    """Move the files, the index and the branch, all or none."""
    assert last.commit
    repo.receive(repo.trees.commit(last.staged, last.commit, "index"), last.commit)
    commit = Commit(last.commit, first.commit, f"imp: {last.subject}", (first.staged, last.staged))
    change_checkout(repo, checkout, last.files, commit)
    repo.git.run("update-index", "-q", "--refresh")


@contextmanager
def explaining(repo: Repo) -> Iterator[None]:
    try:
        yield
    except (GitError, Obstacle) as error:
        raise CannotLand(f"{str(error).rstrip('.')}.") from error
    except OSError as error:
        raise CannotLand(f"The checkout could not be written: {_fault(repo, error)}.") from error


def read_files(repo: Repo, checkout: PrivateIndex, paths: Iterable[str]) -> str:
    """The working tree with these paths read from disk, even those that git was told to overlook."""
    return checkout.reread(path for path in paths if not (repo.top / path / ".git").exists())


def check_room(repo: Repo, files: str, target: str) -> None:
    """git overwrites an ignored file or folder that stands where a new file must go. imp does not."""
    changes = repo.trees.changes(files, target)
    leaving = {repo.top / path for path, change in changes.items() if not change.new}
    doubles = twins(changes)
    for path in (path for path, change in changes.items() if not change.old):
        file = repo.top / path
        in_the_way = [folder for folder in file.parents if folder.is_symlink() or folder.is_file()]
        if file.is_dir() and not file.is_symlink():
            in_the_way += [item for item in file.rglob("*") if item.is_symlink() or not item.is_dir()]
        elif os.path.lexists(file) and not in_the_way and (path not in doubles or is_spelled(repo.top, path)):
            in_the_way.append(file)
        if blockers := [repo.path_of(item) for item in in_the_way if item not in leaving]:
            raise CannotLand(f"Your {repo.listing(blockers)} stands where the change puts {path}.")


def _fault(repo: Repo, error: OSError) -> str:
    files = [
        Path(os.fsdecode(name)) for name in (error.filename, error.filename2) if isinstance(name, str | Path)
    ]
    own = [repo.path_of(file) for file in files if not file.is_relative_to(repo.journal.folder)]
    return f"{error.strerror or error}" + (f" ({repo.in_project(own[0])})" if own else "")
