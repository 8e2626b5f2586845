"""Paths that differ only in letter case, which some disks take for one file."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path


def twins(paths: Iterable[str]) -> set[str]:
    """Those that have such a double among them."""
    unique = set(paths)
    counts = Counter(path.casefold() for path in unique)
    return {path for path in unique if counts[path.casefold()] > 1}


def is_spelled(top: Path, path: str) -> bool:
    """Whether it is on disk in exactly these letters."""
    try:
        return all(
            each.name in os.listdir(top / each.parent) for each in (Path(path), *Path(path).parents[:-1])
        )
    except OSError:
        return False
