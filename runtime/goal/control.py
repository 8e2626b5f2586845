"""Starting a goal in the background, and speaking to one that is under way."""

import json
import subprocess
from dataclasses import asdict

from runtime.base.errors import ImpError
from runtime.base.files import remove, write_private
from runtime.base.processes import detached
from runtime.goal.journal import Journal, Options
from runtime.project import Project


def is_paused(project: Project) -> bool:
    return (project.goal / "pause").exists()


def is_stopping(project: Project) -> bool:
    return (project.goal / "stop").exists()


def state(journal: Journal) -> str:
    """While it lives, `under way`, `paused` or `stopping`. Then `finished`, `stopped` or `cut off`."""
    if not journal.header.is_live:
        return journal.header.ending or "cut off"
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

    def is_ready(pid: int) -> bool:
        return bool((journal := Journal.load(project)) and journal.header.pid == pid)

    project.make_data()
    given, log = json.dumps(asdict(options)), project.goal / "stderr.log"
    return detached.start("runtime.goal.driver", given, cwd=project.root, log=log, is_ready=is_ready)


def launch(project: Project, options: Options) -> None:
    """From a process that lives on, such as the cockpit."""
    detached.reap(start_detached(project, options))


def _check_live(project: Project) -> None:
    if not ((journal := Journal.load(project)) and journal.header.is_live):
        raise ImpError("No goal is under way. `imp goal` starts one.")
