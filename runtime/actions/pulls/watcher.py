"""Which process watches the pull requests. The cockpit asks often, so this loads little."""

import os
from contextlib import suppress

from runtime.base.files import write_private
from runtime.base.processes import liveness
from runtime.project import Project


def announce(project: Project) -> None:
    write_private(project.pulls / "watcher", f"{os.getpid()} {liveness.started(os.getpid())}")


def watcher(project: Project) -> int | None:
    with suppress(FileNotFoundError, ValueError):
        pid, started = (project.pulls / "watcher").read_text().split()
        return int(pid) if liveness.is_alive(int(pid), float(started)) else None
    return None
