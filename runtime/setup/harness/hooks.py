"""Answering the hooks of Claude Code and Cursor, and imp's Pi extensions, each in its own dialect."""

import json
import os
from pathlib import Path
from typing import Any

from runtime.engines import desktop
from runtime.engines.catalog import ENGINES
from runtime.engines.fields import Json
from runtime.project import Project
from runtime.setup.harness import guard
from runtime.setup.harness.effects import Effect, effect_of

HOOKS = {hooks.name: hooks for engine in ENGINES.values() if (hooks := engine.harness.hooks)}


def answer(engine: str, message: str) -> dict[str, Any]:
    """imp only ever objects. The rest is for the engine's own rules to decide."""
    event = Json.parse(message)
    hooks = HOOKS[engine]
    project = Project.find(Path(os.environ.get(hooks.root_variable) or "."))
    name = event["hook_event_name"].text
    if name == "SessionStart":
        notice = guard.read_only_notice(project)
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": notice}} if notice else {}
    if name == "Command":
        from runtime.base.secrets import Masker

        return {"data": str(project.data), "args": Masker(project.root).text(event["args"].text)}
    effect = _effect(event)
    reason = desktop.refusal(event["tool_name"].text, _command(event), os.environ)
    reason = reason or guard.namesake_refusal(effect) or guard.in_place_refusal(project, effect)
    if hooks.guards_protected:
        reason = reason or guard.protected_refusal(project, effect)
    return hooks.refusal(reason) if reason else dict(json.loads(hooks.no_objection))


def _command(event: Json) -> str:
    return event["tool_input"]["command"].text or event["command"].text


def _effect(event: Json) -> Effect:
    """The hooks are set up for writing tools alone, so the input tells enough."""
    given, cwd = event["tool_input"], os.path.abspath(event["cwd"].text)
    if command := _command(event):
        return effect_of(command, cwd)
    if path := given["file_path"].text or given["notebook_path"].text or given["path"].text:
        path = os.path.expanduser(path.removeprefix("@"))  # as Pi reads it
        return Effect(written=[os.path.normpath(os.path.join(cwd, path))])
    return Effect(unknown=bool(given))
