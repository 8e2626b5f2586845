"""Whether an engine is ready and which models it has, asked of its own commands. No model is called."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runtime.base.processes.child import Finished, capture
from runtime.base.text import printable
from runtime.engines import billing
from runtime.engines.catalog import CLAUDE_ALIASES, LADDERS, home, install_hint, locate
from runtime.engines.codex import home as codex_home
from runtime.engines.events import EngineChoice, EngineName
from runtime.engines.fields import Json

_TIMEOUT = 20


@dataclass(frozen=True)
class Status:
    installed: bool
    logged_in: bool | None  # None: there is no telling without a request
    fix: str  # empty unless something is known to be wrong


@dataclass(frozen=True)
class Model:
    name: str
    note: str = ""
    levels: tuple[str, ...] = ()  # empty: all that its engine has


async def probe(target: EngineChoice, env: Mapping[str, str], cwd: Path = Path()) -> Status:
    """Judge the engine as a run would start it: with the keys that its billing lets through."""
    program = locate(target, env, cwd)
    if not program:
        return Status(False, None, install_hint(target.engine))
    logged_in = await _logged_in(target, program, billing.environment(target, env))
    return Status(True, logged_in, billing.login_fix(target, env) if logged_in is False else "")


async def pi_models(env: Mapping[str, str]) -> list[str]:
    """`provider/id` of each model that pi has credentials for."""
    program = locate(EngineChoice("pi"), env)
    return _table(await _ask(env, program, "--offline", "--list-models")) if program else []


async def models(engine: EngineName, env: Mapping[str, str]) -> list[Model]:
    """The engine's own list, or none if it cannot be had. Claude Code has no list, but has aliases."""
    env, program = billing.environment(EngineChoice(engine), env), locate(EngineChoice(engine), env)
    match engine:
        case "claude_code":
            return [Model(name, "the latest of that family") for name in CLAUDE_ALIASES]
        case "pi":
            return [Model(name) for name in await pi_models(env)]
        case "codex" if program:
            listed = Json.parse((await _ask(env, program, "debug", "models", "--bundled")).stdout)["models"]
            shown = [model for model in listed if model["visibility"].text == "list"]
            return [
                _codex_model(model) for model in sorted(shown, key=lambda model: model["priority"].number)
            ]
        case "cursor" if program:
            printed = printable((await _ask(env, program, "--list-models")).stdout)
            return [Model(*row) for row in re.findall(r"^ *([\w.-]+) +- +(.+)", printed, re.M)]
        case "grok":
            with suppress(OSError):  # it writes this at its first run
                cached = Json.parse((home(env) / ".grok" / "models_cache.json").read_bytes())["models"]
                entries = [*cached, *(entry for _, entry in cached.items())]
                return [Model(name) for entry in entries if (name := entry["info"]["id"].text)]
    return []


def _codex_model(model: Json) -> Model:
    has = {rung["effort"].text for rung in model["supported_reasoning_levels"]}
    levels = tuple(level for level in LADDERS["codex"] if level in has)
    return Model(model["slug"].text, model["description"].text, levels)


async def _logged_in(target: EngineChoice, program: str, env: Mapping[str, str]) -> bool | None:
    match target.engine:
        case "claude_code":
            answer = Json.parse((await _ask(env, program, "auth", "status")).stdout)["loggedIn"].value
            return answer if isinstance(answer, bool) else None
        case "codex":
            return await _codex(program, env)
        case "pi":
            return await _pi(target.model, program, env)
        case "cursor" if env.get("CURSOR_API_KEY"):
            return True
        case "grok" if env.get("XAI_API_KEY") or (home(env) / ".grok" / "auth.json").is_file():
            return True
    return None


async def _codex(program: str, env: Mapping[str, str]) -> bool | None:
    if env.get("CODEX_API_KEY"):  # `login status` does not count it
        return True
    settings = codex_home.settings(env)
    if (
        settings["model_provider"].text not in ("", "openai")
        or settings["openai_base_url"]
        or settings["profile"]
    ):
        return None  # another server, with its own idea of a login
    status = await _ask(env, program, "login", "status")
    if status.code == 0:
        return True
    return False if "Not logged in" in status.stderr else None


async def _pi(model: str, program: str, env: Mapping[str, str]) -> bool | None:
    if model:
        check = await _ask(env, program, "auth", "check", "--model", model, "--json", "--no-refresh")
        answer = Json.parse(check.stdout)
        if answer["status"].text == "ready":
            return True
        if answer["reason"].text != "credentials_not_configured":
            return None
    # The list also covers the providers that extensions add or log in to.
    listed = await _ask(env, program, "--offline", "--list-models")
    models = _table(listed)
    if not models:
        return False if "No models available" in listed.stdout else None
    if not model:
        return True
    provider, slash, _ = model.partition("/")
    return False if slash and not any(provider in name.split("/") for name in models) else None


def _table(listed: Finished) -> list[str]:
    rows = [line.split() for line in printable(listed.stdout).split("\n")]
    for index, header in enumerate(rows):
        if header[:2] == ["provider", "model"]:
            return [f"{row[0]}/{row[1]}" for row in rows[index + 1 :] if len(row) == len(header)]
    return []


async def _ask(env: Mapping[str, str], *argv: str) -> Finished:
    return await capture(argv, cwd=Path(), env=env, timeout=_TIMEOUT)
