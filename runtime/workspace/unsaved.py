"""A look at what an agent has written since the last checkpoint. Its workspace is only read."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from runtime.base.globs import is_within
from runtime.git.command import GitError
from runtime.git.repo import LARGEST_UNTRACKED_FILE, Repo
from runtime.workspace.pool import Slot


def unsaved_tree(repo: Repo, slot_number: int, run_id: str) -> str | None:
    """None unless the workspace holds such work of this run."""
    slot = Slot(repo.home, slot_number)
    contents = slot.load()
    top = next((folder for folder in slot.place.glob("tree/*/") if not folder.is_symlink()), None)
    if contents.unsaved_by != run_id or top is None:
        return None
    given = {*contents.carried, *contents.made}

    def wanted(path: str) -> bool:
        with suppress(OSError):
            is_small = (top / path).lstat().st_size <= LARGEST_UNTRACKED_FILE
            return is_small and not (path.endswith("/") or is_within(path, given))
        return False

    for _ in range(3):  # a file may vanish under git's hands
        with suppress(GitError, FileNotFoundError), tempfile.TemporaryDirectory(dir=repo.home) as folder:
            shutil.copy2(slot.folder / "index", folder)
            tree = repo.index(top, Path(folder, "index")).capture(wanted)
            # Once the agent has ended, the checks put other trees there.
            return tree if slot.load().unsaved_by == run_id else None
    return None
