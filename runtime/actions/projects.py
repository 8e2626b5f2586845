"""What is going on in each project that this machine knows."""

import os
from pathlib import Path
from typing import NamedTuple

from runtime.base.errors import ImpError
from runtime.config.machine import known_projects
from runtime.git.branch import BranchWatch
from runtime.project import Project
from runtime.trace import attention
from runtime.trace.reader import read
from runtime.trace.rows import RunRow

BUSY_SECONDS = 0.2  # one locked trace must not hold up the list


class ProjectStatus(NamedTuple):
    path: Path
    branch: str
    running: list[RunRow]
    needs_you: list[RunRow]
    problem: str = ""  # why its runs cannot be read


class Survey:
    """Asked again, it opens only the traces that have changed or have a live run."""

    def __init__(self) -> None:
        self._branches: dict[Path, BranchWatch] = {}
        self._last: dict[Path, tuple[object, ProjectStatus]] = {}

    def take(self, without: Path | None = None) -> list[ProjectStatus]:
        return [self._status(project) for project in known_projects() if project.root != without]

    def _status(self, project: Project) -> ProjectStatus:
        root = project.root
        branch = self._branches.setdefault(root, BranchWatch(project)).name()
        try:
            stamp = [_stamp(f"{project.db}{suffix}") for suffix in ("", "-wal")]
            seen, last = self._last.get(root, (None, None))
            if last is None or last.running or stamp != seen:
                runs = read(project.db, attention.live_and_in_need(), BUSY_SECONDS)
                last = ProjectStatus(root, branch, *runs)
                self._last[root] = stamp, last
        except (ImpError, OSError) as error:
            return ProjectStatus(root, branch, [], [], str(error))
        return last._replace(branch=branch)


def short_path(path: Path) -> str:
    home = Path.home().resolve()
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns
