"""Changing the checkout's files, index and branch all together, or not at all.

All that takes room is drafted first, inside .git. Then a plan is written, the files and the index are
exchanged by renaming, and the branch is moved. That last step decides: whoever finds a plan without it
puts the old files back.
"""

import errno
import json
import os
import stat
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.base.files import draft_of, private_dir, remove, write_private
from runtime.base.locks import Lock, held_locks
from runtime.git.command import Git, GitError
from runtime.git.letter_case import is_spelled
from runtime.git.swap import Swap, as_on_disk, duplicate, fingerprint, merged, move
from runtime.git.trees import Entry, Trees

FOLDER = "imp/landing"  # in the git directory
_STAYS = {errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT, errno.ENOTDIR, errno.EBUSY, errno.EACCES, errno.EPERM}


class Obstacle(ImpError):
    """Something of the user's is in the way."""


@dataclass
class Plan:
    swaps: list[Swap] = field(default_factory=list)  # deletions come first
    folders: dict[str, int] = field(default_factory=dict)  # those above the files, with their modes
    commit: str = ""  # none if only files change
    parent: str = ""
    branch: str = ""
    reason: str = ""  # for the reflog
    index: tuple[str | None, str | None] = (None, None)  # its fingerprints, before and after
    staged: dict[str, tuple[Entry | None, Entry | None]] = field(default_factory=dict)


def wait_for_index(git_dir: Path) -> None:
    lock, deadline = git_dir / "index.lock", time.monotonic() + 2
    while lock.exists():  # editors hold it for a moment at a time
        if time.monotonic() > deadline:
            raise Obstacle(f"{lock} exists: another git is at work, or crashed and left it.")
        time.sleep(0.05)


