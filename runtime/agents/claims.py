"""Holding an agent's report against what is really there."""

import os
from collections.abc import Sequence, Set
from pathlib import Path


def normalise(path: str, root: Path) -> str:
    """A path as an agent wrote it, from the project's root."""
    return os.path.relpath(os.path.join(root, path.strip().replace("\0", "")), root)


def artifacts_exist(root: Path, artifacts: Sequence[str], changed: Set[str]) -> list[str]:
    """A file that the run has deleted counts as one of its products."""
    paths = (normalise(path, root) for path in artifacts)
    return [
        f"the artifact {path} does not exist"
        for path in paths
        if not os.path.lexists(root / path) and path not in changed
    ]


def files_non_empty(root: Path, artifacts: Sequence[str]) -> list[str]:
    paths = (normalise(path, root) for path in artifacts)
    return [
        f"the artifact {path} is empty"
        for path in paths
        if os.path.isfile(root / path) and not (root / path).read_bytes().strip()
    ]


def changes_are_real(root: Path, claimed: Sequence[str], changed: Set[str], notes: Path) -> list[str]:
    folders = {str(folder) for path in changed for folder in Path(path).parents}
    paths = (normalise(path, root) for path in claimed)
    return [
        f"you report a change to {path}, but git shows none that can be committed. "
        "If git ignores that file, leave it out of `changed_files`, and tell the user in your summary"
        for path in paths
        if path not in changed and path not in folders and not (root / path).is_relative_to(notes)
    ]
