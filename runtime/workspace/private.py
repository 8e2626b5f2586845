"""A workspace outside the project: the default, and the reason that a run cannot harm the checkout."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from runtime.base.files import private_dir, remove, write_private
from runtime.base.globs import is_within
from runtime.base.secrets import is_env_file
from runtime.git import litter
from runtime.git.command import Git, GitError
from runtime.git.repo import HANDOFFS, Repo, as_rule
from runtime.workspace.base import Start, Workspace
from runtime.workspace.carried import outside_trees
from runtime.workspace.mirror import Mirror, digest
from runtime.workspace.pool import MOST_WORKSPACES, Slot
from runtime.workspace.private_git import make_private_git


def rescue_file(home: Path, run_id: str) -> Path:
    """Holds the tree that a killed run's agent left behind."""
    return home / "runs" / run_id / "rescued"


class PrivateWorkspace(Workspace):
    def __init__(self, repo: Repo, slot: Slot) -> None:
        # Some tools name things after the folder, so it is named as the checkout is.
        super().__init__(repo, slot.folder / "tree" / (repo.top.name or "project"))
        self.slot = slot
        self._index = slot.folder / "index"
        self._witness = repo.witness(self.top, self._index)
        self._mirror = Mirror(repo.top, self.top)
        remove(slot.folder / "index.lock")  # ours, left by a crash

    def env(self) -> dict[str, str]:
        # Below the ports that the system hands out, and apart from those of most other projects.
        block = zlib.crc32(os.fsencode(self.repo.home)) % 15 * MOST_WORKSPACES + self.slot.number - 1
        first = 20_000 + block * 100
        return {**super().env(), "IMP_PORT": str(first), "IMP_PORT_RANGE": f"{first}-{first + 99}"}

    def rescue(self) -> None:
        """Keep what a killed run's agent wrote, before the slot is used for anything else."""
        if (run_id := self.slot.contents.unsaved_by) and self.top.is_dir():
            with suppress(GitError):
                write_private(rescue_file(self.repo.home, run_id), self.checkpoint())
        self.mark_unsaved(None)

    def mark_unsaved(self, run_id: str | None) -> None:
        if self.slot.contents.unsaved_by != run_id:
            self.slot.contents.unsaved_by = run_id
            self.slot.save()

    def fill(self, start: Start, tree: str, carried: set[str], setup: bool) -> None:
        """Hold `tree` and nothing of the run before. To the agent's git, `start` is the last commit."""
        try:
            self._fill(start, tree, carried, setup)
        except (GitError, PermissionError):
            # Whatever the last agent or a `git gc` did to this folder, a fresh one will do.
            self.slot.empty()
            self._witness = self.repo.witness(self.top, self._index)
            self._fill(start, tree, carried, setup)

    def _fill(self, start: Start, tree: str, carried: set[str], setup: bool) -> None:
        private_dir(self.top)
        contents = self.slot.contents
        # Installed dependencies are worth keeping for the next `checks.setup`; its other products are not.
        kept = {path for path in contents.made if setup and litter.is_dependencies(self.top / path)} - carried
        for path in self.ignored_paths() - carried - kept:
            self._remove(path)
        contents.carried, contents.made = carried, {path: contents.made[path] for path in kept}
        self.slot.save()
        self.restore(start.tree)
        trees = self.repo.trees
        if start.tree == trees.of(start.head):
            commit = start.head
        else:
            # The history would show the agent the holdout probes.
            parent = None if trees.entries(trees.of(start.head), self.repo.probes) else start.head
            commit = trees.commit(start.tree, parent, "The project as this run found it")
        self.make_git(commit, start.branch)
        self._witness.force(tree)
        self.root.mkdir(parents=True, exist_ok=True)
        self._remove(self.repo.path_of(self.repo.project.root / HANDOFFS))
        self.reset_ignored(keep_dependencies=False)

    def make_git(self, commit: str | None, branch: str | None) -> Git:
        ignored = [*self.repo.excluded, *map(as_rule, sorted(self.slot.contents.carried))]
        return make_private_git(self.repo, self.top, self._index, commit, branch, ignored)

    def checkpoint(self) -> str:
        given = self.ignored_paths()
        while True:
            tree = self._witness.capture(
                lambda path: not (path.endswith("/") or is_env_file(path) or is_within(path, given))
            )
            nested = [path for path in self._witness.left_out if path.endswith("/")]
            nested = [path for path in nested if not is_within(path[:-1], given)]
            if not nested:
                return tree
            # A scaffolder ran `git init` there. A commit would hold a pointer and none of the files.
            for path in nested:
                remove(self.top / path / ".git")

    def restore(self, tree: str) -> None:
        self.checkpoint()
        self._witness.force(tree)

    def reset_ignored(self, keep_dependencies: bool) -> list[str]:
        contents = self.slot.contents
        kept = {*self.ignored_paths(), *self.repo.own_paths}
        undone = []
        for path in sorted(outside_trees(self._witness)):
            file = self.top / path
            if is_within(path, kept) or litter.is_cache(file) or self._holds_own_files(path):
                continue
            if not (keep_dependencies and litter.is_dependencies(file)):
                self._remove(path)
                undone += [] if litter.is_scrap(file) else [path]
        for path in sorted(self.ignored_paths()):
            if keep_dependencies and litter.is_dependencies(self.top / path):
                continue
            if path in contents.carried:
                undone += self._mirror.sync(path)
            elif digest(self.top / path) != contents.made[path]:
                self._remove(path)
                del contents.made[path]
                undone.append(path)
        return undone

    def after_check(self, tree: str, keep_dependencies: bool) -> None:
        self.restore(tree)
        made = self.slot.contents.made
        made.update({path: digest(self.top / path) for path in made})
        self.reset_ignored(keep_dependencies)
        self.slot.save()

    def after_setup(self, tree: str) -> None:
        contents = self.slot.contents
        self._witness.capture(lambda path: False)
        self._witness.force(tree)
        paths = outside_trees(self._witness) - {*self.repo.own_paths}
        contents.made = {
            path: digest(self.top / path)
            for path in paths
            if not (is_within(path, contents.carried) or self._holds_own_files(path))
            and not (litter.is_cache(self.top / path) or litter.is_scrap(self.top / path))
        }
        self.slot.save()

    def ignored_paths(self) -> set[str]:
        return {*self.slot.contents.carried, *self.slot.contents.made}

    def close(self) -> None:
        self.slot.lock.release()

    def _holds_own_files(self, path: str) -> bool:
        return any(own.startswith(f"{path}/") for own in self.repo.own_paths)

    def _remove(self, path: str) -> None:
        file = self.top / path
        if file.parent.resolve() == file.parent:  # never through a link that the agent left
            remove(file)
