"""The project as it will be after the actions so far. Planning reads and writes this, and never the disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.setup.install.actions import Action, Create, Keep, Move, Step, Write, decoded

LARGEST = 2_000_000


class Unusable(ImpError):
    """A file that imp must leave alone. The message says why, and what would change that."""


class Preview:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.notes: list[str] = []
        self._texts: dict[Path, str | None] = {}  # None: moved away
        self._actions: dict[object, Action] = {}

    def real(self, path: str) -> Path:
        """Where a path leads, once the links that are to be moved are gone."""
        place = self.root
        for part in Path(path).parts:
            place /= part
            if place not in self._texts and os.path.islink(place):
                place = Path(os.path.realpath(place))
        return place

    def read(self, path: str) -> str | None:
        file = self.real(path)
        if not file.is_relative_to(self.root):
            raise Unusable("A link leads out of the project. Replace it with a real file or folder.")
        if file in self._texts or any(folder in self._texts for folder in file.parents):
            return self._texts.get(file)
        try:
            with open(os.open(file, os.O_RDONLY | os.O_NONBLOCK), "rb") as stream:  # a pipe would block
                content = stream.read(LARGEST + 1) or b""
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Unusable(f"It cannot be read: {error.strerror}. Mend that, or move it away.") from None
        if len(content) > LARGEST or b"\0" in content:
            raise Unusable("It is not UTF-8 text of up to 2 MB. Save it as such.")
        return decoded(content)

    def write(self, path: str, text: str, note: str = "") -> None:
        file, before = self.real(path), self.read(path)
        if text == before:
            return
        if before is not None and file not in self._texts and not os.access(file, os.W_OK):
            raise Unusable("It is read-only. Make it writable.")
        if isinstance(earlier := self._actions.get(file), Write):  # the review shows one change to a file
            before, note = earlier.before, ", ".join(filter(None, [earlier.note, note]))
        self._texts[file], self._actions[file] = text, Write(path, note, before, text)

    def create(self, path: str, content: bytes, mode: int, note: str = "") -> bool:
        """Any file, but only where there is none. False if one with other content is there."""
        file = self.real(path)
        if file not in self._texts and file.is_relative_to(self.root) and os.path.isfile(file):
            return file.stat().st_size == len(content) and file.read_bytes() == content
        if self.read(path) is not None:
            return False
        self._texts[file], self._actions[file] = (
            decoded(content),
            Create(path, note, None, decoded(content), mode),
        )
        return True

    def move(self, path: str, note: str = "") -> None:
        self._texts[self.real(os.path.dirname(path)) / os.path.basename(path)] = None
        self.add(Move(path, note))

    def keep(self, path: str, note: str) -> None:
        self.add(Keep(path, note))

    def add(self, action: Action) -> None:
        self._actions[action.verb, action.subject, action.note] = action

    @contextmanager
    def sparing(self, path: str) -> Iterator[None]:
        """A file that cannot be used is left as it is and reported, and the rest goes on."""
        try:
            yield
        except Unusable as error:
            self.keep(path, str(error))
            self.notes.append(f"{path} was left alone. {error}")

    def step(self, name: str, title: str) -> Step:
        """The actions since the last step."""
        actions, self._actions = list(self._actions.values()), {}
        return Step(name, title, actions)
