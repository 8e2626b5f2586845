"""Applying an edit to the files: one writer at a time, and each file whole or not at all."""

import fcntl
import os
from collections.abc import Callable, Collection
from contextlib import ExitStack
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.base.files import drafted
from runtime.plan.plan import Plan
from runtime.plan.read import read_plan
from runtime.plan.sources import LARGEST, Source
from runtime.plan.values import Changes


class Stale(ImpError):
    """A file is no longer what the edit was made for. `plan` has it as it is now."""

    def __init__(self, path: str, plan: Plan) -> None:
        super().__init__(f"{path} changed on disk meanwhile, so nothing was saved.")
        self.plan = plan


def save(
    root: Path, edit: Callable[[Plan], Changes], seen: Plan | None = None, files: Collection[str] = ()
) -> Plan:
    """Make `edit` to the plan as it is on disk, and return the result.

    It is refused if any of `files`, which are those that the user was shown, differs from `seen`.
    """
    lock = os.open(root, os.O_RDONLY)  # the folder itself, so that no lock file is left in the project
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        plan = read_plan(root)
        for path in files:
            if seen and plan.text(path) != seen.text(path):
                raise Stale(path, plan)
        changes = edit(plan)
        _write(root, plan, changes)
        return plan.after(changes)
    finally:
        os.close(lock)


def _write(root: Path, plan: Plan, changes: Changes) -> None:
    """All drafts are written before the first file is replaced, so a full disk changes nothing."""
    drafts: dict[Path, Path] = {}
    with ExitStack() as tidy:
        for path, text in changes.items():
            target = root / path if text is None else (root / path).resolve()  # a link stays a link
            for place, name in ((target, path), (target.parent, f"The folder of {path}")):
                if place.exists() and not os.access(place, os.W_OK):
                    raise ImpError(f"{name} is read-only, so nothing was saved. Make it writable.")
            if text is not None:
                if len(content := text.encode()) > LARGEST:
                    raise ImpError(f"{path} would pass 2 MB, the limit, so nothing was saved. Split it.")
                drafts[target] = tidy.enter_context(drafted(target, content))
        for path in changes:  # editors and git take no lock
            if (Source.read(root, path).text if (root / path).exists() else None) != plan.text(path):
                raise Stale(path, read_plan(root))
        for target, draft in drafts.items():
            draft.replace(target)
        for path in (path for path, text in changes.items() if text is None):
            (root / path).unlink()
