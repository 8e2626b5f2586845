"""A worker's copy of a project: one store of objects, and a checkout for each job that runs at a time."""

import os
from itertools import count
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.base.files import private_dir, remove, write_private
from runtime.base.locks import Lock
from runtime.cluster import objects
from runtime.cluster.folders import write_files
from runtime.cluster.messages import Order, Ticket
from runtime.git.command import Git
from runtime.git.home import home_of
from runtime.git.repo import as_rule
from runtime.project import Project
from runtime.workspace.base import Start
from runtime.workspace.pool import workspaces_folder

_REMEMBERED = 8  # snapshots, against which home leaves out what the worker has


class Mirror:
    def __init__(self, ticket: Ticket) -> None:
        """Takes a checkout for as long as this process lives."""
        self._ticket, place = ticket, workspaces_folder() / "mirrors" / ticket.project
        number = next(number for number in count(1) if Lock(place / f"{number}.lock").take())
        self._top, self._objects = place / str(number) / ticket.folder, private_dir(place / "objects")
        self._snapshots = private_dir(place / "snapshots")

    def trees(self) -> list[str]:
        """The newest of those that the store holds whole."""
        files = sorted(self._snapshots.iterdir(), key=lambda file: file.stat().st_mtime_ns)
        return [file.name for file in files[-_REMEMBERED:]]

    def check_out(self, order: Order, start: Start) -> Project:
        """The checkout then holds the snapshot as its only commit, and nothing of the job before."""
        git = self._repository()
        objects.unpack(git.using(GIT_OBJECT_DIRECTORY=self._objects), order.pack)
        (self._snapshots / start.tree).touch()
        git("symbolic-ref", "HEAD", f"refs/heads/{start.branch or 'detached'}")
        git("reset", "--quiet", "--hard", order.commit)
        git("clean", "--quiet", "-ffdx")
        rules = "".join(f"{as_rule(file.path)}\n" for file in order.ignored)
        write_private(self._top / ".git/info/exclude", os.fsencode(rules))
        write_files(self._top, order.ignored)
        project = Project(private_dir(self._top / order.prefix))
        if not all(_is_inside(path, self._top) for path in (project.data, project.db)):
            raise ImpError("The roster keeps imp's data outside the repository.")
        remove(home_of(project) / "runs")
        return project

    def _repository(self) -> Git:
        git, folder = Git(private_dir(self._top)), self._top / ".git"
        for left in folder.rglob("*.lock"):  # by a job that was killed
            remove(left)
        if not (alternates := folder / "objects/info/alternates").exists():
            git("init", "--quiet", "--template=", f"--object-format={self._ticket.object_format}")
            git("config", "user.name", "imp")
            git("config", "user.email", "imp@localhost")
            git("config", "core.hooksPath", str(folder / "hooks"))  # only the hooks at home have a say
            write_private(alternates, os.fsencode(self._objects) + b"\n")
        return git


def _is_inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder)
