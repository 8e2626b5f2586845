"""Showing and saving a draft: the one way in which imp changes a roster."""

import difflib
import fcntl
import os
import re
from pathlib import Path

from runtime.base import clock
from runtime.base.errors import ImpError
from runtime.base.files import private_dir, write_private, write_whole
from runtime.base.secrets import Masker
from runtime.base.yamlfile import BOM, MAX_BYTES
from runtime.config.roster.draft import Draft
from runtime.git.checkout_lock import checkout_holder


class ChangedOnDisk(ImpError):
    pass


def diff(draft: Draft) -> list[str]:
    """A unified diff of what saving would change, with secrets masked."""
    mask = Masker(draft.project.root)
    mask.add(target.url for target in draft.roster.settings.notify.targets)
    lines: list[str] = []
    for path, text in draft.changes.items():
        found = draft.found[path]
        old, new = (_lines(content) for content in (found or "", text))
        lines += difflib.unified_diff(old, new, "/dev/null" if found is None else path, path, lineterm="")
    return [mask.text(line.rstrip("\r\n")) for line in lines]


def save(draft: Draft) -> list[Path]:
    """Returns the backups. Nothing is written unless every file is still as it was read."""
    project, changes = draft.project, draft.changes
    if changes and (holder := checkout_holder(project)):
        # It would take the change for its agent's, and undo it.
        raise ImpError(f"The run {holder} is working in the checkout. Save once it has ended.")
    if not project.is_set_up and (project.holds_all_others or not project.in_git):
        raise ImpError(f"{project.root} is no project, so nothing was saved. Run `imp init` in one.")
    project.roster.parent.mkdir(exist_ok=True)
    folder = os.open(project.roster.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # of two saves at once, the second sees the first
        for path, text in changes.items():
            _check(project.root / path, path, draft.found[path], text)
        backups = [_back_up(draft, path, old) for path in changes if (old := draft.found[path]) is not None]
        for path, text in changes.items():
            write_whole(project.root / path, text.encode(errors="replace"))
    finally:
        os.close(folder)
    return backups


def _check(file: Path, label: str, found: str | None, text: str) -> None:
    if (file.read_bytes() if file.exists() else None) != (None if found is None else found.encode()):
        raise ChangedOnDisk(f"{label} changed on disk since it was read, so nothing was saved.")
    if found is not None and not os.access(file, os.W_OK):
        raise ImpError(f"{label} is read-only. Make it writable, then save again.")
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise ImpError(f"{label} would be larger than 1 MB, the limit. Shorten it.")


def _back_up(draft: Draft, path: str, content: str) -> Path:
    folder, file = private_dir(draft.project.data / "backups"), Path(path)
    (folder / ".gitignore").write_text("*\n")  # a roster may hold a webhook's address
    name = file.stem if file.suffix == ".yaml" else f"{file.parent.name}-{file.stem}"
    stamp = clock.stamp().replace(":", "-")
    while (backup := folder / f"{name}.{stamp}{file.suffix}").exists():
        stamp += "_"
    write_private(backup, content)
    return backup


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text.removeprefix(BOM))
