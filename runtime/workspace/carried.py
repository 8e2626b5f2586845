"""Choosing what a workspace needs from the checkout besides the files that git can see."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from runtime.base.globs import Globs, is_within
from runtime.git import litter
from runtime.git.index import PrivateIndex
from runtime.git.repo import Repo
from runtime.workspace.base import Start
from runtime.workspace.mirror import digest, files_under
from runtime.workspace.packages import Packages

MOST_BYTES = 50_000_000
MOST_FILES = 5_000
_WRITTEN = re.compile(r"(?i)(^|[/._-])(logs?|te?mp|cache|db|sqlite3?)$")


@dataclass
class Carried:
    paths: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)  # in `checks.copy_ignored`, so they are never shared
    packages: Packages | None = None  # None where `checks.setup` installs them
    too_large: list[str] = field(default_factory=list)
    caches: list[str] = field(default_factory=list)
    has_built_code: bool = False
    unreadable: list[str] = field(default_factory=list)

    @property
    def data(self) -> list[str]:
        """What is too large to copy and only read, so that a link will do."""
        return [
            path for path in self.too_large if not (_WRITTEN.search(path) or litter.is_build_output(path))
        ]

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
        marks += [(top / path).lstat().st_mtime_ns for path in self.data if (top / path).exists()]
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
            carried.named.add(path)
        elif litter.is_dependencies(file):
            if dependencies:
                carried.paths.add(path)
        elif litter.is_cache(file):
            carried.caches.append(path)
        elif litter.is_scrap(file):
            continue
        elif not os.access(file, os.R_OK):
            carried.unreadable += [] if file.is_symlink() else [path]
        elif (files := files_if_small(os.path.realpath(file))) is None:
            carried.too_large.append(path)
            carried.has_built_code |= litter.is_build_output(path)
        else:
            carried.paths.add(path)
            is_tools = "/." in f"/{path}" or (file / ".git").exists()
            carried.has_built_code |= not is_tools and any(map(litter.is_code, files))
    return carried


def files_if_small(path: str) -> list[str] | None:
    files, size = [], 0
    try:
        for name, info in files_under(path):
            files.append(name)
            size += info.st_size
            if size > MOST_BYTES or len(files) > MOST_FILES:
                return None
    except PermissionError:  # a container's data volume, say
        return None
    return files


def snapshot(repo: Repo, *, in_place: bool, has_setup: bool, also: list[str]) -> tuple[Start, Carried]:
    """The user's files as they are now."""
    with repo.checkout() as checkout:
        head, branch, tree = repo.head(), repo.branch(), repo.capture(checkout)
        chosen = _choose(repo, checkout, dependencies=not (has_setup or in_place), also=Globs(also))
        if not in_place:
            tree = checkout.forget(repo.trees.entries(tree, repo.probes))
    if not (has_setup or in_place):
        installed = {path for path in chosen.paths if litter.is_dependencies(repo.top / path)}
        chosen.packages = Packages(repo, tree, installed)
    return Start(head, branch, tree), chosen
