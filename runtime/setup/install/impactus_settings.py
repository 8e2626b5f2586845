"""impactus's settings: carrying over those that imp has too, and naming the others."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.base.yamlfile import YamlFile
from runtime.config.machine import machine_file
from runtime.config.roster import rewrite
from runtime.config.roster.draft import Draft
from runtime.config.roster.models import Notify
from runtime.config.roster.roster_text import AGENTS
from runtime.project import ROSTER
from runtime.setup.install.actions import Action, Job
from runtime.setup.install.preview import Preview

CONFIG = "~/.impactus-cli/config.json"

_VARIABLES = {
    "FIA_AI_DOCS": "The plan is always in ai-docs/, so move it there.",
    "FIA_DB": f"Set `observability.db` in {ROSTER} instead.",
    "FIA_CONFIG": f"The roster is always {ROSTER}, so move it there.",
    "FIA_PROJECT_ROOT": "Start imp inside the project instead.",
    "FIA_BACKUPS_DIR": "Unset it.",
    "FIA_DEBUG": "Add --debug to a command instead.",
}
_ENGINE_KEYS = ("coding_agent", "command", "model", "thinking", "effort", "billing", "fallbacks")


@dataclass(frozen=True)
class CarryNotify(Action):
    """No review shows its text, since the addresses are secrets."""

    notify: dict[str, Any] = field(repr=False)
    verb = "change"

    async def do(self, job: Job) -> None:
        if not (file := _machine_settings()).get("notify"):
            write_private(file.path.resolve(), rewrite.set_value(file, ["notify"], self.notify).text)


def with_all_agents(draft: Draft) -> Draft:
    """A new agent takes the builder's engine, which is known to work here."""
    written = dict(zip(draft.roster.agents, draft.file.get("agents") or (), strict=True))
    builder = written.get("builder", {})
    engine = {key: builder[key] for key in _ENGINE_KEYS if key in builder}
    for name, (purpose, _, writes) in AGENTS.items():
        if name not in draft.roster.agents:
            limit = {} if writes is None else {"writes": writes}
            draft = draft.add_agent(name, **engine, purpose=purpose, **limit)
    return draft


def carry_over(preview: Preview) -> None:
    try:
        if notify := _notify_to_carry():
            preview.add(CarryNotify(str(machine_file()), f"the notifications from {CONFIG}", notify))
    except ImpError as error:
        preview.notes.append(str(error))
    preview.notes += _variables()


def unheeded() -> list[str]:
    """What is set for impactus on this machine, and has no effect on imp."""
    try:
        fix = "`imp init --impactus replace` copies them to imp's settings."
        return [f"imp does not send the notifications in {CONFIG}. {fix}"] * bool(
            _notify_to_carry()
        ) + _variables()
    except ImpError as error:
        return [str(error), *_variables()]


def _variables() -> list[str]:
    return [f"imp does not read {name}. {fix}" for name, fix in _VARIABLES.items() if os.environ.get(name)]


def _notify_to_carry() -> dict[str, Any]:
    """Empty once imp has settings of its own for this."""
    if not (config := Path(CONFIG).expanduser()).exists() or _machine_settings().get("notify"):
        return {}
    with suppress(OSError, ValueError, AttributeError, ValidationError):
        notify = json.loads(config.read_bytes()).get("notify") or {}
        known = {key: value for key, value in notify.items() if key in Notify.model_fields}
        return Notify.model_validate(known).model_dump(exclude_unset=True, exclude_none=True)
    raise ImpError(
        f"imp cannot read the notifications in {CONFIG}. Write them into {machine_file()} yourself."
    )


def _machine_settings() -> YamlFile:
    path = machine_file()
    return YamlFile(path, str(path), None if path.exists() else "")
