"""Where imp keeps a project's workspaces and checkpoints, and how they follow a project that has moved."""

import hashlib
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from runtime.base.files import private_dir
from runtime.project import Project


def home_of(project: Project) -> Path:
    key = hashlib.sha256(os.fsencode(project.root)).hexdigest()[:10]
    return (user_state_path("imp") / f"{re.sub(r'[^A-Za-z0-9]+', '-', project.root.name)}-{key}").resolve()


def follow_move(project: Project) -> None:
    """A home is named after the project's path, so a former one is known by the runs that it holds."""
    home, runs = home_of(project), _names(project.sessions)
    lost = {run for run in runs - _names(home / "runs") if _has_begun(project.sessions / run)}
    for former in home.parent.iterdir() if lost and home.parent.is_dir() else ():
        held = _names(former / "runs")
        if former == home or not held & lost:
            continue
        private_dir(home)
        # A copy of a project leaves the original its own.
        for name in _names(former) - _names(home) if held <= runs and _is_orphan(former) else ():
            with suppress(OSError):  # another imp was quicker
                (former / name).rename(home / name)
        for name in ("objects", *(f"runs/{run}" for run in held & lost)):
            if (former / name).is_dir():
                shutil.copytree(former / name, home / name, copy_function=_share, dirs_exist_ok=True)


def _names(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder))
    except OSError:
        return set()


def _has_begun(session: Path) -> bool:
    """Whether the run has a checkpoint, and so a folder in some home."""
    with suppress(OSError):
        return bool(re.search(rb'"tree": ?"[0-9a-f]', (session / "run.json").read_bytes()))
    return False


def _is_orphan(home: Path) -> bool:
    with suppress(OSError):
        return not os.path.exists((home / "objects/info/alternates").read_bytes().removesuffix(b"\n"))
    return False


def _share(source: str, target: str) -> None:
    if os.path.basename(source) != "lock" and not os.path.exists(target):
        (os.link if "/objects/" in source else shutil.copy2)(source, target)
