"""A workspace's files outside its checkpoints: the user's ignored ones, packages, and what is built."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from runtime.base.files import private_dir, remove
from runtime.base.globs import is_within
from runtime.base.processes.overlay import Overlay
from runtime.config.detect.install import Dependencies
from runtime.git import litter
from runtime.git.index import PrivateIndex
from runtime.git.repo import Repo
from runtime.workspace.carried import Carried, outside_trees
from runtime.workspace.mirror import TOOL_CACHES, Mirror, Source, digest
from runtime.workspace.pool import Slot
from runtime.workspace.sharing import Sharing
from runtime.workspace.view import View


class IgnoredFiles:
    def __init__(self, repo: Repo, slot: Slot, index: PrivateIndex, view: View) -> None:
        self._repo, self._slot, self._index, self._view, self._top = repo, slot, index, view, view.top
        self._sharing = Sharing(slot, view.top, view.seen_top)
        self.carried = Carried()
        self.caches: set[str] = set()
        self.built_for: str | None = None  # the tree from which the built files come
        self._built: dict[str, str] = {}  # with their digests
        self._copied: dict[str, Source] = {}  # what each copy was last made the same as
        self._checked_at = 0.0  # when checks last ended, which may write among the packages

    @property
    def paths(self) -> set[str]:
        return {*self._slot.contents.carried, *self._slot.contents.made}

    @property
    def overlays(self) -> tuple[Overlay, ...]:
        shared = sorted(self._slot.contents.shared & self._copied.keys())
        return tuple(self._sharing.overlay(path, self._copied[path]) for path in shared)

    def stop_sharing(self) -> None:
        """For programs that need whole copies of the packages, as any outside the sandbox does."""
        self._sharing.is_allowed = False
        self._copy(self._copied)

    def make_room_for(self, wanted: Dependencies, tree: str) -> None:
        """An install changes a whole copy, which is then kept for other workspaces to share."""
        assert self.carried.packages
        self._copy(self.carried.packages.owned(wanted, tree, self._copied))

    def take(self, carried: Carried, tree: str) -> None:
        """Remove what the last run had and this one does not."""
        self.carried, self._built, self.built_for, self._copied = carried, {}, None, {}
        contents = self._slot.contents
        given = {*self._sources(tree), *self._links()}
        # Installed packages are worth keeping for the next `checks.setup`; its other products are not.
        kept = {path for path in contents.made if not carried.packages and self.is_package(path)} - given
        for path in self.paths - given - kept:
            self.remove(path)
        contents.carried, contents.made = given, {path: contents.made[path] for path in kept}
        self._slot.save()

    def suits(self, tree: str) -> bool:
        """Whether its packages are those in place."""
        return self._sources(tree) == self._copied

    def reset(self, tree: str, trusts_packages: bool = False) -> list[str]:
        """Undo what was done outside the checkpoint, and get `tree`'s packages. Returns what mattered."""
        contents, sources, links = self._slot.contents, self._sources(tree), self._links()
        for path in contents.carried - {*sources, *links}:
            self.remove(path)
        contents.carried = {*sources, *links}
        contents.shared &= contents.carried
        undone = [path for path, was in self._built.items() if digest(self._top / path) != was]
        if undone or sources != self._copied:
            self._built, self.built_for = {}, None
        kept = {*self.paths, *self._built, *self._repo.own_paths}
        undone += self._remove_strays(kept)
        by_checks = set[str]()
        for path, source in sorted(sources.items()):
            is_same = self._copied.get(path) == source
            if not (path in self._built or (is_same and trusts_packages and self.is_package(path))):
                mended = self._renew(path, source)
                undone += mended if is_same else []
                by_checks |= {each for each in mended if mended[each] <= self._checked_at}
        self._copied = sources
        for path in links:
            link, target = self._top / path, self._view.real(self._repo.top / path)
            if not (link.is_symlink() and link.readlink() == target) and self.remove(path):
                private_dir(link.parent)
                link.symlink_to(target)
        for path in contents.made.keys() - self._built.keys():
            if (
                not (trusts_packages and self.is_package(path))
                and digest(self._top / path) != contents.made[path]
            ):
                self.remove(path)
                del contents.made[path]
                undone.append(path)
        for path in self._index.untracked_folders():
            undone += [f"{path}/"] * self._remove_if_empty(path, kept | self.caches)
        if any(map(self.is_package, undone)):  # a generator may have written there
            self.built_for = None
        return [path for path in dict.fromkeys(undone) if path not in by_checks]

    def trust_made(self) -> None:
        """Only checks have run since they were last seen."""
        made, self._checked_at = self._slot.contents.made, time.time()
        made.update({path: digest(self._top / path) for path in made})
        # A test script may build again, from the same tree.
        self._built.update(
            {path: digest(self._top / path) for path in self._built if (self._top / path).exists()}
        )

    def keep_made(self) -> None:
        """All that is new is `checks.setup`'s."""
        contents = self._slot.contents
        paths = {path for path in self._present() if not is_within(path, contents.carried)}
        contents.made, self.built_for = {path: digest(self._top / path) for path in paths}, None
        self._slot.save()

    def keep_packages(self, wanted: Dependencies, tree: str, is_installed: bool) -> None:
        """After an install, remember what it made, or go back to the packages of before."""
        assert self.carried.packages
        paths = self.carried.packages.owned(wanted, tree, outside_trees(self._index))
        if is_installed:
            self.carried.packages.remember(wanted, self._top, paths, self._view.seen_top)
        self._copied = {}
        self.reset(tree)

    @contextmanager
    def building(self, tree: str) -> Iterator[None]:
        """The block starts without any earlier build, and gets back those files that it does not make."""
        for path in self._built:
            self.remove(path)
        self._built = {}
        self.reset(tree, trusts_packages=True)
        before = {path: digest(self._top / path) for path in self.paths if not self.is_package(path)}
        remove(aside := self._slot.place / "aside" / "built")
        hidden = {
            path: private_dir(aside) / quote(path, safe="") for path in before if litter.is_build_output(path)
        }
        for path, place in hidden.items():
            if os.path.lexists(self._top / path):
                (self._top / path).rename(place)
        yield
        for path, place in hidden.items():
            if os.path.lexists(place) and not os.path.lexists(self._top / path):
                os.renames(place, self._top / path)
        now = {
            path: digest(self._top / path)
            for path in {*before, *self._present()}
            if not self.is_package(path)
        }
        self._built = {path: each for path, each in now.items() if before.get(path) != each}
        self.built_for = tree

    @contextmanager
    def without(self, paths: list[str]) -> Iterator[None]:
        """The block lacks these, as a clone would."""
        remove(aside := self._slot.place / "aside" / "ignored")
        files = [self._top / path for path in paths]
        files = [file for file in files if os.path.lexists(file) and file.parent.resolve() == file.parent]
        for number, file in enumerate(files):
            file.rename(private_dir(aside) / str(number))
        try:
            yield
        finally:
            for number, file in enumerate(files):
                if self.remove(str(file.relative_to(self._top))):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    (aside / str(number)).rename(file)

    def is_package(self, path: str) -> bool:
        return any(
            litter.is_dependencies(self._top / each) for each in (Path(path), *Path(path).parents[:-1])
        )

    def remove(self, path: str) -> bool:
        file = self._top / path
        if is_inside := file.parent.resolve() == file.parent:  # never through a link that the agent left
            remove(file)
        return is_inside

    def _renew(self, path: str, source: Source) -> dict[str, float]:
        shared = self._slot.contents.shared
        if path not in self.carried.named and self._sharing.fits(path, source):
            if path not in shared:
                shared.add(path)
                self._slot.save()
            return self._sharing.reset(path, source)
        shared.discard(path)
        return Mirror(source, self._top, self._view.seen_top).sync(path)

    def _copy(self, paths: Iterable[str]) -> None:
        for path in self._slot.contents.shared.intersection(paths):
            self._slot.contents.shared.remove(path)
            self._slot.save()
            Mirror(self._copied[path], self._top, self._view.seen_top).sync(path)
            self.built_for = None  # a generator may have written there

    def _sources(self, tree: str) -> dict[str, Source]:
        copied = dict.fromkeys(self.carried.paths, Source(self._repo.top, self._repo.top))
        if not (packages := self.carried.packages):
            return copied
        return {path: copied[path] for path in copied.keys() - packages.in_checkout} | packages.sources(tree)

    def _links(self) -> list[str]:
        return self.carried.data if self._view.guards_checkout else []

    def _present(self) -> list[str]:
        """Whatever is outside the checkpoint, but for imp's own files and tools' litter."""
        return [
            path
            for path in outside_trees(self._index)
            if not (
                self._is_imps(path) or litter.is_cache(self._top / path) or litter.is_scrap(self._top / path)
            )
        ]

    def _remove_strays(self, kept: set[str]) -> Iterator[str]:
        self.caches = {f"{path}/{name}" for path in self.paths - {*self._links()} for name in TOOL_CACHES}
        for path in sorted(outside_trees(self._index)):
            if is_within(path, kept) or self._is_imps(path):
                continue
            if litter.is_cache(file := self._top / path):
                self.caches.add(path)
            elif os.path.lexists(file):
                self.remove(path)
                yield from [] if litter.is_scrap(file) else [path]

    def _remove_if_empty(self, path: str, kept: set[str]) -> bool:
        """Git holds no empty folder, so no clone has one."""
        folder = self._top / path
        if is_within(path, kept) or folder.is_symlink() or not folder.is_dir():
            return False
        is_empty = all([self._remove_if_empty(f"{path}/{name}", kept) for name in os.listdir(folder)])  # noqa: C419
        if is_empty:
            folder.rmdir()
        return is_empty

    def _is_imps(self, path: str) -> bool:
        return any(f"{own}/".startswith(f"{path}/") for own in self._repo.own_paths)
