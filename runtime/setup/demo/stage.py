"""A throwaway git project whose agents follow a script."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from runtime.base.files import remove
from runtime.config.machine import forget
from runtime.git.command import Git
from runtime.git.home import home_of
from runtime.project import ROSTER, Project

Script = Mapping[str, Mapping[str, Any]]  # see actor.py

AGENTS = ("planner", "builder", "reviewer", "documenter", "validator")
PYTHON = Path(sys.executable).name


class Stage:
    def __init__(self, folder: Path, name: str) -> None:
        self.project = Project(folder / name)
        self._script = folder / "script.json"
        actor = [sys.executable, "-I", "-S", str(Path(__file__).with_name("actor.py")), str(self._script)]
        self.actor: dict[str, Any] = {"coding_agent": "command", "model": "script", "command": actor}
        self.talking_actor = self.actor | {"coding_agent": "acp", "command": [*actor, "--acp"]}

    def set_up(self, files: Mapping[str, str], roster: Mapping[str, Any]) -> None:
        """One commit of `files` and a roster. Python's own unittest is the test runner."""
        defaults = {
            "notify": {"enabled": False},  # these runs are nothing to be told of
            "checks": {"test": f"{PYTHON} -m unittest discover -s tests -t ."},
            "agents": [{"name": name, **self.actor} for name in AGENTS],
        }
        for name, content in {**files, ROSTER: json.dumps(defaults | dict(roster), indent=2)}.items():
            (self.project.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project.root / name).write_text(content, encoding="utf-8")
        git = Git(self.project.root)
        git("init", "--quiet", "--template=", "--initial-branch=main")
        own = {"user.name": "you", "user.email": "you@localhost", "commit.gpgSign": "false"}
        for key, value in {**own, "core.hooksPath": ".git/hooks"}.items():
            git("config", key, value)
        git("add", "--all")
        git("commit", "--quiet", "--message", "Start")

    def direct(self, script: Script) -> None:
        self._script.write_text(json.dumps(script))


@contextmanager
def stage(name: str) -> Iterator[Stage]:
    # So that the project's commands read as a user's would, and still find this Python.
    os.environ["PATH"] = os.pathsep.join(
        [str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]
    )
    with tempfile.TemporaryDirectory(prefix="imp-") as folder:
        made = Stage(Path(folder), name)
        try:
            yield made
        finally:
            remove(home_of(made.project))
            forget(made.project)
