"""`--in-place`: the checkout itself as the workspace. Whatever imp undoes there is saved first."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from runtime.base.files import private_dir, remove
from runtime.base.globs import is_within
from runtime.git import litter
from runtime.git.repo import Repo
from runtime.git.transaction import change_checkout
from runtime.workspace.base import Workspace
from runtime.workspace.carried import outside_trees
from runtime.workspace.mirror import digest


class InPlace(Workspace):
    def __init__(self, repo: Repo, run_id: str, small: set[str], on_save: Callable[[Path, list[str]], None]):
        """`small` are the ignored paths of which a copy is kept, to put back if the agent alters them."""
        super().__init__(repo, repo.top)
        self._folder = repo.home / "runs" / run_id
        self._on_save = on_save
        self._small = dict.fromkeys(small, "")
        self._take_stock()

    def _take_stock(self) -> None:
        for path, was in self._small.items():
            if (now := digest(self.top / path)) != was and os.path.lexists(self.top / path):
                remove(self._folder / "ignored" / path)
                _copy(self.top / path, self._folder / "ignored" / path)
                self._small[path] = now
        with self.repo.checkout() as checkout:
            self.repo.capture(checkout)
            self._given = outside_trees(checkout)

    def checkpoint(self) -> str:
        with self.repo.checkout() as checkout:
            return self.repo.capture(checkout, never=self._given)

    def restore(self, tree: str, known: str | None = None) -> None:
        """What the `known` tree holds is only swapped for a check, so that is no news to the user."""
        with self.repo.checkout() as checkout:
            now = self.repo.capture(checkout, never=self._given)
            if changes := self.repo.trees.changes(now, tree):
                checkout.reread(changes)
                is_news = not known or not changes.keys().isdisjoint(self.repo.trees.changes(known, now))
                self._save([path for path in changes if os.path.lexists(self.top / path)], is_news)
                change_checkout(self.repo, checkout, tree, is_saved=True)

    def agent_began(self, owner: str) -> None:
        """Nothing else uses the checkout, so the work stays where it is."""

    def agent_ended(self) -> list[str]:
        with self.repo.checkout() as checkout:
            self.repo.capture(checkout)
            outside = outside_trees(checkout)
        known = {*self._given, *self.repo.own_paths}
        new = [
            path
            for path in sorted(outside)
            if not is_within(path, known)
            and not any(
                test(self.top / path) for test in (litter.is_cache, litter.is_scrap, litter.is_dependencies)
            )
        ]
        altered = [path for path, was in self._small.items() if digest(self.top / path) != was]
        self._save([path for path in (*new, *altered) if os.path.lexists(self.top / path)])
        for path in (*new, *altered):
            remove(self.top / path)
        for path in altered:
            _copy(self._folder / "ignored" / path, self.top / path)
            self._small[path] = digest(self.top / path)
        return [*new, *altered]

    @contextmanager
    def checked_out(self, tree: str) -> Iterator[list[str]]:
        own = self.checkpoint()
        self.restore(tree, known=own)
        try:
            yield []
        finally:
            self.restore(own, known=tree)
            self._take_stock()

    def after_setup(self, tree: str) -> None:
        self.restore(tree)
        self._take_stock()

    def ignored_paths(self) -> set[str]:
        return set(self._small)

    def _save(self, paths: list[str], is_news: bool = True) -> None:
        if paths:
            saved = private_dir(self._folder / "saved")
            folder = saved / str(len(os.listdir(saved)) + 1)
            for path in paths:
                _copy(self.top / path, folder / path)
            if is_news:
                self._on_save(folder, paths)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy2(source, target, follow_symlinks=False)
