"""What imp knows about Pi."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from runtime.base.text import printable
from runtime.engines.claude_code.engine import CLAUDE_CODE
from runtime.engines.descriptor import (
    Engine,
    Env,
    Folders,
    Harness,
    History,
    Hooks,
    Installed,
    Model,
    State,
    command_file,
    files_by_project,
    home,
)
from runtime.engines.events import EngineChoice
from runtime.engines.fields import Json

if TYPE_CHECKING:
    from runtime.base.processes.child import Finished

STATE = State(
    ".pi/agent",
    "PI_CODING_AGENT_DIR",
    ("settings.json", "extensions", "models.json", "mcp.json", "skills", "prompts", "AGENTS.md"),
)
_TOOLS = {"Read": "read", "Grep": "grep", "Glob": "find, ls", "Bash": "bash"}  # by Claude Code's names


async def _logged_in(pi: Installed, target: EngineChoice) -> bool | None:
    if model := target.model:
        check = await pi.ask("auth", "check", "--model", model, "--json", "--no-refresh")
        answer = Json.parse(check.stdout)
        if answer["status"].text == "ready":
            return True
        if answer["reason"].text != "credentials_not_configured":
            return None
    # The list also covers the providers that extensions add or log in to.
    listed = await pi.ask("--offline", "--list-models")
    models = _table(listed)
    if not models:
        return False if "No models available" in listed.stdout else None
    if not model:
        return True
    provider, slash, _ = model.partition("/")
    return False if slash and not any(provider in name.split("/") for name in models) else None


async def _models(pi: Installed) -> list[Model]:
    """Those that it has credentials for."""
    return [Model(name) for name in _table(await pi.ask("--offline", "--list-models"))]


def _table(listed: "Finished") -> list[str]:
    rows = [line.split() for line in printable(listed.stdout).split("\n")]
    for index, header in enumerate(rows):
        if header[:2] == ["provider", "model"]:
            return [f"{row[0]}/{row[1]}" for row in rows[index + 1 :] if len(row) == len(header)]
    return []


def _session_files(root: Path, env: Env, everywhere: bool) -> Iterator[Path]:
    yield from files_by_project(STATE.path(env) / "sessions", root, everywhere)
    chosen = [env.get("PI_CODING_AGENT_SESSION_DIR", "")]
    for settings in (root / ".pi/settings.json", STATE.path(env) / "settings.json"):
        with suppress(OSError):
            chosen += [Json.parse(settings.read_bytes())["sessionDir"].text] if settings.is_file() else []
    for name in filter(None, chosen):
        folder = home(env) / name[2:] if name == "~" or name.startswith("~/") else root / name
        yield from folder.glob("*.jsonl")


def _command_file(front: Mapping[str, str], body: str, stands_for: str) -> str:
    hint = {"description": f"Type /{stands_for} in Pi's terminal, where this name is Pi's own"}
    return command_file({**front, **hint} if stands_for else front, body)


def _specialist_file(front: Mapping[str, str], body: str) -> str:
    """For pi-subagents, which fails a child that names an unknown tool."""
    own = {"systemPromptMode": "append", "inheritProjectContext": "true", "inheritSkills": "true"}
    if "tools" in front:
        own["tools"] = ", ".join(_TOOLS[name] for name in front["tools"].split(", "))
    else:  # only a child in the background loads the user's extensions, and so has the web tools
        own["async"] = "true"
    return command_file({**front, **own}, body)


PI = Engine(
    "pi",
    "pi",
    driver="runtime.engines.pi.adapter:Pi",
    install="Install it with `npm install -g @earendil-works/pi-coding-agent`",
    state=STATE,
    guarded="inside",
    code=(".pi/settings.json", ".pi/mcp.json", ".pi/extensions"),
    history=History(
        _session_files, "runtime.engines.pi.session_file:read", lambda path, _: ["--session", str(path)]
    ),
    login="Log in with `pi auth login PROVIDER`, or set that provider's key.",
    logged_in=_logged_in,
    has_providers=True,
    billed_apart=(
        f"anthropic/|{CLAUDE_CODE.families}",
        "Through Pi, {} is billed per token, even with a Claude subscription. "
        f"The {CLAUDE_CODE.name} engine uses your plan.",
    ),
    levels=("off", "minimal", "low", "medium", "high", "xhigh", "max"),
    level_key="thinking",
    models=_models,
    is_default=True,
    harness=Harness(
        Folders(".agents/skills", ".pi/prompts", ".pi/agents"),
        extensions=".pi/extensions/imp",
        hooks=Hooks("pi", lambda reason: {"block": True, "reason": reason}, guards_protected=True),
        command_file=_command_file,
        specialist_file=_specialist_file,
        takes_skills="folders",  # it does not load the project's by itself
    ),
)
