"""A template's files, in memory. Nothing is ever extracted, so no archive can choose where imp writes."""

import io
import os
import posixpath
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from runtime.base.errors import ImpError
from runtime.git.command import Git

LARGEST = 100_000_000  # bytes, unpacked
MOST = 20_000  # files

_LEFT_OUT = {".git", "node_modules", ".next", ".ds_store", "__macosx"}


class File(NamedTuple):
    content: bytes
    is_executable: bool = False


Files = dict[str, File]


class _Gathered:
    def __init__(self) -> None:
        self.files: Files = {}
        self.links: dict[str, str] = {}  # to a path from the top
        self._size = self._count = 0

    def admit(self, size: int) -> None:
        """Before anything is read."""
        self._size, self._count = self._size + size, self._count + 1
        if self._size > LARGEST or self._count > MOST:
            raise ImpError(f"The template is over {LARGEST // 10**6} MB or {MOST:,} files. Make it smaller.")

    def whole(self, top: str = "") -> Files:
        """What is under `top`. A link becomes a copy, since a later write could follow it anywhere."""
        while self.links:
            path = next((path for path in self.links if self._is_ready(path)), next(iter(self.links)))
            is_ready, target = self._is_ready(path), self.links.pop(path)
            copies = {path + name[len(target) :]: self.files[name] for name in _under(target, self.files)}
            if not (is_ready and copies):
                raise ImpError(f"The template's link {path} leads out of it, or nowhere. Remove the link.")
            for file in copies.values():
                self.admit(len(file.content))
            self.files |= copies
        for path in self.files:
            if clash := next((up for up in map(str, PurePosixPath(path).parents) if up in self.files), None):
                raise ImpError(f"In the template, {clash} is both a file and a folder. Remove one.")
        return {path.removeprefix(top): self.files[path] for path in sorted(self.files)}

    def _is_ready(self, path: str) -> bool:
        target = self.links[path]
        return not any(
            f"{target}/".startswith(f"{link}/") or link.startswith(f"{target}/") for link in self.links
        )


def unpack(tarball: Path) -> Files:
    """A single folder at the top, as hosts of repositories add, is taken off."""
    found = _Gathered()
    try:
        with tarfile.open(tarball) as archive:
            for member in archive:
                found.admit(max(member.size, 0))
                if member.isdir() or not _is_wanted(member.name):
                    continue
                path = posixpath.normpath(member.name)
                if member.issym() or member.islnk():
                    found.links[path] = _target(path if member.issym() else "", member.linkname)
                elif stream := archive.extractfile(member):
                    found.files[path] = File(stream.read(), bool(member.mode & 0o100))
    except (tarfile.TarError, EOFError, zlib.error, OSError):
        raise ImpError(
            "The template is no tarball, or one that is cut short. Give a whole .tar.gz."
        ) from None
    tops = {"".join(path.partition("/")[:2]) for path in (*found.files, *found.links)}
    return found.whole(tops.pop() if len(tops) == 1 and min(tops).endswith("/") else "")


def pack(files: Files) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, file in files.items():
            member = tarfile.TarInfo(f"template/{path}")
            member.size, member.mode = len(file.content), 0o755 if file.is_executable else 0o644
            archive.addfile(member, io.BytesIO(file.content))
    return buffer.getvalue()


def read_folder(folder: Path, paths: Iterable[str]) -> Files:
    found = _Gathered()
    for path in filter(_is_wanted, paths):
        if (file := folder / path).is_symlink():
            found.admit(0)
            found.links[path] = _target(path, os.readlink(file))
        elif file.is_file():
            found.admit((stat := file.stat()).st_size)
            found.files[path] = File(file.read_bytes(), bool(stat.st_mode & 0o100))
    return found.whole()


def listing(folder: Path) -> Iterable[str]:
    """Its files, less those that git ignores."""
    listed = Git(folder).maybe("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return listed.split("\0")[:-1] if listed else walk(folder)


def walk(folder: Path) -> Iterator[str]:
    for place, folders, names in os.walk(folder):
        yield from (os.path.relpath(Path(place, name), folder) for name in (*folders, *names))
        folders[:] = [name for name in folders if name.lower() not in _LEFT_OUT]


def _is_wanted(path: str) -> bool:
    parts = path.lower().split("/")
    if path.startswith("/") or ".." in parts:
        raise ImpError(f"The template names {path!r}, which is outside its folder. Do not use it.")
    if not path.isprintable() or posixpath.normpath(path) == ".":
        raise ImpError(f"The template has a file with the unusable name {path!r}. Rename it.")
    return _LEFT_OUT.isdisjoint(parts) and not parts[-1].startswith("._")  # macOS's tar adds those


def _target(link: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target))


def _under(place: str, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if f"{path}/".startswith(f"{place}/")]
