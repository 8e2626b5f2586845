"""Where each engine keeps its sessions and logins, and which files there are the user's settings."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runtime.base.processes.sandbox import Rule
from runtime.engines.catalog import home
from runtime.engines.events import EngineName


class State(NamedTuple):
    folder: str  # below the home folder
    variable: str = ""  # that moves it
    settings: tuple[str, ...] = ()  # these can make the engine run a program, also outside a run
    also: tuple[str, ...] = ()  # more folders that it writes


STATES: dict[EngineName, State] = {
    "pi": State(
        ".pi/agent",
        "PI_CODING_AGENT_DIR",
        ("settings.json", "extensions", "models.json", "mcp.json", "skills", "prompts", "AGENTS.md"),
    ),
    "claude_code": State(
        ".claude",
        "CLAUDE_CONFIG_DIR",
        (
            "settings.json",
            "settings.local.json",
            "hooks",
            "commands",
            "agents",
            "skills",
            "plugins",
            "CLAUDE.md",
        ),
    ),
    "codex": State(".codex", "CODEX_HOME", ("config.toml", "hooks.json", "rules", "prompts", "AGENTS.md")),
    "cursor": State(".cursor", "", ("hooks.json", "mcp.json", "rules"), (".config/cursor",)),
    "grok": State(".grok", "", ("config.toml", "hooks", "bin")),
}


def folder(engine: EngineName, env: Mapping[str, str]) -> Path:
    state = STATES[engine]
    named = env.get(state.variable) or f"~/{state.folder}"
    return home(env) / named[2:] if named.startswith("~/") else Path(named)


def sandbox_rules(engine: EngineName, env: Mapping[str, str]) -> Iterator[Rule]:
    """A `command` may well be a script around another engine, so it gets the state of all that have one."""
    if engine in STATES:
        own = folder(engine, env)
        own.mkdir(parents=True, exist_ok=True)
        # Only a file that is there can be made read-only.
        with suppress(FileExistsError), (own / STATES[engine].settings[0]).open("x") as file:
            file.write("{}\n" if file.name.endswith(".json") else "")
    for name in [engine] if engine in STATES else STATES:
        own, state = folder(name, env), STATES[name]
        written = (own, *(home(env) / each for each in state.also))
        yield from (Rule(path.resolve(), "write") for path in written if path.exists())
        yield from (Rule(path.resolve(), "read") for each in state.settings if (path := own / each).exists())
