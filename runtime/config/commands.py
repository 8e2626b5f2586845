"""The project's commands: the roster's over the detected ones."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from runtime.config.detect.commands import detect
from runtime.config.detect.generators import generate_command
from runtime.project import Project

if TYPE_CHECKING:
    from runtime.config.roster.models import Checks

COMMANDS = ("setup", "generate", "lint", "typecheck", "build", "test")


def check_commands(project: Project, checks: "Checks") -> dict[str, str]:
    """An empty one turns its check off."""
    return _over_detected(project, _given(checks))


def project_commands(project: Project) -> dict[str, str]:
    """For a report. Validating the roster would take half of its time, so that is done once for each text."""
    if not project.is_set_up:
        return _over_detected(project, {})
    file, roster = project.sessions / "_reports/commands", project.roster.read_bytes().hex()
    with suppress(OSError, ValueError, KeyError):
        return _over_detected(project, json.loads(file.read_bytes())[roster])
    from runtime.base.files import write_private
    from runtime.config.roster.load import load_roster

    given = _given(load_roster(project).settings.checks)
    if project.db.exists():  # before the first run, git may not ignore the folder
        with suppress(OSError):
            write_private(file, json.dumps({roster: given}))
    return _over_detected(project, given)


def _given(checks: "Checks") -> dict[str, str]:
    return {name: command for name in COMMANDS if (command := getattr(checks, name)) is not None}


def _over_detected(project: Project, given: Mapping[str, str]) -> dict[str, str]:
    commands = {**detect(project.root), "generate": generate_command(project.root), **given}
    return {name: commands[name] for name in COMMANDS if commands.get(name, "").strip()}
