"""Freeing disk space. Unlanded work, waiting branches and the trace are never touched."""

import glob
import os
import re
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from runtime.base import clock
from runtime.base.errors import ImpError
from runtime.base.files import remove
from runtime.base.locks import Lock
from runtime.git.prune import prune
from runtime.git.repo import Repo
from runtime.project import Project
from runtime.run import hand_edits
from runtime.run.state import RunState
from runtime.trace import mailbox, queries
from runtime.trace.reader import read
from runtime.trace.rows import RunRow
from runtime.workspace.pool import pool_lock, slots
from runtime.workspace.private import PrivateWorkspace

_OBJECT_ID = re.compile(r"[0-9a-f]{40,64}")


@dataclass
class Freed:
    workspaces: int = 0
    runs: int = 0  # whose raw output went
    bytes: int = 0
    is_busy: bool = False  # runs are at work, so all checkpoints stay


def collect_garbage(project: Project, days: float) -> Freed:
    """Idle workspaces; the raw output and checkpoints of runs landed or discarded more than `days` ago."""
    repo, freed, cutoff = Repo(project), Freed(), time.time() - days * 86400
    with ExitStack() as held:

        def take(lock: Lock) -> bool:
            held.callback(lock.release)
            is_taken = lock.take()
            freed.is_busy |= not is_taken
            return is_taken

        take(Lock(pool_lock(repo.home)))
        for slot in slots(repo.home):
            if take(slot.lock) and slot.folder.exists():
                slot.load()
                PrivateWorkspace(repo, slot)  # which keeps a killed run's work
                freed.workspaces += 1
                freed.bytes += _size(slot.place)
                slot.empty()
        for name in ("goal", "landing", "checkout"):
            take(Lock(repo.home / f"{name}.lock"))
        rows = read(project.db, queries.runs(-1))
        over = {row["fda_id"] for row in rows if _is_over(row, cutoff)}
        freed.is_busy |= any(row["status"] == "running" for row in rows)
        if not freed.is_busy:
            freed.bytes += prune(repo, _needed(repo, over))
            for install in repo.home.glob("installs/*/*/"):
                if install.stat().st_mtime <= cutoff:
                    freed.bytes += _size(install)
                    remove(install)
    for run_id in over:
        files = list((project.sessions / run_id).glob("*/raw_output.jsonl"))
        freed.runs += bool(files)
        for file in files:
            freed.bytes += file.stat().st_size
            remove(file)
    for result in (repo.home / "results").glob("*"):
        if result.stat().st_mtime <= cutoff:
            remove(result)
    return freed


def _is_over(row: RunRow, cutoff: float) -> bool:
    is_over = row["status"] == "success" or row["outcome"] == "discarded"
    return is_over and clock.epoch(row["ended_at"] or row["started_at"]) <= cutoff


def _needed(repo: Repo, over: set[str]) -> set[str]:
    """Every object id in the records of the other runs, wherever it stands and whichever imp wrote it."""
    needed = set()
    for visited in {path.name.partition(".")[0] for path in repo.home.glob("runs/*.user.*")}:
        hand_edits.collect(repo, visited)
    for folder in repo.project.sessions.glob("*/"):
        if folder.name in over:
            with suppress(ImpError):
                # The user's own version of a file that the run committed, which `imp rewind` brings back.
                state = RunState.load(folder)
                needed |= {entry.oid for entry in state.landing.adopted.values()} if state else set()
                # And what they have changed by hand since, which waits for a follow-up.
                edits = mailbox.read_edits(folder)[state.edits_taken if state else 0 :]
                needed.update(*((edit.before, edit.after) for edit in edits))
            continue
        for file in (*folder.glob("*.json*"), *repo.home.glob(f"runs/{glob.escape(folder.name)}*/rescued")):
            needed |= set(_OBJECT_ID.findall(file.read_text(errors="replace")))
    return {oid for oid in needed if len(oid) == len(repo.trees.empty)}


def _size(folder: Path) -> int:
    return sum(os.lstat(f"{top}/{name}").st_size for top, _, names in os.walk(folder) for name in names)
