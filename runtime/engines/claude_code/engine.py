"""What imp knows about Claude Code."""

from collections.abc import Mapping
from typing import Any

from runtime.engines import desktop
from runtime.engines.descriptor import (
    Engine,
    Folders,
    Harness,
    History,
    Hooks,
    Installed,
    Model,
    State,
    command_file,
    files_by_project,
    hook_line,
)
from runtime.engines.events import EngineChoice
from runtime.engines.fields import Json

STATE = State(
    ".claude",
    "CLAUDE_CONFIG_DIR",
    ("settings.json", "settings.local.json", "hooks", "commands", "agents", "skills", "plugins", "CLAUDE.md"),
)


async def _logged_in(claude: Installed, target: EngineChoice) -> bool | None:
    answer = Json.parse((await claude.ask("auth", "status")).stdout)["loggedIn"].value
    return answer if isinstance(answer, bool) else None


def _refusal(reason: str) -> dict[str, Any]:
    denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": denial}


def _command_file(front: Mapping[str, str], body: str, stands_for: str) -> str:
    """Only a person starts one, so it costs no context and no run's agent sees it."""
    return command_file({**front, "disable-model-invocation": "true"}, body)


_HOOKS = Hooks("claude", _refusal, root_variable="CLAUDE_PROJECT_DIR", warning_key="systemMessage")
_AT_START = [{"type": "command", "command": hook_line(_HOOKS)}]
_GUARD = [{"type": "command", "command": hook_line(_HOOKS, is_warned=True)}]

CLAUDE_CODE = Engine(
    "claude_code",
    "claude",
    driver="runtime.engines.claude_code.adapter:ClaudeCode",
    install="Install it with `npm install -g @anthropic-ai/claude-code`",
    state=STATE,
    # Its skills, commands and agents can bring hooks and shell lines of their own.
    code=(".mcp.json", *(f".claude/{name}" for name in STATE.settings if name != "CLAUDE.md")),
    history=History(
        lambda root, env, everywhere: files_by_project(STATE.path(env) / "projects", root, everywhere),
        "runtime.engines.claude_code.session_file:read",
        lambda path, _: [f"--resume={path.stem}"],
    ),
    login="Log in with `claude auth login`.",
    logged_in=_logged_in,
    # CLAUDE_CODE_OAUTH_TOKEN is not here: it is a subscription's own token.
    keys=(
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_VERTEX",
        "CLAUDE_CODE_USE_FOUNDRY",
    ),
    levels=("low", "medium", "high", "xhigh", "max", "ultracode"),
    aliases=tuple(Model(name, "the latest of that family") for name in ("fable", "opus", "sonnet", "haiku")),
    families=r"(?:sonnet|opus|haiku|fable|opusplan)(?:\[\w+\])?$|claude-",
    roster_models=("opus", "sonnet"),
    harness=Harness(
        Folders(".claude/skills", ".claude/commands", ".claude/agents"),
        instructions="CLAUDE.md",
        settings={
            ".claude/settings.json": {
                "hooks": {
                    "SessionStart": [{"hooks": _AT_START}],
                    "PreToolUse": [
                        {"matcher": "Bash|Edit|MultiEdit|NotebookEdit|Write", "hooks": _GUARD},
                        {"matcher": desktop.TOOLS, "hooks": _GUARD},
                    ],
                }
            }
        },
        hooks=_HOOKS,
        command_file=_command_file,
        takes_skills="plugin",
    ),
)
