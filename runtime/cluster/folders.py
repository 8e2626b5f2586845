"""Keeping a folder on one machine like its twin on another."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from runtime.base.errors import ImpError
from runtime.base.files import append_private, write_private
from runtime.cluster.messages import File


def is_mail(path: str) -> bool:
    """Of a run's folder: the files in which the user speaks to it."""
    return path in ("steering.jsonl", "stop") or path.startswith("signals/")


def is_output(path: str) -> bool:
    """Of a run's folder: what its agents and checks leave. The files at the top are the run's own books."""
    return "/" in path and not is_mail(path)


class Folder:
    def __init__(self, folder: Path, wanted: Callable[[str], bool]) -> None:
        self._folder, self._wanted = folder, wanted
        self._seen: dict[str, tuple[int, int, int]] = {}  # inode, time and how much was sent

    def changes(self) -> list[File]:
        """Since the last call. Of a log that has grown, only the new whole lines."""
        found = []
        for file in sorted(self._folder.rglob("*")):
            path = file.relative_to(self._folder).as_posix()
            is_plain = file.is_file() and not (file.is_symlink() or file.name.startswith(".draft-"))
            with suppress(FileNotFoundError):
                if is_plain and self._wanted(path) and (change := self._change(file, path)):
                    found.append(change)
        return found

    def _change(self, file: Path, path: str) -> File | None:
        status, (inode, time, sent) = file.stat(), self._seen.get(path, (0, 0, 0))
        if (inode, time, sent) == (status.st_ino, status.st_mtime_ns, status.st_size):
            return None
        is_log = file.name in ("raw_output.jsonl", "steering.jsonl", "events.jsonl")
        with file.open("rb") as stream:
            start = stream.seek(sent if is_log and inode == status.st_ino else 0)
            content = stream.read()
        content = content[: content.rfind(b"\n") + 1] if is_log else content
        self._seen[path] = status.st_ino, status.st_mtime_ns, start + len(content)
        return File(path=path, content=content, is_more=start > 0) if content or not start else None


def write_files(folder: Path, files: Iterable[File]) -> None:
    for file in files:
        path = PurePosixPath(file.path)
        if path.is_absolute() or ".." in path.parts or not path.parts:
            raise ImpError(f"The other machine sent a file for {file.path}, which is outside {folder}.")
        if file.is_more:
            with append_private(folder / path) as stream:
                stream.write(file.content)
        else:
            write_private(folder / path, file.content)
        if file.is_program:
            os.chmod(folder / path, 0o700)
