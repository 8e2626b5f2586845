"""What imp knows about cursor-agent, all from its documentation."""

import re
from collections.abc import Mapping
from typing import Any

from runtime.base.text import printable
from runtime.engines.descriptor import Engine, Folders, Harness, Hooks, Installed, Model, State, hook_line
from runtime.engines.events import EngineChoice


async def _logged_in(cursor: Installed, target: EngineChoice) -> bool | None:
    return True if cursor.env.get("CURSOR_API_KEY") else None


async def _models(cursor: Installed) -> list[Model]:
    printed = printable((await cursor.ask("--list-models")).stdout)
    return [Model(*row) for row in re.findall(r"^ *([\w.-]+) +- +(.+)", printed, re.M)]


def _refusal(reason: str) -> dict[str, Any]:
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


def _command_file(front: Mapping[str, str], body: str, stands_for: str) -> str:
    """It reads no front matter, and appends the arguments."""
    body = body.replace("$ARGUMENTS", "(whatever the user typed after the command)")
    return f"{front['description']}.\n\n{body}"


# Its schema has no empty answer, and one that does not fit blocks the action.
_HOOKS = Hooks("cursor", _refusal, no_objection='{"permission": "allow"}', warning_key="user_message")
_GUARD = {"command": hook_line(_HOOKS)}

CURSOR = Engine(
    "cursor",
    "cursor-agent",
    driver="runtime.engines.cursor.adapter:Cursor",
    install="Install the Cursor CLI from cursor.com",
    state=State(".cursor", "", ("hooks.json", "mcp.json", "rules"), (".config/cursor",)),
    login="Log in with `cursor-agent login`.",
    logged_in=_logged_in,
    keys=("CURSOR_API_KEY",),
    models=_models,
    guarded="never",
    families="composer-",
    harness=Harness(
        Folders(".agents/skills", ".cursor/commands", ".cursor/agents"),
        settings={
            ".cursor/hooks.json": {
                "version": 1,
                "hooks": {
                    "beforeShellExecution": [_GUARD],
                    "preToolUse": [{**_GUARD, "matcher": "Write|Delete"}],
                },
            }
        },
        hooks=_HOOKS,
        command_file=_command_file,
    ),
)
