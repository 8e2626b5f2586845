"""The harness as each engine reads it, by path from the project's root."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple

from runtime.config.harness.sources import Command, commands, sources

EXTENSIONS = ".pi/extensions/imp"


class Folders(NamedTuple):
    """Where an engine looks. One that takes no commands has no use for the specialists that they call."""

    skills: str
    commands: str = ""
    agents: str = ""


FOLDERS = {
    "claude_code": Folders(".claude/skills", ".claude/commands", ".claude/agents"),
    "codex": Folders(".agents/skills"),
    "pi": Folders(".agents/skills", ".pi/prompts", ".pi/agents"),
    "cursor": Folders(".agents/skills", ".cursor/commands", ".cursor/agents"),
    "grok": Folders(".agents/skills"),
}


def files(engines: Collection[str]) -> dict[str, str]:
    """Whole files, which `imp update` refreshes."""
    found: dict[str, str] = {}
    for engine in (engine for engine in FOLDERS if engine in engines):
        found |= texts(engine, FOLDERS[engine])
    return found | (extensions(EXTENSIONS) if "pi" in engines else {})


def texts(engine: str, folders: Folders) -> dict[str, str]:
    """The skills, commands and specialists. They name each other by these folders."""
    known = commands()
    listing = "\n".join(map(_listed, known))
    found = {
        f"{folders.skills}/{name}": text.replace("<!-- commands -->", listing)
        for name, text in sources("skills").items()
    }
    if folders.commands:
        found |= {f"{folders.agents}/{name}": text for name, text in sources("agents").items()}
        found |= {
            f"{folders.commands}/{name}.md": _rendered(command, name, engine)
            for command in known
            for name in command.names
        }
    for kind, folder in folders._asdict().items():
        found = {path: text.replace(f"${kind.upper()}", folder) for path, text in found.items()}
    return found


def extensions(folder: str) -> dict[str, str]:
    """Pi's. With no suffix, no linter takes them for the project's code. A manifest names them."""
    found = {name.removesuffix(".js"): text for name, text in sources("extensions").items()}
    manifest = {"type": "module", "private": True, "pi": {"extensions": [f"./{name}" for name in found]}}
    found["package.json"] = json.dumps(manifest, indent=2) + "\n"
    return {f"{folder}/{name}": text for name, text in found.items()}


def scaffold() -> dict[str, str]:
    """The starting files of `ai-docs/`. They are the user's from then on, so write only the absent ones."""
    return {f"ai-docs/{name}": text for name, text in sources("scaffold").items()}


def blocks(engines: Collection[str]) -> dict[str, dict[str, str]]:
    """By file, the text of each marked block, without its markers."""
    return {
        name: {"harness": text}
        for name, text in sources("blocks").items()
        if name != "CLAUDE.md" or "claude_code" in engines
    }


def settings(engines: Collection[str]) -> dict[str, dict[str, Any]]:
    """By JSON file, what to merge into it. A list's items are added to those that are there."""
    found: dict[str, dict[str, Any]] = {}
    if "claude_code" in engines:
        hooks = [{"type": "command", "command": _hook("claude")}]
        found[".claude/settings.json"] = {
            "hooks": {
                "SessionStart": [{"hooks": hooks}],
                "PreToolUse": [{"matcher": "Bash|Edit|MultiEdit|NotebookEdit|Write", "hooks": hooks}],
            }
        }
    if "cursor" in engines:
        found[".cursor/hooks.json"] = {
            "version": 1,
            "hooks": {
                "beforeShellExecution": [{"command": _hook("cursor")}],
                "preToolUse": [{"command": _hook("cursor"), "matcher": "Write|Delete"}],
            },
        }
    return found


def _hook(engine: str) -> str:
    """`{}` is "no opinion": for a run's own agents, and wherever imp is missing, too old or failing."""
    return f"[ -z \"$FIA_FDA_RUN\" ] && imp hook {engine} 2>/dev/null || echo '{{}}'"


def _rendered(command: Command, name: str, engine: str) -> str:
    if engine == "cursor":  # it reads no front matter, and appends the arguments
        body = command.body.replace("$ARGUMENTS", "(whatever the user typed after the command)")
        return f"{command.front['description']}.\n\n{body}"
    front = {key: value for key, value in command.front.items() if key != "alias"}
    if engine == "pi" and name != command.names[-1]:
        front["description"] = f"Type /{command.names[-1]} in Pi's terminal, where /{name} is Pi's own"
    if engine == "claude_code":  # only a person starts one, so it costs no context and no run's agent sees it
        front["disable-model-invocation"] = "true"
    lines = "".join(f"{key}: {value}\n" for key, value in front.items())
    return f"---\n{lines}---\n\n{command.body}"


def _listed(command: Command) -> str:
    names = " or ".join(f"`/{name}`" for name in command.names)
    return f"- {names}: {command.front['description']}."
