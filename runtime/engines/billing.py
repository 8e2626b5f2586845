"""A key left in the environment silently beats a subscription, so it passes only with `billing: api`."""

import re
from collections.abc import Mapping

from runtime.engines.catalog import ENGINES
from runtime.engines.events import EngineChoice


def environment(target: EngineChoice, env: Mapping[str, str]) -> dict[str, str]:
    """What the engine gets of `env`."""
    engine = ENGINES[target.engine]
    if engine.keys and target.billing != "api":
        # The other engines' keys go too, since an agent can start another engine from its shell.
        keys = {name for each in ENGINES.values() for name in each.keys}
        return {name: value for name, value in env.items() if name not in keys}
    unset = {key: other for key, other in engine.stand_in_keys.items() if not env.get(key)}
    return {**env, **{key: env[other] for key, other in unset.items() if env.get(other)}}


def login_fix(target: EngineChoice, env: Mapping[str, str]) -> str:
    """How to get a logged-out engine going, given the user's whole environment."""
    hint = ENGINES[target.engine].login
    keys = " and ".join(name for name in ENGINES[target.engine].keys if env.get(name))
    if not keys:
        return hint
    if target.billing == "api":
        return f"Check {keys}."
    return f"{hint} Or set `billing: api` on the agent to pay per token: without it, imp withholds {keys}."


def billing_warning(target: EngineChoice) -> str:
    """For a model that the user may think a plan covers. `billing: api` says that the user knows."""
    if not (apart := ENGINES[target.engine].billed_apart) or target.billing == "api":
        return ""
    models, warning = apart
    return warning.format(target.model) if re.match(models, target.model.partition(":")[0], re.I) else ""
