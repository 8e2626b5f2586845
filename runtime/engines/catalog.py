"""Facts about each engine: its program, its reasoning levels, and how to install it and log in."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from runtime.engines.events import EngineChoice, EngineName

LADDERS: dict[EngineName, tuple[str, ...]] = {
    "pi": ("off", "minimal", "low", "medium", "high", "xhigh", "max"),
    "claude_code": ("low", "medium", "high", "xhigh", "max", "ultracode"),
    "codex": ("low", "medium", "high", "xhigh", "max", "ultra"),
    "cursor": (),
    "grok": ("low", "medium", "high", "xhigh"),
    "command": (),
}
_LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "ultracode")
CLAUDE_ALIASES = ("fable", "opus", "sonnet", "haiku")

# The program's name, and the variable that overrides it.
PROGRAMS: dict[EngineName, tuple[str, str]] = {
    "pi": ("pi", "PI_PATH"),
    "claude_code": ("claude", "CLAUDE_PATH"),
    "codex": ("codex", "CODEX_PATH"),
    "cursor": ("cursor-agent", "CURSOR_AGENT_PATH"),
    "grok": ("grok", "GROK_PATH"),
}
_INSTALL: dict[EngineName, str] = {
    "pi": "Install it with `npm install -g @earendil-works/pi-coding-agent`, or set PI_PATH.",
    "claude_code": "Install it with `npm install -g @anthropic-ai/claude-code`, or set CLAUDE_PATH.",
    "codex": "Install it with `npm install -g @openai/codex`, or set CODEX_PATH.",
    "cursor": "Install the Cursor CLI from cursor.com, or set CURSOR_AGENT_PATH.",
    "grok": "Install Grok Build from x.ai, or set GROK_PATH.",
    "command": "Set the agent's `command:` to an executable file or a program on PATH.",
}
LOGIN_HINTS: dict[EngineName, str] = {
    "pi": "Log in with `pi auth login PROVIDER`, or set that provider's key.",
    "claude_code": "Log in with `claude auth login`.",
    "codex": "Log in with `codex login`.",
    "cursor": "Log in with `cursor-agent login`.",
    "grok": "Log in with `grok login`.",
}


def clamp(engine: EngineName, level: str) -> str:
    """The nearest level that the engine has, or "" (its default) if it has none or `level` is unknown."""
    return nearest(LADDERS[engine], level)


def nearest(ladder: tuple[str, ...], level: str) -> str:
    if not ladder or level not in _LEVELS:
        return ""
    return next((rung for rung in _LEVELS[_LEVELS.index(level) :: -1] if rung in ladder), ladder[0])


def install_hint(engine: EngineName) -> str:
    return _INSTALL[engine]


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def program_name(target: EngineChoice, env: Mapping[str, str]) -> str:
    if target.engine == "command":
        return target.command[0] if target.command else ""
    name, override = PROGRAMS[target.engine]
    return env.get(override) or name


def locate(target: EngineChoice, env: Mapping[str, str], cwd: Path = Path()) -> str | None:
    """The absolute path of the target's program. A `command:` such as `./agent` starts from `cwd`."""
    name = program_name(target, env)
    if name.startswith("~/"):
        name = str(home(env) / name[2:])
    elif target.engine == "command" and os.sep in name:
        name = str(cwd.absolute() / name)
    folders = os.get_exec_path(env)
    if target.engine == "grok":
        folders.append(str(home(env) / ".grok" / "bin"))  # where its installer puts it
    found = shutil.which(name, path=os.pathsep.join(folders))
    return str(Path(found).absolute()) if found else None
