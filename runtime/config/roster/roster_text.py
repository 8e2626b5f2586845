"""The text of a new roster. It has no quotes, braces or long lines, on which linters disagree."""

from collections.abc import Mapping, Sequence

from runtime.config.roster.models import MOST_FALLBACKS
from runtime.engines.catalog import ENGINES
from runtime.engines.events import EngineName

_HEAD = """\
# imp's roster. Workflows name agents; this says which engine answers for each.
#   coding_agent  one of the engines that `imp doctor` lists
#   model         without one, the engine's own default
#   billing       subscription (the default), or api to allow per-token keys

defaults:
  # When an engine fails or is at its limit, go on with the agent's fallbacks.
  relay: auto
  # No agent may change these, nor ever this file.
  protected_files: []

# stop:
#   attempt_cap: 3 # repair rounds
#   budget_minutes: 0 # 0 is no limit
#   cost_budget: 0 # dollars at list price
"""

# name: purpose, reasoning level, where it may write
AGENTS: dict[str, tuple[str, str, list[str] | None]] = {
    "planner": ("Plans a change.", "high", ["ai-docs/", "specs/"]),
    "builder": ("Writes code and tests.", "medium", None),
    "scout": ("Answers questions about the code.", "low", []),
    "reviewer": ("Judges finished work.", "high", []),
    "documenter": ("Keeps the documents true.", "low", ["docs/", "./**/*.md"]),
    "sequencer": ("Writes a task's hidden probes before it is built.", "medium", []),
    "validator": ("Tries the product at a milestone's end.", "medium", []),
}


def roster_text(engines: Sequence[EngineName], checks: Mapping[str, str]) -> str:
    """The first engine works, the second reviews, and each stands in for the others."""
    lines = [_HEAD, "# Checks are detected at each run. Set one here to override it.", "# checks:"]
    lines += [f"#   {name}: {command}" for name, command in (checks or {"test": "make test"}).items()]
    lines += ["", "agents:"]
    for name, (purpose, level, writes) in AGENTS.items():
        order = [*engines[1:], engines[0]] if name == "reviewer" else engines
        own, *fallbacks = (_choice(engine, level) for engine in order[: 1 + MOST_FALLBACKS])
        lines += [f"  - name: {name}", f"    purpose: {purpose}", *(f"    {setting}" for setting in own)]
        lines += [] if writes is None else [f"    writes: [{', '.join(writes)}]"]
        lines += ["    fallbacks:"] if fallbacks else []
        lines += [*("      - " + "\n        ".join(settings) for settings in fallbacks), ""]
    return "\n".join(lines)


def _choice(name: EngineName, level: str) -> list[str]:
    engine = ENGINES[name]
    deep, everyday = engine.roster_models
    model = deep if level == "high" else everyday
    settings = {"coding_agent": name, "model": model, engine.level_key: level if engine.levels else ""}
    return [f"{key}: {value}" for key, value in settings.items() if value]
