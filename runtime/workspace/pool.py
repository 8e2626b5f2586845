"""A project's workspace folders, reused from run to run. There are as many as were ever needed at once."""

import os
import re
import zlib
from itertools import count
from pathlib import Path

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from runtime.base.errors import ImpError
from runtime.base.files import private_dir, remove, write_private
from runtime.base.locks import Lock, holding

# In blocks of 100, below the ports that the system hands out.
_FIRST_PORTS = range(20_000, 32_000, 100)


class Contents(BaseModel):
    """What a slot holds, for the next run that takes it."""

    unsaved_by: str | None = None  # a run whose agent may have written since the last checkpoint
    place: Path | None = None  # of its files, if they are not in the slot's own folder
    at_checkout: bool = False  # the paths in its files are the checkout's
    carried: set[str] = set()  # copied from the checkout
    shared: set[str] = set()  # those of them that are overlays
    made: dict[str, str] = {}  # made by `checks.setup`, with their digests


class Slot:
    def __init__(self, home: Path, number: int) -> None:
        self.number = number
        self.folder = home / "workspaces" / str(number)
        self.lock = Lock(home / "workspaces" / f"{number}.lock")
        self.contents = Contents()
        self._block = zlib.crc32(os.fsencode(home)) % 15 * 8 + number - 1
        self._ports_lock: Lock | None = None

    @property
    def ports(self) -> range:
        first = _FIRST_PORTS[self._block % len(_FIRST_PORTS)]
        return range(first, first + 100)

    def take_ports(self) -> None:
        """Its usual ones, unless a workspace of any project has them. With none left, it shares them."""
        for _ in _FIRST_PORTS:
            if (lock := Lock(user_state_path("imp") / "ports" / f"{self.ports[0]}.lock")).take():
                self._ports_lock = lock
                return
            self._block += 1

    def release(self) -> None:
        if self._ports_lock:
            self._ports_lock.release()
        self.lock.release()

    @property
    def place(self) -> Path:
        return self.contents.place or self.folder

    @property
    def proper_place(self) -> Path:
        return workspaces_folder() / self.folder.parents[1].name / str(self.number)

    def load(self) -> Contents:
        try:
            self.contents = Contents.model_validate_json((self.folder / "contents.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            self.contents = Contents()
        return self.contents

    def save(self) -> None:
        write_private(self.folder / "contents.json", self.contents.model_dump_json())

    def empty(self) -> None:
        for place in (self.place, self.proper_place, self.folder):
            for folder, names, _ in os.walk(place):  # tools leave read-only folders
                for name in names:
                    if not os.path.islink(path := os.path.join(folder, name)):
                        os.chmod(path, 0o700)
            remove(place)
        self.contents = Contents()


def workspaces_folder() -> Path:
    """Many projects fail below a dot folder or a name with a space, as the usual state folders have."""
    for folder in (user_state_path("imp") / "workspaces", Path.home() / "imp-workspaces"):
        if re.fullmatch(r"(?:/[A-Za-z0-9_][A-Za-z0-9_.-]*)+", str(folder.resolve())):
            return folder.resolve()
    shared = private_dir(Path("/var/tmp").resolve() / f"imp-{os.getuid()}")
    if shared.is_symlink() or shared.stat().st_uid != os.getuid():
        raise ImpError(f"{shared} is not yours. Set XDG_STATE_HOME to a plain path for imp's workspaces.")
    return shared


def pool_lock(home: Path) -> Path:
    """Whoever holds it keeps the others from taking a slot."""
    return home / "workspaces" / "pool.lock"


def slots(home: Path) -> list[Slot]:
    """Those that have ever been taken."""
    names = (file.stem for file in home.glob("workspaces/*.lock"))
    return [Slot(home, number) for number in sorted(map(int, filter(str.isdecimal, names)))]


async def take_slot(home: Path, used: int | None = None, run_id: str = "") -> Slot:
    """The one `used` before if it is free, since engine sessions are tied to its path. Else the first."""
    slot = Slot(home, used or 1)
    has_its_work = run_id and (slot.load().unsaved_by or "").partition(".")[0] == run_id  # or a branch's
    if has_its_work and not slot.lock.is_held_here():
        await slot.lock.wait()  # the killed runner's engine is still being ended
    else:
        async with holding(pool_lock(home)):
            numbers = count(1)
            while not slot.lock.take():
                slot = Slot(home, next(numbers))
    slot.load()
    slot.take_ports()
    return slot
