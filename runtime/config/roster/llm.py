"""Another model for an agent, written `[ENGINE:]MODEL [LEVEL]`, as `--llm` and `imp llm set` take it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from runtime.base.errors import UsageError
from runtime.config.roster.load import Roster
from runtime.config.roster.models import Level
from runtime.engines.events import EngineChoice, EngineName

ENGINES: dict[str, EngineName] = {name: name for name in get_args(EngineName)} | {"claude": "claude_code"}

_CLAUDE = r"(?:sonnet|opus|haiku|fable|opusplan)(?:\[\w+\])?$|claude-"
_FAMILIES: list[tuple[str, EngineName]] = [
    (r".+/", "pi"),
    (_CLAUDE, "claude_code"),
    (r"grok-", "grok"),
    (r"gpt-|o\d|codex-", "codex"),
    (r"composer-", "cursor"),
]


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
    if prefix.lower() in ENGINES:
        engine, model = ENGINES[prefix.lower()], rest
    else:
        model = words[0]
        engine = next((name for family, name in _FAMILIES if re.match(family, model, re.I)), current.engine)
    if engine == "command" and not current.command:
        raise UsageError(f"{label}: the roster gives this agent no `command` to run.")
    command = current.command if engine == "command" else ()
    return EngineChoice(engine, model, level or current.level, current.billing, command), bool(level)


def billing_warning(target: EngineChoice) -> str:
    """Pi itself warns of this only in its own screen. `billing: api` says that the user knows."""
    if target.engine != "pi" or target.billing == "api":
        return ""
    if not re.match(f"anthropic/|{_CLAUDE}", target.model.partition(":")[0], re.I):
        return ""
    return (
        f"Through Pi, {target.model} is billed per token, even with a Claude subscription. "
        "The claude_code engine uses your plan."
    )
