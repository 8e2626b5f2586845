"""Line edits between two versions of a file, finer than git's merge: edits that only touch can combine."""

import io
import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from runtime.git.trees import Entry, Trees

_HEADER = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Edit(NamedTuple):
    start: int
    end: int
    lines: tuple[bytes, ...]  # replace the old lines start:end


class Hunk(NamedTuple):
    """Changed lines with no unchanged one between them, as slices of the old and of the new file."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int

    def touches(self, first: int, last: int, is_old: bool) -> bool:
        """Lines count from 1. A hunk with no line on that side counts if it lies between the two."""
        start, end = self[:2] if is_old else self[2:]
        return first <= end and start < last


def of_patch(patch: str) -> list[Hunk]:
    """Those of one file's patch."""
    found, old, new = [], 0, 0
    lines = (line for line in patch[patch.find("\n@@") :].split("\n") if not line.startswith("\\"))
    for is_change, group in groupby(lines, lambda line: line.startswith(("+", "-"))):
        start = old, new
        for line in group:
            if line.startswith("@@") and (header := _HEADER.match(line.encode())):
                old, new = _span(header[1], header[2])[0], _span(header[3], header[4])[0]
            old, new = old + line.startswith(("-", " ")), new + line.startswith(("+", " "))
        if is_change:
            found.append(Hunk(start[0], old, start[1], new))
    return found


def edits(trees: Trees, old: Entry | None, new: Entry | None) -> set[Edit] | None:
    """None unless both are text files."""
    if not (old and new and old.is_file and new.is_file):
        return None
    options = ("-U0", "--inter-hunk-context=0", "--no-ext-diff", "--no-textconv", "--no-color")
    headers = _HEADER.findall(trees.git.raw("diff", *options, old.oid, new.oid))
    if not headers and old.oid != new.oid:
        return None
    lines = io.BytesIO(trees.read(new)).readlines()
    return {Edit(*_span(a, b), tuple(lines[slice(*_span(c, d))])) for a, b, c, d in headers}


def line_after(changes: Iterable[Edit], line: int) -> int:
    """Where the edits put a line, counted from 1. A replaced one goes to the start of its edit."""
    shift = 0
    for start, end, lines in sorted(changes):
        if line <= end:
            return min(line, start + 1) + shift
        shift += len(lines) - (end - start)
    return line + shift


def apply(content: bytes, changes: Iterable[Edit]) -> bytes | None:
    """None if two edits claim the same line, or insert at the same place."""
    old = io.BytesIO(content).readlines()
    new: list[bytes] = []
    done, previous = 0, None
    for start, end, lines in sorted(changes):
        if start < done or (start, end) == previous:
            return None
        new += [*old[done:start], *lines]
        done, previous = end, (start, end)
    new += old[done:]
    return b"".join(new) if all(line.endswith(b"\n") for line in new[:-1]) else None


def _span(first: bytes, length: bytes) -> tuple[int, int]:
    size = int(length or 1)
    start = int(first) - 1 if size else int(first)
    return start, start + size
