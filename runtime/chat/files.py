"""The project's files for a client of the server. It gets no further than the chat's guard lets an agent."""

import os
import shutil
import threading
from pathlib import Path
from typing import Any

from runtime.base import clock
from runtime.base.errors import ImpError, UsageError
from runtime.base.files import drafted, write_whole
from runtime.chat.guard import Guard
from runtime.chat.launch import engine_named
from runtime.config.settings import machine_settings
from runtime.project import Project

MOST_ENTRIES = 2000
_changing = threading.Lock()  # so that of two clients that saw one version, only one replaces it


class Guarded(ImpError):
    """The guard refuses the path, or would ask about it."""


class Missing(ImpError):
    """There is no such file."""


class Conflict(ImpError):
    """The change would lose what is there."""


def version(stat: os.stat_result) -> str:
    """In the form of an ETag."""
    return f'"{stat.st_ino:x}-{stat.st_mtime_ns:x}-{stat.st_size:x}"'


class Files:
    """Names start at the project's top. It holds the rules as they were when it was made."""

    def __init__(self, project: Project) -> None:
        settings = machine_settings().chat
        self._root = project.root
        self._guard = Guard(project.root, settings.rules, engine=engine_named(settings.engine))

    def find(self, name: str, kind: str = "read") -> Path:
        """The real path of a file or folder that is there."""
        real = self._place(name, kind)
        if not (real.is_file() or real.is_dir()):  # reading a pipe would never end
            raise Missing(f"There is no file {name}. GET /files lists them.")
        return real

    def listing(self, name: str) -> dict[str, Any]:
        """What may not be read is left out."""
        entries: list[dict[str, object]] = []
        for child in sorted(os.listdir(self.find(name))):
            if len(entries) == MOST_ENTRIES:
                return {"entries": entries, "truncated": True}
            try:
                real = self.find(os.path.join(name, child))
                stat = real.stat()
            except (ImpError, OSError):
                continue
            about = {"type": "folder"} if real.is_dir() else {"type": "file", "size": stat.st_size}
            entries.append({"name": child, **about, "modified": clock.stamp(stat.st_mtime)})
        return {"entries": entries, "truncated": False}

    def write(self, name: str, content: bytes, replaces: str = "") -> str:
        """`replaces` is the version that may be lost, or `*` for any. Returns the new version."""
        with _changing:
            real = self._place(name, "write")
            if replaces not in (("*", version(real.stat())) if real.is_file() else ("",)):
                raise Conflict(
                    f"{name} is not as you last saw it. To replace a file, send its ETag as If-Match."
                )
            write_whole(real if replaces else self._vacant(name), content)
            return version(real.stat())

    def copy(self, name: str, to: str) -> None:
        with _changing:
            source, target = self._file(name, self.find(name)), self._vacant(to)
            with drafted(target, b"") as draft:
                shutil.copy(source, draft)
                draft.rename(target)

    def move(self, name: str, to: str) -> None:
        with _changing:
            source, target = self._file(name, self._removable(name)), self._vacant(to)
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)

    def delete(self, name: str) -> None:
        with _changing:
            real = self._removable(name)
            if real.is_file():
                real.unlink()
            elif real == self._root or any(real.iterdir()):
                raise Conflict(f"The folder {name or '.'} is not empty. Delete its files first.")
            else:
                real.rmdir()

    def _place(self, name: str, kind: str) -> Path:
        if "\0" in name:
            raise UsageError("A path cannot hold a NUL character.")
        verdict = self._guard.place(kind, f"./{name}")  # with `./`, a first `~` or `@` means nothing
        if verdict.action != "allow":  # nobody is there to ask
            raise Guarded(f"Refused: {verdict.reason.removeprefix('./')}")
        real = Path(verdict.path)
        # An agent may read these, but a remote's address there often holds a token.
        if ".git" in (part.lower() for part in real.relative_to(self._root).parts):
            raise Guarded(f"Refused: {name} is one of git's own files.")
        return real

    def _vacant(self, name: str) -> Path:
        if name.endswith("/"):
            raise UsageError(f"Add a file's name to {name}. Its folders are made along with it.")
        real = self._place(name, "write")
        if os.path.lexists(real) or any(folder.is_file() for folder in real.parents):
            raise Conflict(f"Something is in the way of {name}. Delete that, or choose another name.")
        return real

    def _removable(self, name: str) -> Path:
        real = self.find(name, "write")
        if os.path.islink(os.path.normpath(f"{self._root}/{name}")):  # `real` is what it leads to
            raise Guarded(f"Refused: {name} is a link. Move or delete it by hand.")
        return real

    def _file(self, name: str, real: Path) -> Path:
        """In a folder there may be files that the guard would refuse."""
        if real.is_dir():
            raise UsageError(f"{name} is a folder. Move or copy its files one by one.")
        return real
