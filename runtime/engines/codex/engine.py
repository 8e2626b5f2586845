"""What imp knows about codex."""

from runtime.engines.codex import home
from runtime.engines.descriptor import Engine, History, Installed, Model
from runtime.engines.events import EngineChoice
from runtime.engines.fields import Json

_LEVELS = ("low", "medium", "high", "xhigh", "max", "ultra")


async def _logged_in(codex: Installed, target: EngineChoice) -> bool | None:
    if codex.env.get("CODEX_API_KEY"):  # `login status` does not count it
        return True
    settings = home.settings(codex.env)
    if (
        settings["model_provider"].text not in ("", "openai")
        or settings["openai_base_url"]
        or settings["profile"]
    ):
        return None  # another server, with its own idea of a login
    status = await codex.ask("login", "status")
    if status.code == 0:
        return True
    return False if "Not logged in" in status.stderr else None


async def _models(codex: Installed) -> list[Model]:
    listed = Json.parse((await codex.ask("debug", "models", "--bundled")).stdout)["models"]
    shown = [model for model in listed if model["visibility"].text == "list"]
    return [_model(model) for model in sorted(shown, key=lambda model: model["priority"].number)]


def _model(model: Json) -> Model:
    has = {rung["effort"].text for rung in model["supported_reasoning_levels"]}
    levels = tuple(level for level in _LEVELS if level in has)
    return Model(model["slug"].text, model["description"].text, levels)


CODEX = Engine(
    "codex",
    "codex",
    driver="runtime.engines.codex.adapter:Codex",
    install="Install it with `npm install -g @openai/codex`",
    state=home.STATE,
    code=(".codex/config.toml", ".codex/hooks.json", ".codex/rules"),
    history=History(
        lambda root, env, everywhere: home.STATE.path(env).glob("sessions/*/*/*/rollout-*.jsonl"),
        "runtime.engines.codex.session_file:read",
        lambda _, session: ["resume", "--", session],
        is_by_project=False,
    ),
    login="Log in with `codex login`.",
    logged_in=_logged_in,
    keys=("CODEX_API_KEY", "OPENAI_API_KEY"),
    stand_in_keys={"CODEX_API_KEY": "OPENAI_API_KEY"},  # only the first beats its stored login
    levels=_LEVELS,
    models=_models,
    families=r"gpt-|o\d|codex-",
)
