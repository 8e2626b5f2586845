"""Drafting a change to the checkout, for the journal to carry out."""

import errno
import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runtime.git.command import GitError, nul_joined
from runtime.git.index import PrivateIndex
from runtime.git.journal import Obstacle, Plan
from runtime.git.letter_case import twins
from runtime.git.repo import Repo
from runtime.git.swap import Swap, as_on_disk, duplicate, fingerprint, merged
from runtime.git.trees import Change, Entry


class Commit(NamedTuple):
    sha: str
    parent: str | None
    reason: str  # for the reflog
    staged: tuple[str, str]  # the index's tree, before and after


def change_checkout(
    repo: Repo, checkout: PrivateIndex, target: str, commit: Commit | None = None, is_saved: bool = False
) -> None:
    """Turn the captured files into `target`, and move the index and the branch to `commit`.

    `is_saved`: there is a copy of each file, so one may lose what its filter hides from git.
    """
    trees, journal, plan = repo.trees, repo.journal, Plan()
    changes = {
        path: Change(*(each if each and each.mode != "160000" else None for each in change))
        for path, change in trees.changes(checkout.tree(), target).items()
    }
    renames = trees.renames(checkout.tree(), target)
    with journal.opened():
        hidden = _draft_index(repo, checkout, changes, commit, plan) if commit else set()
        changes = {path: change for path, change in changes.items() if any(change) and path not in hidden}
        before = {path: fingerprint(repo.top / path) for path in changes if changes[path].old}
        if edited := checkout.edited(path for path in before if before[path]):
            raise Obstacle(f"You changed {repo.listing(edited)} just as the change was being made in it.")
        drafts = _draft_files(repo, checkout, changes)
        # Each file that is there, and the path that takes its place.
        heirs = {path: renames.get(path, path) for path in before if before[path]}
        for path in checkout.filtered(heirs):
            heir = heirs[path]
            new = changes[heir].new if heir in drafts else None
            if not (_keep_unfiltered(repo, path, changes[path].old, new, drafts.get(heir)) or is_saved):
                raise Obstacle(
                    f"Your {repo.in_project(path)} holds what a git filter leaves out of commits, such as a "
                    "notebook's outputs, and the change would lose that. Copy what you need, and clear it."
                )
        for path, heir in heirs.items():
            if heir in drafts:
                _keep_mode(repo.top / path, drafts[heir], changes[path].old, changes[heir].new)
        doubles = twins(changes)
        for number, path in enumerate(sorted(changes, key=lambda path: path in drafts)):
            spare = journal.spare("new", number)
            if path in drafts:
                drafts[path].rename(spare)
            old_blob, new_blob = (each.oid if each else None for each in changes[path])
            plan.swaps.append(
                Swap(path, before.get(path), fingerprint(spare), old_blob, new_blob, path in doubles)
            )
        for folder in {
            str(folder)
            for path in changes
            if changes[path].old or path not in doubles
            for folder in Path(path).parents
        }:
            if (repo.top / folder).is_dir() and not (repo.top / folder).is_symlink():
                plan.folders[folder] = stat.S_IMODE((repo.top / folder).stat().st_mode)
        journal.carry_out(plan)


def _draft_index(
    repo: Repo, checkout: PrivateIndex, changes: Mapping[str, Change], commit: Commit, plan: Plan
) -> set[str]:
    """Returns the changed paths that a sparse checkout leaves off the disk."""
    old, new = (repo.journal.spare(side, "index") for side in ("old", "new"))
    git = repo.trees.git.using(GIT_INDEX_FILE=new)
    if (repo.git_dir / "index").exists():
        duplicate(repo.git_dir / "index", old)
        shutil.copy2(old, new)
    git("read-tree", "-m", "-i", *commit.staged)
    plan.staged = dict(repo.trees.changes(*commit.staged))
    same = {path: each for path, each in changes.items() if plan.staged.get(path) == each}
    hidden = checkout.off_disk(same)
    if added := _outside_sparse(repo, (path for path in same if not same[path].old)):
        git("update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_joined(added))
    plan.commit, plan.parent, plan.reason = commit.sha, commit.parent or "", commit.reason
    plan.branch = repo.git.maybe("symbolic-ref", "--quiet", "HEAD") or ""
    plan.index = fingerprint(old), fingerprint(new)
    return hidden | added


def _outside_sparse(repo: Repo, paths: Iterable[str]) -> set[str]:
    """git is asked by checking out empty files of these names."""
    if not ((repo.git_dir / "info/sparse-checkout").exists() and (paths := list(paths))):
        return set()
    trees, folder = repo.trees, repo.journal.folder / "sparse"
    folder.mkdir()
    git = trees.git.using("index.sparse=false", GIT_WORK_TREE=folder, GIT_INDEX_FILE=f"{folder}.index")
    git("read-tree", "-m", "-u", trees.edit(trees.empty, dict.fromkeys(paths, trees.write(b""))))
    return {path for path in paths if not (folder / path).exists()}


def _draft_files(repo: Repo, checkout: PrivateIndex, changes: Mapping[str, Change]) -> dict[str, Path]:
    """The new files as git would write them, through its filters."""
    folder = repo.journal.folder / "files"
    folder.mkdir()
    try:
        checkout.export({path: change.new for path, change in changes.items()}, folder)
    except GitError as error:
        if shutil.disk_usage(folder).free < 100_000:  # git does not say why it could not write
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
        raise
    return {path: folder / path for path, change in changes.items() if change.new}


def _keep_unfiltered(repo: Repo, path: str, old: Entry | None, new: Entry | None, draft: Path | None) -> bool:
    """Carry what the file holds and its blob does not over into the draft. False if that cannot be done."""
    trees, file = repo.trees, repo.top / path
    if not (old and old.is_file) or trees.git("hash-object", "--no-filters", "--", path) == old.oid:
        return True
    if (plain := as_on_disk(trees, path, old.oid)) == file.read_bytes():
        return True
    if (
        not (new and new.is_file and draft)
        or (both := merged(trees, plain, draft.read_bytes(), file)) is None
    ):
        return False
    if trees.git("hash-object", "--stdin", f"--path={path}", stdin=both) != new.oid:
        return False
    draft.write_bytes(both)
    return True


def _keep_mode(file: Path, draft: Path, old: Entry | None, new: Entry | None) -> None:
    """git knows only whether a file is executable."""
    if old and new and old.is_file and new.is_file:
        info = file.stat()
        mode = stat.S_IMODE(info.st_mode)
        if old.mode != new.mode:
            mode = mode | (mode & 0o444) >> 2 if new.mode == "100755" else mode & ~0o111
        with suppress(OSError):  # only root may give a file away
            os.chown(draft, info.st_uid, info.st_gid)
        if mode != stat.S_IMODE(draft.stat().st_mode):
            draft.chmod(mode)
