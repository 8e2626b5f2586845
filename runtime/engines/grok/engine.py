"""What imp knows about Grok Build, all from its documentation."""

from contextlib import suppress

from runtime.engines.descriptor import Engine, Installed, Model, State
from runtime.engines.events import EngineChoice
from runtime.engines.fields import Json

_STATE = State(".grok", "", ("config.toml", "hooks", "bin"))


async def _logged_in(grok: Installed, target: EngineChoice) -> bool | None:
    return True if grok.env.get("XAI_API_KEY") or (_STATE.path(grok.env) / "auth.json").is_file() else None


async def _models(grok: Installed) -> list[Model]:
    with suppress(OSError):  # it writes this at its first run
        cached = Json.parse((_STATE.path(grok.env) / "models_cache.json").read_bytes())["models"]
        entries = [*cached, *(entry for _, entry in cached.items())]
        return [Model(name) for entry in entries if (name := entry["info"]["id"].text)]
    return []


GROK = Engine(
    "grok",
    "grok",
    also_in=".grok/bin",
    driver="runtime.engines.grok.adapter:Grok",
    install="Install Grok Build from x.ai",
    state=_STATE,
    login="Log in with `grok login`.",
    logged_in=_logged_in,
    keys=("XAI_API_KEY",),
    levels=("low", "medium", "high", "xhigh"),
    models=_models,
    guarded="never",
    families="grok-",
)
