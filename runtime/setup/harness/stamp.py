"""What the installer puts into a project, by path from the project's root."""

import json
from typing import Any

from runtime.setup.harness.sources import Command, commands, sources

PI, CLAUDE, CURSOR = ".pi/prompts", ".claude/commands", ".cursor/commands"


def files() -> dict[str, str]:
    """Whole files, which `imp update` refreshes."""
    known = commands()
    found = {
        f"{folder}/{name}.md": _rendered(command, name, folder)
        for folder in (PI, CLAUDE, CURSOR)
        for command in known
        for name in command.names
    }
    found |= {f".claude/agents/{name}": text for name, text in sources("agents").items()}  # Cursor's too
    for name, text in sources("skills").items():
        for folder in (".agents/skills", ".claude/skills"):
            found[f"{folder}/{name}"] = text.replace("<!-- commands -->", "\n".join(map(_listed, known)))
    return found | {f".pi/extensions/imp/{name}": text for name, text in _extensions().items()}


def scaffold() -> dict[str, str]:
    """The starting files of `ai-docs/`. They are the user's from then on, so write only the absent ones."""
    return {f"ai-docs/{name}": text for name, text in sources("scaffold").items()}


def blocks() -> dict[str, dict[str, str]]:
    """By file, the text of each marked block, without its markers."""
    return {name: {"harness": text} for name, text in sources("blocks").items()}


def settings() -> dict[str, dict[str, Any]]:
    """By JSON file, what to merge into it. A list's items are added to those that are there."""
    claude, cursor = [{"type": "command", "command": _hook("claude")}], _hook("cursor")
    return {
        ".claude/settings.json": {
            "hooks": {
                "SessionStart": [{"hooks": claude}],
                "PreToolUse": [{"matcher": "Bash|Edit|MultiEdit|NotebookEdit|Write", "hooks": claude}],
            }
        },
        ".cursor/hooks.json": {
            "version": 1,
            "hooks": {
                "beforeShellExecution": [{"command": cursor}],
                "preToolUse": [{"command": cursor, "matcher": "Write|Delete"}],
            },
        },
    }


def _hook(engine: str) -> str:
    """`{}` is "no opinion": for a run's own agents, and wherever imp is missing, too old or failing."""
    return f"[ -z \"$FIA_FDA_RUN\" ] && imp hook {engine} 2>/dev/null || echo '{{}}'"


def _extensions() -> dict[str, str]:
    """With no suffix, no linter or compiler takes them for the project's code. A manifest names them."""
    found = {name.removesuffix(".js"): text for name, text in sources("extensions").items()}
    manifest = {"private": True, "type": "module", "pi": {"extensions": [f"./{name}" for name in found]}}
    return found | {"package.json": json.dumps(manifest, indent=2) + "\n"}


def _rendered(command: Command, name: str, folder: str) -> str:
    body = command.body.replace("$COMMANDS", folder)
    if folder == CURSOR:  # it reads no front matter, and appends the arguments
        body = body.replace("$ARGUMENTS", "(whatever the user typed after the command)")
        return f"{command.front['description']}.\n\n{body}"
    front = {key: value for key, value in command.front.items() if key != "alias"}
    if folder == PI and name != command.names[-1]:
        front["description"] = f"Type /{command.names[-1]} in Pi's terminal, where /{name} is Pi's own"
    if folder == CLAUDE:  # only a person starts one, so it costs no context and no run's agent sees it
        front["disable-model-invocation"] = "true"
    lines = "".join(f"{key}: {value}\n" for key, value in front.items())
    return f"---\n{lines}---\n\n{body}"


def _listed(command: Command) -> str:
    names = " or ".join(f"`/{name}`" for name in command.names)
    return f"- {names}: {command.front['description']}."
