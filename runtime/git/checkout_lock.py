"""The lock of a run that works in the checkout itself."""

import json
import os
from contextlib import suppress

from runtime.base import clock
from runtime.base.files import write_private
from runtime.base.processes import liveness
from runtime.git.command import Git, GitError
from runtime.git.journal import FOLDER
from runtime.git.repo import Repo
from runtime.project import Project


def checkout_holder(project: Project) -> str | None:
    """The other run that is working in the checkout itself. impactus's runs use the same file.

    All that writes to the checkout asks this first, so a landing that was cut short is settled here.
    """
    with suppress(GitError):
        journal = Git(project.root).maybe("rev-parse", "--git-path", FOLDER)
        if journal and (project.root / journal).exists():
            Repo(project)
    try:
        lock = json.loads((project.data / ".fda.lock").read_bytes())
        if "pid_started" in lock:
            alive = liveness.is_alive(lock["pid"], lock["pid_started"])
        else:
            alive = liveness.was_started_by(lock["pid"], clock.epoch(lock["started_at"]))
        return str(lock["fda_id"]) if alive and lock["pid"] != os.getpid() else None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def hold_checkout(project: Project, run_id: str) -> None:
    pid = os.getpid()
    lock = {"pid": pid, "pid_started": liveness.started(pid), "fda_id": run_id, "runner": "imp"}
    write_private(project.data / ".fda.lock", json.dumps({**lock, "started_at": clock.stamp()}))


def release_checkout(project: Project) -> None:
    (project.data / ".fda.lock").unlink(missing_ok=True)
