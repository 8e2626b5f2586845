"""Which paths an agent may write."""

import os
from typing import Literal

from runtime.base.globs import Globs, is_within
from runtime.config.roster.agent import Agent
from runtime.config.roster.models import RosterFile
from runtime.git.litter import REGENERATED
from runtime.project import OWN_WORKFLOWS, ROSTER, Project

_REGENERATED = Globs(REGENERATED)


class Permissions:
    def __init__(self, project: Project, settings: RosterFile, agent: Agent) -> None:
        # Whatever judges or instructs an agent is out of its reach, whatever the roster says.
        own = [project.data / name for name in ("holdout", "prompt_engineering")]
        for entry in settings.agents:
            own += [project.root / path for path in entry.prompt_engineering.model_dump().values() if path]
        self._always = {ROSTER, OWN_WORKFLOWS, *(os.path.relpath(path, project.root) for path in own)}
        self._protected = Globs(settings.defaults.protected_files)
        self._writes = None if agent.writes is None else Globs(agent.writes)
        self._benign = Globs(settings.defaults.permissions.benign_paths)

    def rule(self, path: str, meant: bool, in_scope: bool = True) -> Literal["allowed", "litter", "breach"]:
        """`meant`: the agent says that it changed this file on purpose."""
        if is_within(path, self._always) or path in self._protected:
            return "breach"
        if in_scope and (self._writes is None or path in self._writes):
            return "litter" if path in self._benign and not meant else "allowed"
        return "litter" if path in self._benign or path in _REGENERATED else "breach"
