"""What an agent wrote that is work, but that no commit can hold: in a submodule, or where git ignores it."""

import filecmp
import os
import re
from collections.abc import Set
from contextlib import suppress
from itertools import islice
from pathlib import Path

from runtime.base.globs import is_within
from runtime.git import litter
from runtime.git.command import Git, nul_joined
from runtime.git.index import PrivateIndex
from runtime.git.repo import Repo
from runtime.workspace.carried import outside_trees
from runtime.workspace.mirror import files_under

_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kt|swift|cs|php|c|cc|cpp|h|hpp)$")
_THROWAWAY = re.compile(r"(?i)(?:^|/)(?:\.|(?:te?mp|scratch)(?![a-z]))")
_GENERATED = re.compile(rb"(?i)generated|do not edit|sourceMappingURL")
_MOST_BY_HAND = 20

Stamps = dict[str, tuple[int, int]]


class Watch:
    """Over one turn of an agent. `given` are the paths outside checkpoints that the workspace was given."""

    def __init__(self, repo: Repo, index: PrivateIndex, given: Set[str]) -> None:
        self._repo, self._index, self._top = repo, index, index.top
        self._nested = {path: _stamps(self._top / path) for path in given if self._is_nested(path)}
        os.utime(self._top)
        self._began = self._top.stat().st_mtime_ns  # by the disk's clock, which may lag behind ours

    def found(self) -> list[str]:
        return [*self._nested_changes(), *self._ignored_source()]

    def _is_nested(self, path: str) -> bool:
        repo = self._repo
        if (repo.top / path / ".git").exists():
            return True
        is_bare = (repo.top / ".gitmodules").exists() and not any(files_under(str(repo.top / path)))
        return is_bare and repo.git("ls-files", "--stage", "--", path).startswith("160000")

    def _nested_changes(self) -> list[str]:
        checkout, found = self._repo.top, []
        for path, was in self._nested.items():
            names = {name for name, _ in was.items() ^ _stamps(self._top / path).items()}
            if names and (checkout / path / ".git").exists():
                asked = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
                ignored = Git(checkout / path).run(*asked, stdin=nul_joined(names)).stdout
                names -= set(os.fsdecode(ignored).split("\0"))
            found += [f"{path}/{name}" for name in names if not _is_litter(checkout / path, name)]
        return [path for path in found if not _is_same(self._top / path, checkout / path)]

    def _ignored_source(self) -> list[str]:
        """A tool's output is told by its place, its number of files or its header."""
        found = []
        for path in outside_trees(self._index):
            is_output = _is_litter(self._top, path) or litter.is_build_output(path) or _THROWAWAY.search(path)
            if is_output or is_within(path, {*self._repo.own_paths, *self._nested}):
                continue
            files = list(islice(files_under(str(self._top / path)), _MOST_BY_HAND + 1))
            if len(files) <= _MOST_BY_HAND:
                new = (Path(file) for file, info in files if info.st_ctime_ns >= self._began)
                found += [str(file.relative_to(self._top)) for file in new if _is_by_hand(file)]
        checkout = self._repo.top
        return [
            path
            for path in found
            if not (litter.is_report(path) or _is_same(self._top / path, checkout / path))
        ]


def _stamps(folder: Path) -> Stamps:
    found = files_under(str(folder))
    return {os.path.relpath(file, folder): (info.st_size, info.st_mtime_ns) for file, info in found}


def _is_litter(top: Path, path: str) -> bool:
    places = [top / each for each in (Path(path), *Path(path).parents[:-1])]
    tests = (litter.is_cache, litter.is_scrap, litter.is_dependencies)
    return any(test(place) for place in places if place.name != "coverage" for test in tests)


def _is_by_hand(file: Path) -> bool:
    if file.is_symlink() or not (file.is_file() and _SOURCE.search(file.name)):
        return False
    return not _GENERATED.search(file.read_bytes())


def _is_same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return filecmp.cmp(one, other, shallow=False)
    return not (os.path.lexists(one) or os.path.lexists(other))
