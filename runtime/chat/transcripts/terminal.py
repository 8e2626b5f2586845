"""Giving the terminal to an engine's own interactive program."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from runtime.base.errors import ImpError
from runtime.base.program import OWN_NAME
from runtime.config.harness.packaged import packaged
from runtime.engines.catalog import HISTORIES, install_hint, locate, program_name
from runtime.engines.events import EngineChoice
from runtime.engines.pi.engine import PI
from runtime.engines.session_files.model import Program, Session
from runtime.project import Project

# These start no conversation, and refuse the options of one.
_PI_SUBCOMMANDS = {"install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"}


class Visit(NamedTuple):
    argv: list[str]
    cwd: Path

    def pay(self) -> int:
        """Run it and wait for its exit code. Ctrl+C meanwhile is meant for it alone."""
        before = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            return subprocess.run(self.argv, cwd=self.cwd, check=False).returncode
        finally:
            signal.signal(signal.SIGINT, before)

    def become(self) -> NoReturn:
        os.chdir(self.cwd)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on
        os.execv(self.argv[0], self.argv)


def find(program: Program, env: Mapping[str, str] = os.environ) -> str:
    if path := locate(EngineChoice(program), env):
        return path
    name = program_name(EngineChoice(program), env)
    raise ImpError(f"The program `{name}` was not found. {install_hint(program)}")


def open_pi(project: Project, arguments: Sequence[str] = ()) -> Visit:
    """At the project's top, since Pi looks for `.pi/` only in the folder where it starts."""
    return Visit(_pi(project, list(arguments)), project.root)


def folder_of(session: Session, project: Project) -> Path:
    return Path(session.cwd) if os.path.isdir(session.cwd) else project.root


def resume(session: Session, project: Project) -> Visit:
    """Go on with a session in the program that wrote it."""
    if session.origin == "run":
        raise ImpError(f"A run goes on with `imp resume {session.id}`.")
    arguments = HISTORIES[session.origin].resume(session.path, session.id)
    argv = _pi(project, arguments) if session.origin == PI.name else [find(session.origin), *arguments]
    return Visit(argv, folder_of(session, project))


def _pi(project: Project, arguments: list[str]) -> list[str]:
    """Pi, with whatever of the harness the project lacks."""
    program = find("pi")
    if not shutil.which(OWN_NAME):  # the commands and the guard call it
        os.environ["PATH"] += os.pathsep + os.path.dirname(sys.executable)
    words = arguments[2:] if arguments[:1] == ["--agent-dir"] else arguments
    if _PI_SUBCOMMANDS.intersection(words[:1]):
        return [program, *arguments]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options, harness = arguments[:end], packaged("pi")
    lacks_guard = project.is_set_up and not (project.root / PI.harness.extensions).exists()
    if lacks_guard and not {"--no-extensions", "-ne"}.intersection(options):
        options += ["-e", str(harness.extensions)]
    return [program, *options, "-e", str(harness.loader), *arguments[end:]]
