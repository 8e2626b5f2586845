"""Keeping a copy of an ignored file or folder the same as its source, but for where it points."""

import hashlib
import math
import os
import re
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from runtime.base import text
from runtime.base.files import remove
from runtime.base.secrets import is_env_file
from runtime.workspace.clone import clone

TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")  # inside dependency folders
SKIPPED = {".git", "__pycache__", *TOOL_CACHES}
# Launchers and editable installs hold the checkout's absolute path. So may `.env`.
_HOLDS_PATHS = re.compile(
    r"/\.?bin/[^/]+$|\.(?:pth|egg-link)$|/(?:__editable__|_editable_impl_)[^/]*\.py$"
    r"|/(?:pyvenv\.cfg|direct_url\.json|\.pnpm-workspace-state[^/]*\.json)$"
)


class Source(NamedTuple):
    folder: Path
    written_for: Path  # what the paths in its files call that folder


class Mirror:
    def __init__(self, source: Source, target: Path, seen_at: Path) -> None:
        """`seen_at` is where programs find the target."""
        self._source, self._target = str(source.folder), str(target)
        self._written_for, self._seen_at = source.written_for, seen_at
        self._clones = True  # until the disk has refused

    def sync(self, path: str) -> dict[str, float]:
        """Returns the paths in the copy that had to be mended, and when each was changed."""
        source, target = f"{self._source}/{path}", f"{self._target}/{path}"
        mended: dict[str, float] = {}
        # A link that leaves the checkout is followed, or the agent would write through it.
        if not Path(source).resolve().is_relative_to(self._source):
            source = os.path.realpath(source)
        parent = Path(target).parent
        if parent.resolve() == parent and not any(folder.is_file() for folder in (parent, *parent.parents)):
            parent.mkdir(parents=True, exist_ok=True)
            self._sync(source, target, mended)
        return {os.path.relpath(path, self._target): time for path, time in mended.items()}

    def _sync(self, source: str, target: str, mended: dict[str, float]) -> None:
        theirs, ours = lstat(source), lstat(target)
        kind = stat.S_IFMT(theirs.st_mode) if theirs else None
        changed = ours.st_ctime if ours else math.inf
        if ours and stat.S_IFMT(ours.st_mode) != kind:
            remove(Path(target))
            mended[target] = changed
            ours = None
        if kind == stat.S_IFDIR:
            os.makedirs(target, exist_ok=True)
            for name in {*os.listdir(source), *os.listdir(target)} - SKIPPED:
                self._sync(f"{source}/{name}", f"{target}/{name}", mended)
        elif kind == stat.S_IFLNK:
            link = self._relocated(os.readlink(os.fsencode(source)))
            if not ours or os.readlink(os.fsencode(target)) != link:
                remove(Path(target))
                os.symlink(link, os.fsencode(target))
                mended[target] = changed
        elif theirs and kind == stat.S_IFREG:
            rewritten = theirs.st_size < 200_000 and (_HOLDS_PATHS.search(source) or is_env_file(source))
            if (
                ours
                and ours.st_mtime_ns == theirs.st_mtime_ns
                and (rewritten or ours.st_size == theirs.st_size)
            ):
                return
            remove(Path(target))
            if rewritten and b"\0" not in (content := Path(source).read_bytes()):
                Path(target).write_bytes(self._relocated(content))
                shutil.copystat(source, target)
            elif not (self._clones and clone(source, target)):
                self._clones = False
                shutil.copy2(source, target)
            mended[target] = changed

    def _relocated(self, content: bytes) -> bytes:
        return os.fsencode(text.moved_paths(os.fsdecode(content), self._seen_at, self._written_for))


def files_under(path: str) -> Iterator[tuple[str, os.stat_result]]:
    info = lstat(path)
    if info and stat.S_ISDIR(info.st_mode):
        for name in sorted(set(os.listdir(path)) - SKIPPED):
            yield from files_under(f"{path}/{name}")
    elif info:
        yield path, info


def digest(path: Path) -> str:
    """Changes whenever a file at or under `path` does."""
    hasher = hashlib.sha256()
    for file, info in files_under(str(path)):
        hasher.update(os.fsencode(f"{file[len(str(path)) :]}\0{info.st_size}\0{info.st_mtime_ns}\0"))
    return hasher.hexdigest()


def lstat(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
