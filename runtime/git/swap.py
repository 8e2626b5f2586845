"""Exchanging one file of the checkout for a finished draft, and back. No file is ever half written."""

import errno
import hashlib
import os
import shutil
import stat
from pathlib import Path
from typing import NamedTuple

from runtime.base.files import draft_of, remove
from runtime.git.merge import combine
from runtime.git.trees import Entry, Trees


class Swap(NamedTuple):
    path: str
    before: str | None  # fingerprints on disk
    after: str | None
    old: str | None  # blobs
    new: str | None
    has_twin: bool  # another swap's path differs only in letter case


def fingerprint(file: Path) -> str | None:
    """None unless it is a file or a link."""
    try:
        mode = file.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if file.parent.resolve() != file.parent:
        return None
    if stat.S_ISLNK(mode):
        return f"-> {os.readlink(file)}"
    if not stat.S_ISREG(mode):
        return None
    with file.open("rb") as content:
        return f"{mode:o} {hashlib.file_digest(content, 'sha256').hexdigest()}"


def duplicate(source: Path, target: Path) -> None:
    """A second name, which takes no room; a copy where the disk has no such thing. `target` must be new."""
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        if source.is_symlink():
            return os.symlink(os.readlink(source), target)
        target.touch(0o600, exist_ok=False)
        try:
            shutil.copy2(source, target)
        except OSError:
            target.unlink()
            raise


def move(source: Path, target: Path) -> None:
    if target.is_dir() and not target.is_symlink():
        for folder, _, _ in os.walk(target, topdown=False):
            os.rmdir(folder)
    try:
        os.replace(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        draft = draft_of(target)  # a folder of the checkout is on another disk
        try:
            remove(draft)
            duplicate(source, draft)
            os.replace(draft, target)
        finally:
            remove(draft)
        source.unlink()


def as_on_disk(trees: Trees, path: str, blob: str) -> bytes:
    return trees.git.raw("cat-file", "--filters", f"--path={path}", blob)


def merged(trees: Trees, before: bytes, after: bytes, file: Path) -> bytes | None:
    """The file with the change `before` → `after` made in it. None at a conflict."""
    if file.is_symlink() or not file.is_file():
        return None
    sides: list[Entry] = [trees.write(content) for content in (before, file.read_bytes(), after)]
    entry = combine(trees, *sides)
    return entry and trees.read(entry)
