"""A key left in the environment silently beats a subscription, so it passes only with `billing: api`."""

from collections.abc import Mapping

from runtime.engines.catalog import LOGIN_HINTS
from runtime.engines.events import EngineChoice, EngineName

# CLAUDE_CODE_OAUTH_TOKEN is not here: it is a subscription's own token.
_PER_TOKEN: dict[EngineName, tuple[str, ...]] = {
    "claude_code": (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_VERTEX",
        "CLAUDE_CODE_USE_FOUNDRY",
    ),
    "codex": ("CODEX_API_KEY", "OPENAI_API_KEY"),
    "cursor": ("CURSOR_API_KEY",),
    "grok": ("XAI_API_KEY",),
}


def environment(target: EngineChoice, env: Mapping[str, str]) -> dict[str, str]:
    """What the engine gets of `env`."""
    if target.engine in _PER_TOKEN and target.billing != "api":
        # The other engines' keys go too, since an agent can start another engine from its shell.
        keys = {name for names in _PER_TOKEN.values() for name in names}
        return {name: value for name, value in env.items() if name not in keys}
    if target.engine == "codex" and env.get("OPENAI_API_KEY") and not env.get("CODEX_API_KEY"):
        return {**env, "CODEX_API_KEY": env["OPENAI_API_KEY"]}  # the only name that beats its stored login
    return dict(env)


def login_fix(target: EngineChoice, env: Mapping[str, str]) -> str:
    """How to get a logged-out engine going, given the user's whole environment."""
    hint = LOGIN_HINTS.get(target.engine, "")
    keys = " and ".join(name for name in _PER_TOKEN.get(target.engine, ()) if env.get(name))
    if not keys:
        return hint
    if target.billing == "api":
        return f"Check {keys}."
    return f"{hint} Or set `billing: api` on the agent to pay per token: without it, imp withholds {keys}."
