"""A bounded set of workspace folders for each project, reused from run to run."""

import asyncio
import os
import re
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from runtime.base.errors import ImpError
from runtime.base.files import private_dir, remove, write_private
from runtime.base.locks import Lock

MOST_WORKSPACES = 8


class Contents(BaseModel):
    """What a slot holds, for the next run that takes it."""

    unsaved_by: str | None = None  # a run whose agent may have written since the last checkpoint
    place: Path | None = None  # of its files, if they are not in the slot's own folder
    at_checkout: bool = False  # the paths in its files are the checkout's
    carried: set[str] = set()  # copied from the checkout
    made: dict[str, str] = {}  # made by `checks.setup`, with their digests


class Slot:
    def __init__(self, home: Path, number: int) -> None:
        self.number = number
        self.folder = home / "workspaces" / str(number)
        self.lock = Lock(home / "workspaces" / f"{number}.lock")
        self.contents = Contents()

    @property
    def place(self) -> Path:
        return self.contents.place or self.folder

    @property
    def proper_place(self) -> Path:
        return _workspaces_folder() / self.folder.parents[1].name / str(self.number)

    def load(self) -> Contents:
        try:
            self.contents = Contents.model_validate_json((self.folder / "contents.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            self.contents = Contents()
        return self.contents

    def save(self) -> None:
        write_private(self.folder / "contents.json", self.contents.model_dump_json())

    def empty(self) -> None:
        for folder, names, _ in os.walk(self.place):  # tools leave read-only folders
            for name in names:
                if not os.path.islink(path := os.path.join(folder, name)):
                    os.chmod(path, 0o700)
        remove(self.place)
        remove(self.folder)
        self.contents = Contents()


def _workspaces_folder() -> Path:
    """Many projects fail below a dot folder or a name with a space, as the usual state folders have."""
    for folder in (user_state_path("imp") / "workspaces", Path.home() / "imp-workspaces"):
        if re.fullmatch(r"(?:/[A-Za-z0-9_][A-Za-z0-9_.-]*)+", str(folder.resolve())):
            return folder.resolve()
    shared = private_dir(Path("/var/tmp").resolve() / f"imp-{os.getuid()}")
    if shared.is_symlink() or shared.stat().st_uid != os.getuid():
        raise ImpError(f"{shared} is not yours. Set XDG_STATE_HOME to a plain path for imp's workspaces.")
    return shared


def slots(home: Path) -> list[Slot]:
    return [Slot(home, number) for number in range(1, MOST_WORKSPACES + 1)]


def free_slot(home: Path, used: int | None) -> Slot | None:
    for slot in sorted(slots(home), key=lambda slot: slot.number != used):
        if slot.lock.take():
            slot.load()
            return slot
    return None


async def take_slot(home: Path, run_id: str, used: int | None, on_full: Callable[[], None]) -> Slot:
    """The slot that the run `used` before if it can be had, since engine sessions are tied to its path."""
    choices = sorted(slots(home), key=lambda slot: slot.number != used)
    if (choices[0].load().unsaved_by or "").partition(".")[0] == run_id:  # itself, or a branch of it
        await choices[0].lock.wait()  # the killed runner's engine is still being ended
        choices[0].load()
        return choices[0]
    if not (slot := free_slot(home, used)):
        on_full()
    while not slot:
        await asyncio.sleep(0.25)
        slot = free_slot(home, used)
    return slot
