"""The ACP agents that imp knows by name. docs/engines.md says which of them were ever run."""

import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from runtime.base.text import printable
from runtime.engines.descriptor import Engine, Installed, Model, State, in_home
from runtime.engines.events import EngineChoice


@dataclass(frozen=True)
class AcpAgent(Engine):
    driver: str = field(default="runtime.engines.acp.session:AcpSession", kw_only=True)
    args: tuple[str, ...] = ()
    model_by: str = ""  # a flag or a variable; without one, the model is chosen among the session's options
    asking: Mapping[str, str] = field(default_factory=dict)  # variables that make it ask before each tool
    distrust: Mapping[str, str] = field(
        default_factory=dict
    )  # and that make it leave out the project's `code`
    mcp_wait: Mapping[str, str] = field(default_factory=dict)  # variables that make it wait for MCP servers
    mcp_flag: str = ""  # takes a file of MCP servers, if it refuses those that a session is given
    errors: str = "Error: "  # a pattern for the start of an error that it passes off as its last words
    notices: str = ""  # and of a remark that is not the model's
    sums_replies: bool = False  # a reply's `usage` is all that its process has spent
    levels: tuple[str, ...] = ("low", "medium", "high", "xhigh", "max")  # where its session offers them


def _set_up(state: State, *signs: str) -> Callable[[Installed, EngineChoice], Awaitable[bool | None]]:
    """No agent tells its login without a session. But one with no such variable or file has none.

    This also keeps another program of the same name out of a new roster.
    """

    async def logged_in(agent: Installed, target: EngineChoice) -> bool | None:
        for sign in signs:
            path = in_home(sign[2:], agent.env) if sign.startswith("~/") else state.path(agent.env) / sign
            with suppress(OSError):
                if agent.env.get(sign) or path.stat().st_size > len("{}\n"):
                    return None
        return False

    return logged_in


async def _printed_models(agent: Installed) -> list[Model]:
    printed = printable((await agent.ask("models")).stdout)
    return [Model(name) for name in re.findall(r"^\S+/\S+$", printed, re.M)]


_OPENCODE = State(
    ".config/opencode",
    "",
    ("opencode.json", "opencode.jsonc", "config.json", "plugin", "plugins", "tools", "agents", "commands",
     "skills", "AGENTS.md"),
    (".local/share/opencode", ".local/state/opencode"),
)  # fmt: skip
_GEMINI = State(
    ".gemini",
    "GEMINI_CLI_HOME/.gemini",
    ("settings.json", ".env", "extensions", "policies", "commands", "skills", "GEMINI.md"),
)
_COPILOT = State(
    ".copilot",
    "COPILOT_HOME",
    ("settings.json", "mcp-config.json", "lsp-config.json", "hooks", "installed-plugins", "agents", "skills"),
)
_QWEN = State(".qwen", "QWEN_HOME", ("settings.json", ".env", "commands", "agents", "skills", "QWEN.md"))
_KIMI = State(".kimi-code", "KIMI_CODE_HOME", ("config.toml", "mcp.json", "plugins", "skills", "AGENTS.md"))
_GOOSE = State(
    ".config/goose", "", ("config.yaml", "permission.yaml"), (".local/share/goose", ".local/state/goose")
)

AGENTS = (
    AcpAgent(
        "opencode",
        "opencode",
        args=("acp",),
        asking={"OPENCODE_PERMISSION": '{"*": "ask"}'},
        code=("opencode.json", "opencode.jsonc", ".opencode"),
        distrust={"OPENCODE_DISABLE_PROJECT_CONFIG": "1"},
        install="Install it with `npm install -g opencode-ai`",
        upgrade="opencode upgrade",
        state=_OPENCODE,
        login="Log in with `opencode auth login`.",
        logged_in=_set_up(
            _OPENCODE,
            *("~/.local/share/opencode/auth.json", "~/.local/state/opencode/model.json"),
            *("opencode.json", "opencode.jsonc", "OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT"),
        ),
        has_providers=True,
        models=_printed_models,
    ),
    AcpAgent(
        "gemini",
        "gemini",
        args=("--acp",),
        model_by="--model",
        install="Install it with `npm install -g @google/gemini-cli`",
        upgrade="npm install -g @google/gemini-cli",
        state=_GEMINI,
        login="Start `gemini` once and log in.",
        logged_in=_set_up(_GEMINI, "settings.json", "GEMINI_API_KEY"),
    ),
    AcpAgent(
        "copilot",
        "copilot",
        args=("--acp",),
        model_by="--model",
        notices="Info: ",
        sums_replies=True,
        mcp_flag="--additional-mcp-config",
        install="Install it with `npm install -g @github/copilot`",
        state=_COPILOT,
        login="Log in with `copilot login`.",
        logged_in=_set_up(_COPILOT, "config.json", "COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL"),
    ),
    AcpAgent(
        "qwen",
        "qwen",
        args=("--acp", "--approval-mode", "default"),  # else it pays a model to judge each call
        model_by="--model",
        mcp_wait={"QWEN_CODE_LEGACY_MCP_BLOCKING": "1"},  # else its first turn may lack their tools
        install="Install it with `npm install -g @qwen-code/qwen-code`",
        state=_QWEN,
        login="Start `qwen` once and type /auth.",
        logged_in=_set_up(_QWEN, "settings.json", ".env", "OPENAI_MODEL"),
    ),
    AcpAgent(
        "kimi",
        "kimi",
        args=("acp",),
        install="Install it with `npm install -g @moonshot-ai/kimi-code`",
        upgrade="npm install -g @moonshot-ai/kimi-code",
        state=_KIMI,
        login="Start `kimi` once and type /login.",
        logged_in=_set_up(_KIMI, "config.toml"),
    ),
    AcpAgent(
        "goose",
        "goose",
        args=("acp",),
        model_by="GOOSE_MODEL",
        asking={"GOOSE_MODE": "approve"},
        errors="Error: |Ran into this error",
        install="Install the goose CLI from block.github.io/goose",
        state=_GOOSE,
        login="Choose a provider with `goose configure`.",
        logged_in=_set_up(_GOOSE, "config.yaml", "GOOSE_PROVIDER"),
    ),
    AcpAgent("acp", about="any program that speaks ACP", login="Log in with the agent's own program."),
)
