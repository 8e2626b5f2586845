"""Whether an engine is ready and which models it has. No model is called."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from runtime.engines import billing
from runtime.engines.catalog import ENGINES, install_hint, locate
from runtime.engines.descriptor import Installed, Model
from runtime.engines.events import EngineChoice, EngineName


@dataclass(frozen=True)
class Status:
    installed: bool
    logged_in: bool | None  # None: there is no telling without a request
    fix: str  # empty unless something is known to be wrong


async def probe(target: EngineChoice, env: Mapping[str, str], cwd: Path = Path()) -> Status:
    """Judge the engine as a run would start it: with the keys that its billing lets through."""
    program = locate(target, env, cwd)
    if not program:
        return Status(False, None, install_hint(target.engine))
    logged_in = await ENGINES[target.engine].logged_in(
        Installed(program, billing.environment(target, env)), target
    )
    return Status(True, logged_in, billing.login_fix(target, env) if logged_in is False else "")


async def models(name: EngineName, env: Mapping[str, str]) -> list[Model]:
    """The engine's own list, or none if it cannot be had."""
    engine, target = ENGINES[name], EngineChoice(name)
    program = locate(target, env)
    listed = await engine.models(Installed(program, billing.environment(target, env))) if program else ()
    return [*engine.aliases, *listed]
