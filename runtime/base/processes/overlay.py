"""A folder that bubblewrap shows with other folders' files beneath its own, which stay unchanged."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_taking_writes: set[Path] = set()  # only one process uses a workspace, so this knows them all


class Overlay(NamedTuple):
    path: Path  # where programs find it
    folder: Path  # holds what differs from the folders below
    below: tuple[Path, ...]  # the lowest first
    work: Path | None  # the kernel's scratch folder. Without one, a program's writes end with it.


@contextmanager
def mounted(overlays: Iterable[Overlay]) -> Iterator[list[str]]:
    """bubblewrap's words for one program, which runs within the block.

    The kernel lets only one mount write to a folder, so a second program's writes are its own.
    """
    words: list[object] = []
    taken: dict[Path, Path] = {}
    for path, folder, below, work in overlays:
        # An agent may have moved it, or left a link in its place.
        if not (folder.is_dir() and folder.resolve() == folder and below[0].is_dir()):
            continue
        words += ["--ro-bind", below[0], folder] * (folder != path)  # for a program named by that path
        words += [word for each in below for word in ("--overlay-src", each)]
        if work and folder not in _taking_writes:
            taken[folder] = work
            words += ["--overlay", folder, work, path]
        else:
            words += ["--overlay-src", folder, "--tmp-overlay", path]
    _taking_writes.update(taken)
    try:
        yield [*map(str, words)]
    finally:
        _taking_writes.difference_update(taken)
        for work in taken.values():
            with suppress(OSError):  # the kernel leaves it unreadable, which stops `rm -r`
                (work / "work").chmod(0o700)
