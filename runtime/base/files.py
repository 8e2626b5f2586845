"""Writing files that a crash never leaves half written: imp's own, which are private, and the project's."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def private_dir(path: Path) -> Path:
    if not path.is_dir():
        private_dir(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_private(path: Path, content: str | bytes) -> None:
    import tempfile  # slow to load, for a command that only reads

    handle, draft = tempfile.mkstemp(dir=private_dir(path.parent), prefix=".draft-")
    try:
        with open(handle, "wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def draft_of(target: Path) -> Path:
    """The name is the same each time, so what a killed writer left is cleared by the next."""
    return target.with_name(f".draft-{zlib.crc32(os.fsencode(target.name)):08x}")


@contextmanager
def drafted(target: Path, content: bytes) -> Iterator[Path]:
    """The content beside `target` and with its mode. It is gone afterwards, unless it has replaced it."""
    draft = draft_of(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """A file keeps its mode, and a link stays a link."""
    target = path.resolve()
    with drafted(target, content) as draft:
        draft.replace(target)


def append_private(path: Path) -> BinaryIO:
    private_dir(path.parent)
    return open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab", buffering=0)


def remove(path: Path) -> None:
    """Delete a file, link or folder if it is there. A link is never followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()