class Journal:
    def __init__(self, git: Git, git_dir: Path, trees: Trees) -> None:
        self._git, self._git_dir, self._trees, self._top = git, git_dir, trees, git.cwd
        self.folder = git_dir.resolve() / FOLDER
        self._lock = Lock(self.folder.with_suffix(".lock"))
        self._doing, self._undoing = self.folder / "plan", self.folder / "undo"

    def spare(self, side: str, name: int | str) -> Path:
        """Where the `old` or `new` version of a swap's file, or of the index, lies while it is not in use."""
        return self.folder / f"{name}.{side}"

    def settle(self) -> None:
        """Leave nothing half done by a process that was killed. One that is at work is waited for."""
        if self.folder.exists():
            with self._locked():
                self._recover()

    @contextmanager
    def opened(self) -> Iterator[None]:
        """For drafting, and then `carry_out`."""
        with self._locked():
            self._recover()
            try:
                private_dir(self.folder)
                yield
            finally:
                if not (self._doing.exists() or self._undoing.exists()):
                    with suppress(OSError):
                        remove(self.folder)

    def carry_out(self, plan: Plan) -> None:
        write_private(self._doing, json.dumps(asdict(plan)))
        try:
            self._forward(plan)
        except BaseException:
            if not self._has_landed(plan):
                self._back(plan)
                raise
        with suppress(OSError):  # it is done, and the next command can tidy up
            self._close()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        while not self._lock.take():
            time.sleep(0.02)
        try:
            yield
        finally:
            self._lock.release()

    def _recover(self) -> None:
        try:
            if file := next(filter(Path.exists, (self._doing, self._undoing)), None):
                plan = Plan(**json.loads(file.read_bytes()))
                plan.swaps = [Swap(*each) for each in plan.swaps]
                lock = self._git_dir.resolve() / "index.lock"
                if lock.exists() and fingerprint(lock) in plan.index:
                    lock.unlink()
                for swap in plan.swaps:
                    remove(draft_of(self._top / swap.path))
                if self._has_landed(plan) or (file == self._doing and self._went_forward(plan)):
                    self._close()
                else:
                    self._back(plan)
            remove(self.folder)
        except (OSError, GitError) as error:
            raise Obstacle(
                f"A landing was cut short, and cannot be taken back yet: {error}. Mend that, and try again."
            ) from error

    def _went_forward(self, plan: Plan) -> bool:
        """Where the user has built on a landed file so that it cannot be taken back, the rest lands too."""
        head = [
            self._git.maybe(*ask, "--quiet", "HEAD") or ""
            for ask in (["rev-parse", "--verify"], ["symbolic-ref"])
        ]
        if plan.commit and head != [plan.parent, plan.branch]:
            return False
        if all(self._ready(plan, number, "old") is not False for number in range(len(plan.swaps))):
            return False
        with suppress(ImpError, OSError):
            self._forward(plan)
            return True
        return False

    def _has_landed(self, plan: Plan) -> bool:
        ref = plan.branch or "HEAD"
        if not plan.commit or self._git.maybe("rev-parse", "--quiet", "--verify", ref) in (plan.parent, None):
            return False
        is_held = self._git.maybe("merge-base", "--is-ancestor", plan.commit, ref) is not None
        return is_held or plan.commit in (self._git.maybe("rev-list", "--walk-reflogs", ref, "--") or "")

    def _forward(self, plan: Plan) -> None:
        needed = {str(folder) for swap in plan.swaps if swap.after for folder in Path(swap.path).parents}
        for number, swap in enumerate(plan.swaps):
            if (is_ready := self._ready(plan, number, "new")) is False:
                raise Obstacle(f"You changed {swap.path} just as the change was being made in it.")
            if is_ready:
                self._exchange(plan, number, "new")
            if not swap.after:
                self._prune(swap.path, keep=needed)
        if plan.commit:
            self._move_index(plan, "new")
            # git outlives a killed imp, and keeps the lock until the branch's fate is known.
            git = Git(self._git.cwd, self._git.env, self._git.config, inherited=tuple(held_locks))
            git("update-ref", "-m", plan.reason, "HEAD", plan.commit, plan.parent)

    def _back(self, plan: Plan) -> None:
        with suppress(OSError):
            self._doing.rename(self._undoing)
        for number, swap in reversed(list(enumerate(plan.swaps))):
            if self._ready(plan, number, "old"):
                self._exchange(plan, number, "old")
            self._prune(swap.path, keep=plan.folders)
        if plan.commit:
            self._move_index(plan, "old")
        self._close()

    def _close(self) -> None:
        self._doing.unlink(missing_ok=True)
        self._undoing.unlink(missing_ok=True)

    def _ready(self, plan: Plan, number: int, side: str) -> bool | None:
        """Get that side's version ready to go in, with what the user has edited since the plan was made.

        None if there is nothing to do, and False if their edit conflicts.
        """
        swap, step = plan.swaps[number], 1 if side == "new" else -1
        file, spare = self._top / swap.path, self.spare(side, number)
        here, there = (swap.before, swap.after)[::step]
        now = None if swap.has_twin and not is_spelled(self._top, swap.path) else fingerprint(file)
        if now == there:
            return None
        if there and file.is_dir() and not file.is_symlink():
            leaving = {self._top / each.path for each in plan.swaps}
            if any(item not in leaving for item in file.rglob("*") if item.is_symlink() or not item.is_dir()):
                return False
        if now == here and (not there or os.path.lexists(spare)):
            return True
        # A draft that has gone in is no longer spare.
        has_old, has_new = (os.path.lexists(self.spare(each, number)) for each in ("old", "new"))
        is_landed = (has_old or not swap.before) and not has_new
        if is_landed == (side == "new"):
            return None
        if not (swap.old and swap.new) or spare.is_symlink():
            return False
        before, after = (as_on_disk(self._trees, swap.path, blob) for blob in (swap.old, swap.new)[::step])
        if (content := merged(self._trees, before, after, file)) is None:
            return False
        mode = spare.stat().st_mode
        write_private(spare, content)
        spare.chmod(mode)
        return True

    def _exchange(self, plan: Plan, number: int, side: str) -> None:
        swap = plan.swaps[number]
        file, old, new = self._top / swap.path, self.spare("old", number), self.spare("new", number)
        coming, going = (new, old) if side == "new" else (old, new)
        if not (swap.after if side == "new" else swap.before):
            return move(file, going)
        if side == "new" and swap.before:
            remove(old)
            duplicate(file, old)
        for folder in reversed(Path(swap.path).parents):
            if (self._top / folder).is_symlink():
                raise Obstacle(f"Your link {folder} stands where {swap.path} must go.")
            if not (self._top / folder).is_dir():
                (self._top / folder).mkdir()
            mode = plan.folders.get(str(folder)) if side == "old" else None
            if mode and mode != stat.S_IMODE((self._top / folder).stat().st_mode):
                (self._top / folder).chmod(mode)
        move(coming, file)

    def _prune(self, path: str, keep: Container[str]) -> None:
        """Remove the empty folders above a file."""
        for folder in Path(path).parents[:-1]:
            place = self._top / folder
            if str(folder) in keep or place.resolve() != place:
                return
            try:
                if place != Path.cwd():
                    place.rmdir()
            except OSError as error:
                if error.errno not in _STAYS:
                    raise

    def _move_index(self, plan: Plan, side: str) -> None:
        index, lock = (self._git_dir.resolve() / name for name in ("index", "index.lock"))
        step = 1 if side == "new" else -1
        here, there = plan.index[::step]
        if fingerprint(index) == there:
            return None
        if there:
            with suppress(FileExistsError):
                duplicate(self.spare(side, "index"), lock)  # git's own way to lock it
                try:
                    if fingerprint(index) == here:
                        return os.replace(lock, index)
                except BaseException:
                    lock.unlink()
                    raise
                lock.unlink()
        # Another git has written it since. The entries that it has changed stay.
        copy = self.folder / "index.now"
        for file in (copy, copy.with_suffix(".now.lock")):
            remove(file)
        if not index.exists():
            return None
        duplicate(index, copy)
        now = self._trees.git.using(GIT_INDEX_FILE=copy)("write-tree")
        entries = self._trees.entries(now)
        moves = {path: [each and Entry(*each) for each in pair[::step]] for path, pair in plan.staged.items()}
        if due := {path: new for path, (old, new) in moves.items() if entries.get(path) == old}:
            wait_for_index(self._git_dir)
            self._trees.git("read-tree", "-m", "-i", now, self._trees.edit(now, due))
