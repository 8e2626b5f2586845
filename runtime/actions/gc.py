"""Freeing disk space. Checkpoints, waiting branches and the trace are never touched."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from runtime.base import clock
from runtime.base.files import remove
from runtime.git.repo import Repo
from runtime.project import Project
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.workspace.pool import slots
from runtime.workspace.private import PrivateWorkspace


@dataclass
class Freed:
    workspaces: int = 0
    runs: int = 0  # whose raw output went
    bytes: int = 0


def collect_garbage(project: Project, days: float) -> Freed:
    """Idle workspaces, and the raw output of runs that were landed or discarded more than `days` ago."""
    repo, freed = Repo(project), Freed()
    for slot in slots(repo.home):
        if slot.folder.exists() and slot.lock.take():
            slot.load()
            PrivateWorkspace(repo, slot)  # which keeps a killed run's work
            freed.workspaces += 1
            freed.bytes += _size(slot.place)
            slot.empty()
            slot.lock.release()
    cutoff = time.time() - days * 86400
    for row in read(project.db, queries.runs(-1)):
        is_over = row["status"] == "success" or row["outcome"] == "discarded"
        if is_over and clock.epoch(row["ended_at"] or row["started_at"]) <= cutoff:
            files = list((project.sessions / row["fda_id"]).glob("*/raw_output.jsonl"))
            freed.runs += bool(files)
            for file in files:
                freed.bytes += file.stat().st_size
                remove(file)
    for result in (repo.home / "results").glob("*"):
        if result.stat().st_mtime <= cutoff:
            remove(result)
    return freed


def _size(folder: Path) -> int:
    return sum(os.lstat(f"{top}/{name}").st_size for top, _, names in os.walk(folder) for name in names)
