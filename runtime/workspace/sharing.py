"""Large folders of packages that a workspace shares with their source, by an overlay, and does not copy.

The workspace's own folder then holds only what its programs have written there, and the few files that
imp looks for from outside the sandbox.
"""

import math
import os
import re
import stat
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, call
from urllib.parse import quote

from runtime.base.files import private_dir, remove
from runtime.base.processes.overlay import Overlay, mounted
from runtime.base.processes.sandbox import Rule, Sandbox
from runtime.workspace.carried import files_if_small
from runtime.workspace.mirror import SKIPPED, TOOL_CACHES, Mirror, Source, lstat
from runtime.workspace.pool import Slot

# An overlay cannot be removed as a whole, and a folder that lies below it cannot be renamed.
REFUSAL = re.compile(r"\bE(?:BUSY|XDEV)\b|[Rr]esource busy|[Cc]ross-device link")
_OPAQUE = "user.overlay.opaque"  # marks a folder that was removed and made again


class Sharing:
    def __init__(self, slot: Slot, top: Path, seen_top: Path) -> None:
        # Elsewhere, launchers hold the wrong paths, or a server outside the sandbox reads the files.
        self.is_allowed = seen_top != top
        self._slot, self._top, self._seen_top = slot, top, seen_top
        self._own = slot.place / "overlays"
        self._pays = cache(self._is_large_and_mounts)

    def fits(self, path: str, source: Source) -> bool:
        """A copy that is there already stays one, since someone needed it."""
        folder = self._top / path
        is_free = path in self._slot.contents.shared or not os.path.lexists(folder)
        is_plain = source.written_for == self._seen_top and folder.parent.resolve() == folder.parent
        return self.is_allowed and is_free and is_plain and self._pays(path, source)

    def overlay(self, path: str, source: Source) -> Overlay:
        below, work = (source.folder / path, self._own / "mask"), self._own / "work" / quote(path, safe="")
        return Overlay(self._seen_top / path, self._top / path, below, work)

    def reset(self, path: str, source: Source) -> dict[str, float]:
        """Undo all writes. Returns their paths, and when each was made."""
        theirs, ours = source.folder / path, self._top / path
        changes = dict(_changes(theirs, ours))
        for file in changes:
            remove(file)
        mirror = Mirror(source, self._top, self._seen_top)
        for file in (theirs / "pyvenv.cfg", *_marks_and_launchers(theirs)):
            mirror.sync(str(file.relative_to(source.folder)))
        for record in filter(Path.is_dir, theirs.glob("lib/*/site-packages/*-info")):
            (ours / record.relative_to(theirs)).mkdir(parents=True, exist_ok=True)
        return {str(file.relative_to(self._top)): time for file, time in changes.items()}

    def _is_large_and_mounts(self, path: str, source: Source) -> bool:
        theirs = source.folder / path
        is_known = theirs.name == "node_modules" or (theirs / "pyvenv.cfg").is_file()
        if not (is_known and theirs.resolve() == theirs and files_if_small(str(theirs)) is None):
            return False
        overlay, trial = self.overlay(path, source), self._own / "trial"
        assert overlay.work
        try:
            info = theirs.stat()
            os.setxattr(private_dir(overlay.work), "user.imp", b"")  # without these, removing fails later
            mask = private_dir(overlay.below[1])
            for name in {*TOOL_CACHES} - {*os.listdir(mask)}:  # the source's caches are of other code
                os.mknod(mask / name, stat.S_IFCHR)  # a whiteout, which hides what is below it
        except OSError:
            return False
        if (info.st_uid, info.st_gid) != (os.getuid(), os.getgid()):  # the sandbox could not write there
            return False
        # It takes bubblewrap 0.11, Linux 5.11, and disks that allow it.
        with mounted([overlay._replace(path=private_dir(trial), folder=trial)]) as words:
            command = Sandbox("bubblewrap", (Rule(trial, "write"),)).command(trial, words)
            return call([*command, "true"], stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL) == 0


def _changes(theirs: Path, ours: Path) -> Iterator[tuple[Path, float]]:
    """The topmost paths in which `ours` hides or adds to `theirs`."""
    below, above = lstat(str(theirs)), lstat(str(ours))
    if not (above and below and stat.S_IFMT(above.st_mode) == stat.S_IFMT(below.st_mode)):
        is_same = not (above or below)
    elif stat.S_ISDIR(above.st_mode):
        is_same = _OPAQUE not in os.listxattr(ours)
        for name in {*os.listdir(ours)} - SKIPPED if is_same else ():
            yield from _changes(theirs / name, ours / name)
    elif stat.S_ISLNK(above.st_mode):
        is_same = os.readlink(ours) == os.readlink(theirs)
    else:
        is_same = len({(each.st_mode, each.st_size, each.st_mtime_ns) for each in (above, below)}) == 1
    if not is_same:
        yield ours, above.st_ctime if above else math.inf


def _marks_and_launchers(folder: Path) -> Iterator[Path]:
    """They tell which manager installed it, and where its programs are."""
    yield from (file for file in folder.glob(".*") if file.is_file() and not file.is_symlink())
    tools = folder / (".bin" if folder.name == "node_modules" else "bin")
    yield tools
    for link in filter(Path.is_symlink, tools.glob("*")):
        if (program := Path(os.path.realpath(link))).is_relative_to(folder) and program.is_file():
            yield program
