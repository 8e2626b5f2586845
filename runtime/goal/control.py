"""Starting a goal in the background, and speaking to one that is under way."""

import json
import subprocess
import sys
import threading
import time
from dataclasses import asdict

from runtime.base.errors import ImpError
from runtime.base.files import remove, write_private
from runtime.goal.journal import Journal, Options
from runtime.project import Project


def is_paused(project: Project) -> bool:
    return (project.goal / "pause").exists()


def is_stopping(project: Project) -> bool:
    return (project.goal / "stop").exists()


def state(journal: Journal) -> str:
    """While it lives, `under way`, `paused` or `stopping`. Then `finished`, `stopped` or `cut short`."""
    if not journal.header.is_live:
        return journal.header.ending or "cut short"
    return (
        "stopping"
        if is_stopping(journal.project)
        else "paused"
        if is_paused(journal.project)
        else "under way"
    )


def pause(project: Project, paused: bool) -> None:
    """While it is paused, runs under way go on and no other starts."""
    _check_live(project)
    write_private(project.goal / "pause", "") if paused else remove(project.goal / "pause")


def stop(project: Project) -> None:
    """Its runs end at once, and the next goal resumes them."""
    _check_live(project)
    write_private(project.goal / "stop", "")


def start_detached(project: Project, options: Options) -> "subprocess.Popen[bytes]":
    """Returns once the goal is under way, or raises the reason why it cannot be."""
    argv = [sys.executable, "-P", "-m", "runtime.goal.driver", json.dumps(asdict(options))]
    project.make_data()
    log = project.goal / "stderr.log"
    write_private(log, "")
    with log.open("ab") as output:
        child = subprocess.Popen(
            argv,
            cwd=project.root,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    while child.poll() is None:
        if (journal := Journal.load(project)) and journal.header.pid == child.pid:
            break
        time.sleep(0.05)
    if child.returncode:
        raise ImpError(log.read_text(errors="replace").strip().rpartition("\n")[2])
    return child


def launch(project: Project, options: Options) -> None:
    """From a process that lives on, such as the cockpit: somebody must wait for a child."""
    threading.Thread(target=start_detached(project, options).wait, daemon=True).start()


def _check_live(project: Project) -> None:
    if not ((journal := Journal.load(project)) and journal.header.is_live):
        raise ImpError("No goal is under way. `imp goal` starts one.")
