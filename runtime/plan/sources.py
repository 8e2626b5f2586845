"""The files below `ai-docs/`: which there are, whether they have changed, and their text."""

import os
import re
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from runtime.base.markdown import prose_lines
from runtime.plan.values import DOCS, Problem

LARGEST = 2_000_000
SUFFIXES = (".md", ".markdown", ".txt", ".mmd", ".yaml", ".yml", ".json")

Stamp = tuple[int, int, int, int]
T = TypeVar("T")


class Source:
    """One version of a file, which is parsed once however many plans it is part of."""

    def __init__(self, path: str, text: str, fault: str = "", line: int = 1) -> None:
        self.path, self.text = path, text  # with its BOM and line endings
        self.fault, self._line = fault, line  # why it cannot be read; it then has no text
        self._parsed: list[Any] = []

    @classmethod
    def of(cls, path: str, content: bytes) -> "Source":
        if len(content) > LARGEST:
            return cls(path, "", "The file is larger than 2 MB, the limit. Split it.")
        try:
            text = content.decode()
            bad = content.find(b"\0")
        except UnicodeDecodeError as error:
            text, bad = "", error.start
        if bad >= 0:
            return cls(
                path, "", "This is not UTF-8 text. Save it as UTF-8.", content.count(b"\n", 0, bad) + 1
            )
        return cls(path, text)

    @classmethod
    def read(cls, root: Path, path: str) -> "Source":
        try:
            with open(root / path, "rb") as file:
                return cls.of(path, file.read(LARGEST + 1))
        except OSError as error:
            return cls(path, "", f"The file cannot be read: {error.strerror}.")

    def parsed(self, parse: Callable[["Source"], T]) -> T:
        if not self._parsed:
            self._parsed.append(parse(self))
        return cast(T, self._parsed[0])

    @property
    def problem(self) -> Problem | None:
        if self.fault:
            return Problem(self.path, self._line, self.fault)
        if "\x1b" in self.text:  # they would hide a heading or a label
            for line, prose in enumerate(prose_lines(self.text), 1):
                if "\x1b" in prose:
                    return Problem(self.path, line, "This line has a terminal's control codes. Remove them.")
        found = "<<<<<<< " in self.text and re.search(r"(?m)^<{7} ", self.text)
        if not found or "\n>>>>>>> " not in self.text:
            return None
        line = self.text.count("\n", 0, found.start()) + 1
        return Problem(self.path, line, "A merge conflict is still in the file. Resolve it.")


def stamps(root: Path, *places: str) -> dict[str, Stamp]:
    """The documents in these folders or files, each with a value that changes when it does."""
    found: dict[str, Stamp] = {}
    top, walked, pending = f"{root}/", set(), list(places or (DOCS,))
    while pending:
        path = pending.pop()
        try:
            status = os.stat(top + path)
            if stat.S_ISDIR(status.st_mode) and (status.st_dev, status.st_ino) not in walked:
                walked.add((status.st_dev, status.st_ino))  # links may lead in a circle
                names = os.listdir(top + path)
                pending += [f"{path}/{name}" for name in names if name[0] != "." and name != "node_modules"]
            elif stat.S_ISREG(status.st_mode) and path.lower().endswith(SUFFIXES):
                found[path] = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            found[path] = 0, 0, 0, 0  # reading it will say why
    return found
