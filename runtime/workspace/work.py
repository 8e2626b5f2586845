"""A run's files: where it started, where it has got to, and the folder that holds them."""

import asyncio
import os
import shutil
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from pathlib import Path

from runtime.base import text
from runtime.base.files import private_dir, remove, write_private
from runtime.git.repo import HANDOFFS, Repo
from runtime.git.trees import Change
from runtime.trace.recorder import Recorder
from runtime.workspace.base import Start, Workspace
from runtime.workspace.isolation import Isolation
from runtime.workspace.pool import take_slot
from runtime.workspace.private import PrivateWorkspace
from runtime.workspace.state import WorkState

_LARGEST_NOTE = 5_000_000


class Work:
    workspace: Workspace  # set by the `setup` phase, as is the next
    isolation = Isolation()

    def __init__(self, repo: Repo, state: WorkState, log: Recorder, on_close: ExitStack) -> None:
        self.repo, self.state, self.log, self.on_close = repo, state, log, on_close
        self.trees = repo.trees
        self.was_reset: list[str] = []  # what an agent changed in vain, since no commit would hold it
        # The run sets one that a stop ends, and that its time limit does not count.
        self.idle: Callable[[float], Awaitable[None]] = asyncio.sleep

    @property
    def start(self) -> Start:
        assert self.state.start
        return self.state.start

    @property
    def tree(self) -> str:
        return self.state.tree

    @property
    def key(self) -> str:
        """Tells a branch from its run."""
        return self.log.id + self.log.suffix

    @property
    def handoff(self) -> Path:
        """Where agents leave notes. It is inside the workspace because engines may write nowhere else."""
        return self.workspace.root / HANDOFFS / self.log.id / "context_handoff"

    @property
    def kept_notes(self) -> Path:
        """A masked copy of those notes, which stays with the run."""
        return self.log.folder / "context_handoff"

    @property
    def scratch(self) -> Path:
        """For the engines' own working files, which are not masked and so stay out of the project."""
        return self.repo.home / "runs" / self.log.id

    @property
    def kept(self) -> Path:
        """Holds the stranded files."""
        return self.scratch / "kept"

    def changes(self) -> dict[str, Change]:
        return self.trees.changes(self.start.tree, self.tree)

    def changed_files(self) -> list[str]:
        return [self.repo.in_project(path) for path in self.changes()]

    def move_to(self, tree: str) -> None:
        self.state.tree = tree
        self.workspace.restore(tree)

    def name_commit(self, message: str) -> None:
        self.state.message = text.printable(self.log.mask.text(message)).strip()

    async def take_workspace(self) -> PrivateWorkspace:
        """One from the pool, until the run ends. It never waits for one that another run is using."""
        slot = await take_slot(self.repo.home, self.state.slot, self.log.id)
        self.on_close.callback(slot.release)
        return PrivateWorkspace(self.repo, slot, self.isolation)

    def note_reset(self, paths: list[str]) -> None:
        if paths:
            self.was_reset = paths
            names = self.repo.listing(paths)
            self.log.note("ignored_files", f"Reset what no commit would hold: {names}.", warning=True)

    def keep_stranded(self, paths: list[str]) -> None:
        if not paths:
            return
        for path in paths:
            remove(self.kept / path)
            if os.path.lexists(file := self.workspace.top / path):
                private_dir((self.kept / path).parent)
                shutil.copy2(file, self.kept / path, follow_symlinks=False)
        stranded = self.state.stranded
        stranded.paths, stranded.asked_at = sorted({*stranded.paths, *paths}), None
        names = self.repo.listing(paths)
        self.log.note("stranded", f"No commit can hold {names}. A copy is in {self.kept}.", warning=True)

    def collect_notes(self) -> None:
        for file in self.handoff.rglob("*"):
            name = file.relative_to(self.handoff)
            is_note = file.is_file() and not file.is_symlink() and name.parts[0] != "quality"
            if is_note and file.stat().st_size <= _LARGEST_NOTE:
                content = self.log.mask.text(file.read_bytes().decode(errors="surrogateescape"))
                write_private(self.kept_notes / name, content.encode(errors="surrogateescape"))

    def lay_out_notes(self) -> None:
        self.handoff.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.kept_notes.is_dir() and self.kept_notes != self.handoff:
            # The checks' logs stay behind: a holdout probe's output is not for agents.
            logs = shutil.ignore_patterns("quality")
            shutil.copytree(self.kept_notes, self.handoff, ignore=logs, dirs_exist_ok=True)
