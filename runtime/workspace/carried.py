"""Choosing what a workspace needs from the checkout besides the files that git can see."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from runtime.base.globs import Globs, is_within
from runtime.git import litter
from runtime.git.index import PrivateIndex
from runtime.git.repo import Repo
from runtime.workspace.base import Start
from runtime.workspace.mirror import digest, files_under

MOST_BYTES = 50_000_000
MOST_FILES = 5_000


@dataclass
class Carried:
    paths: set[str] = field(default_factory=set)
    too_large: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)

    def digest(self, top: Path) -> str:
        """Changes when one of these files does, or a dependency is installed or removed."""
        marks: list[object] = []
        for path in sorted(self.paths):
            if litter.is_dependencies(folder := top / path):
                marks += [
                    item.stat().st_mtime_ns
                    for item in (folder, *folder.glob("lib/*/site-packages"))
                    if item.exists()
                ]
            else:
                marks += [path, digest(top / path)]
        return hashlib.sha256(ascii(marks).encode()).hexdigest()


def outside_trees(index: PrivateIndex) -> set[str]:
    """What the index's last capture left out, with each virtual environment as one path."""
    paths = {*index.ignored(), *(path.rstrip("/") for path in index.left_out)}
    environments = {os.path.dirname(path) for path in paths if path.endswith("/pyvenv.cfg")}
    return {path for path in paths if not is_within(path, environments)} | environments


def _choose(repo: Repo, checkout: PrivateIndex, *, dependencies: bool, also: Globs) -> Carried:
    """Ignored files, `.env*`, submodules and nested repositories, but no cache and no huge data."""
    carried = Carried()
    if (repo.top / ".gitmodules").exists():
        entries = repo.trees.entries(checkout.tree())
        carried.paths = {path for path, entry in entries.items() if entry.mode == "160000"}
    private = {*repo.own_paths, repo.probes}
    for path in sorted(outside_trees(checkout)):
        file = repo.top / path
        if is_within(path, private) or any(own.startswith(f"{path}/") for own in private):
            continue
        if repo.in_project(path) in also:
            carried.paths.add(path)
        elif litter.is_dependencies(file):
            if dependencies:
                carried.paths.add(path)
        elif litter.is_cache(file) or litter.is_scrap(file):
            continue
        elif not os.access(file, os.R_OK):
            carried.unreadable += [] if file.is_symlink() else [path]
        elif _is_large(os.path.realpath(file)):
            carried.too_large.append(path)
        else:
            carried.paths.add(path)
    return carried


def _is_large(path: str) -> bool:
    size = 0
    try:
        for number, (_, info) in enumerate(files_under(path)):
            size += info.st_size
            if size > MOST_BYTES or number >= MOST_FILES:
                return True
    except PermissionError:  # a container's data volume, say
        return True
    return False


def snapshot(repo: Repo, *, in_place: bool, has_setup: bool, also: list[str]) -> tuple[Start, Carried]:
    """The user's files as they are now."""
    with repo.checkout() as checkout:
        head, branch, tree = repo.head(), repo.branch(), repo.capture(checkout)
        chosen = _choose(repo, checkout, dependencies=not (has_setup or in_place), also=Globs(also))
        if not in_place:
            tree = checkout.forget(repo.trees.entries(tree, repo.probes))
    return Start(head, branch, tree), chosen
