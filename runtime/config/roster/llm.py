"""Another model for an agent, written `[ENGINE:]MODEL [LEVEL]`, as `--llm` and `imp llm set` take it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from runtime.base.errors import UsageError
from runtime.config.roster.load import Roster
from runtime.config.roster.models import Level
from runtime.engines.catalog import DEFAULT, ENGINES, named
from runtime.engines.events import EngineChoice, EngineName


def apply_llm(roster: Roster, specs: Sequence[str]) -> Roster:
    """Each is `[AGENT[,AGENT]=]CHOICE`. One that names agents beats one that does not, wherever it stands."""
    agents = dict(roster.agents)
    for spec in sorted(specs, key=lambda spec: "=" in spec):
        names, _, choice = spec.rpartition("=")
        for name in [name.strip().lower() for name in names.split(",")] if names else list(agents):
            if name not in agents:
                raise UsageError(f"--llm {spec!r}: the roster has no `{name}`. It has {', '.join(agents)}.")
            agent = roster.agents[name]
            target, level_given = retarget(agent.chain[0], choice, f"--llm {spec!r}")
            agents[name] = replace(
                agent, chain=(target, *agent.chain[1:]), overrides={} if level_given else agent.overrides
            )
    return replace(roster, agents=agents)


def retarget(current: EngineChoice, choice: str, label: str) -> tuple[EngineChoice, bool]:
    """The target that `choice` names, and whether it names a level. `label` opens an error."""
    words = choice.split()
    level = words.pop().lower() if words and words[-1].lower() in get_args(Level) else ""
    if len(words) == 2 and words[1][0].isdigit():  # "grok 4.6"
        words = ["-".join(words)]
    if len(words) != 1:
        raise UsageError(
            f'{label} should be a model and perhaps a level, as in "opus high". '
            f"The levels are {', '.join(get_args(Level))}."
        )
    prefix, _, rest = words[0].partition(":")
    if engine := named(prefix.lower()):
        model = rest
    else:
        engine, model = _engine_of(words[0], current.engine), words[0]
    command = current.command if engine == current.engine else ()
    if not (ENGINES[engine].program or command):
        raise UsageError(f"{label}: the roster gives this agent no `command` to run.")
    return EngineChoice(engine, model, level or current.level, current.billing, command), bool(level)


def _engine_of(model: str, current: EngineName) -> EngineName:
    if "/" in model:  # a provider's
        return current if ENGINES[current].has_providers else DEFAULT
    owners = (
        name for name, each in ENGINES.items() if each.families and re.match(each.families, model, re.I)
    )
    return next(owners, current)
