"""A workspace outside the project: the default, and the reason that a run cannot harm the checkout."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

from runtime.base.files import private_dir, remove, write_private
from runtime.base.globs import is_within
from runtime.base.processes.executor import Executor
from runtime.config.detect.install import Dependencies
from runtime.git.command import Git, GitError
from runtime.git.repo import HANDOFFS, Repo, as_rule
from runtime.workspace import stranded
from runtime.workspace.base import Start, Workspace
from runtime.workspace.carried import Carried
from runtime.workspace.ignored import IgnoredFiles
from runtime.workspace.isolation import Isolation
from runtime.workspace.pool import Contents, Slot
from runtime.workspace.private_git import make_private_git, users_refs, without_probes
from runtime.workspace.view import View


def rescue_file(home: Path, run_id: str) -> Path:
    """Holds the tree that a killed run's agent left behind."""
    return home / "runs" / run_id / "rescued"


class PrivateWorkspace(Workspace):
    def __init__(self, repo: Repo, slot: Slot, isolation: Isolation = Isolation()) -> None:  # noqa: B008
        """Takes the slot over. What a killed run's agent wrote in it is kept for that run."""
        self.isolation = isolation
        self.slot, self._index_file = slot, slot.folder / "index"
        self._history: str | None = None  # the commit that the workspace's own commits follow
        self._head: str | None = None  # the same for the checks, who may see any history
        self._branch: str | None = None
        self.commits_to: str | None = None  # the branch that hooks see, if not the checkout's
        self._is_clean = False  # nothing has run since the ignored files were last reset
        self._watch: stranded.Watch | None = None
        remove(slot.folder / "index.lock")  # ours, left by a crash
        self._open(repo)
        if (owner := slot.contents.unsaved_by) and self.top.is_dir():
            with suppress(GitError):
                write_private(rescue_file(repo.home, owner), self._capture())
        self.agent_ended()

    def _open(self, repo: Repo) -> None:
        # Some tools name things after the folder, so it is named as the checkout is.
        name = re.sub(r"[^A-Za-z0-9_.-]+", "-", repo.top.name).lstrip(".") or "project"
        held = (folder for folder in self.slot.place.glob("tree/*/") if not folder.is_symlink())
        super().__init__(repo, next(held, self.slot.place / "tree" / name))
        self._index = repo.index(self.top, self._index_file)
        self.view = View(repo, self.slot, self.top, self.isolation)
        self.seen_top = self.view.seen_top
        self.ignored = IgnoredFiles(repo, self.slot, self._index, self.view)

    def executor(self, for_agent: bool = False) -> Executor:
        first, last = self.slot.ports[0], self.slot.ports[-1]
        ports = {"IMP_PORT": str(first), "IMP_PORT_RANGE": f"{first}-{last}"}
        executor = replace(super().executor().with_env(ports), overlays=self.ignored.overlays)
        return self.view.confine(executor, for_agent)

    def exposes_checkout(self) -> bool:
        return not self.view.guards_checkout

    def stop_sharing(self) -> None:
        self.ignored.stop_sharing()

    def agent_began(self, owner: str) -> None:
        self.slot.contents.unsaved_by = owner
        self.slot.save()
        self._watch = stranded.Watch(self.repo, self._index, self.ignored_paths())

    def stranded(self) -> list[str]:
        return self._watch.found() if self._watch else []

    def agent_ended(self) -> list[str]:
        if self.slot.contents.unsaved_by:
            self.slot.contents.unsaved_by = None
            self.slot.save()
        return []

    def fill(self, start: Start, tree: str, carried: Carried) -> None:
        """Hold `tree` and nothing of the run before. To the agent's git, `start` is the last commit."""
        fits = (self.slot.place, self.slot.contents.at_checkout) == (
            self.slot.proper_place,
            self.isolation.at_checkout,
        )
        if fits and self.top.is_dir():
            # Whatever the last agent or a `git gc` did to this folder, a fresh one will do.
            with suppress(GitError, PermissionError):
                return self._fill(start, tree, carried)
        self.slot.empty()
        self.slot.contents = Contents(place=self.slot.proper_place, at_checkout=self.isolation.at_checkout)
        self._open(self.repo)
        self._fill(start, tree, carried)

    def _fill(self, start: Start, tree: str, carried: Carried) -> None:
        private_dir(self.top)
        self.ignored.take(carried, tree)
        self.restore(start.tree)
        trees, self._head, self._branch = self.repo.trees, start.head, start.branch
        # The history would show the agent the holdout probes.
        self._history = None if trees.entries(trees.of(start.head), self.repo.probes) else start.head
        last = start.head if start.tree == trees.of(start.head) else self._commit(start.tree, self._history)
        self.view.open(self._history == start.head, carried.data)
        refs = without_probes(self.repo, users_refs(self.repo))
        self.view.lend_objects(self.make_git(last, start.branch, refs), last, self._history)
        self._index.force(tree)
        self.ignored.remove(self._notes)
        self._reset_ignored(tree)

    def make_git(self, commit: str | None, branch: str | None, refs: str | None = None) -> Git:
        """By default with all the user's branches and tags."""
        refs = users_refs(self.repo) if refs is None else refs
        ignored = [*self.repo.excluded, *map(as_rule, sorted(self.slot.contents.carried))]
        git = make_private_git(self.repo, self.top, self._index_file, commit, branch, ignored, refs)
        self.view.borrow_objects(git, self.repo.objects, self.repo.common_dir / "objects")
        return git

    def checkpoint(self) -> str:
        """The files then are as a clone would have them, so the agent sees what the checks will."""
        tree, self._is_clean = self._capture(), False
        self._index.rewrite()
        return tree

    def restore(self, tree: str) -> None:
        self.checkpoint()
        self._index.force(tree)

    @contextmanager
    def checked_out(self, tree: str) -> Iterator[list[str]]:
        is_ready = self._is_clean and self.ignored.suits(tree)
        undone = [] if is_ready else self._reset_ignored(tree, trusts_packages=self._is_clean)
        own = self._index.tree()
        self._swap(leaving="agent", coming="checks")
        try:
            self._index.force(tree)
            self.make_git(self._commit(tree, self._head), self._branch)
            yield undone
        finally:
            self.restore(own)
            self.ignored.trust_made()
            self._reset_ignored(own, trusts_packages=True)
            self._swap(leaving="checks", coming="agent")
            self.slot.save()

    def _capture(self) -> str:
        given = self.ignored_paths()
        if self.repo.ignores_case:
            self._index.follow_case()
        while True:
            tree = self._index.capture(lambda path: not (path.endswith("/") or is_within(path, given)))
            nested = [path for path in self._index.left_out if path.endswith("/")]
            nested = [path for path in nested if not is_within(path[:-1], given)]
            if not nested:
                return tree
            # A scaffolder ran `git init` there. A commit would hold a pointer and none of the files.
            for path in nested:
                remove(self.top / path / ".git")

    def _commit(self, tree: str, parent: str | None) -> str:
        return self.repo.trees.commit(tree, parent, "The project as this run has it")

    def _reset_ignored(self, tree: str, trusts_packages: bool = False) -> list[str]:
        undone = self.ignored.reset(tree, trusts_packages)
        self.root.mkdir(parents=True, exist_ok=True)
        self._is_clean = True
        return undone

    def _swap(self, leaving: str, coming: str) -> None:
        """The agent and the checks each have a repository and caches of their own, which stay warm."""
        away, back = (self.slot.place / "aside" / side for side in (leaving, coming))
        remove(away)
        private_dir(away)
        for path in (".git", self._notes, *self.ignored.caches):
            if os.path.lexists(file := self.top / path) and file.parent.resolve() == file.parent:
                file.rename(away / quote(path, safe=""))
        with suppress(OSError):  # the folders that held only the notes
            os.removedirs((self.top / self._notes).parent)
        self.root.mkdir(parents=True, exist_ok=True)
        for item in back.glob("*"):
            path = unquote(item.name)
            if path == self._notes:
                (self.top / path).parent.mkdir(parents=True, exist_ok=True)
            if (file := self.top / path).parent.is_dir() and not os.path.lexists(file):
                item.rename(file)
                self.ignored.caches.add(path)
        self.ignored.caches -= {".git", self._notes}

    @property
    def _notes(self) -> str:
        return self.repo.tree_path(HANDOFFS)

    def after_setup(self, tree: str) -> None:
        self._index.capture(lambda path: False)
        self._index.force(tree)
        self.ignored.keep_made()

    def after_install(self, wanted: Dependencies, tree: str, is_installed: bool) -> None:
        self.restore(tree)
        self.ignored.keep_packages(wanted, tree, is_installed)

    def is_built_for(self, tree: str) -> bool:
        return self.ignored.built_for == tree

    @contextmanager
    def building(self, tree: str) -> Iterator[None]:
        with self.ignored.building(tree):
            yield
            self.restore(tree)

    def ignored_paths(self) -> set[str]:
        return self.ignored.paths

    def close(self) -> None:
        self.slot.release()
