"""What imp keeps for the whole machine: where its settings are, and the projects that it knows."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path, user_state_path

from runtime.base.files import write_private
from runtime.base.program import leave_link
from runtime.project import Project


def machine_file() -> Path:
    return user_config_path("imp") / "settings.yaml"


def cluster_key() -> Path:
    return user_config_path("imp") / "cluster" / "key.pem"


def remember(project: Project) -> None:
    """Put it first among the known projects. A full disk must not fail the work that this goes with."""
    leave_link()
    if project.exists:
        with suppress(OSError):
            write_private(_entry(project), os.fsencode(project.root))


def forget(project: Project) -> bool:
    """Whether it was known. Nothing in the project changes."""
    try:
        _entry(project).unlink()
    except FileNotFoundError:
        return False
    return True


def known_projects() -> list[Project]:
    """The last used first. One that is gone is forgotten."""
    found = []
    for entry in _folder().glob("[!.]*"):
        with suppress(OSError, ValueError):
            project = Project(Path(os.fsdecode(entry.read_bytes())))
            if entry == _entry(project) and project.exists:
                found.append((entry.stat().st_mtime_ns, project))
            else:
                entry.unlink()
    return [project for _, project in sorted(found, key=lambda pair: -pair[0])]


def _folder() -> Path:
    return user_state_path("imp") / "projects"


def _entry(project: Project) -> Path:
    """A file for each, so that two imps never write the same list."""
    return _folder() / hashlib.sha256(os.fsencode(project.root)).hexdigest()[:16]
