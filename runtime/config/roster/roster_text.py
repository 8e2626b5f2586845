"""The text of a new roster. It has no quotes, braces or long lines, on which linters disagree."""

from collections.abc import Mapping, Sequence

from runtime.engines.events import EngineName

_HEAD = """\
# imp's roster. Workflows name agents; this says which engine answers for each.
#   coding_agent  claude_code, codex, pi, cursor, grok or command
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

# name: purpose, reasoning level, model under Claude Code, where it may write
_AGENTS = {
    "planner": ("Plans a change.", "high", "opus", "[ai-docs/, specs/]"),
    "builder": ("Writes code and tests.", "medium", "sonnet", None),
    "scout": ("Answers questions about the code.", "low", "sonnet", "[]"),
    "reviewer": ("Judges finished work.", "high", "opus", "[]"),
    "documenter": ("Keeps the documents true.", "low", "sonnet", "[docs/, ./**/*.md]"),
    "sequencer": ("Writes a task's hidden probes before it is built.", "medium", "sonnet", "[]"),
    "validator": ("Tries the product at a milestone's end.", "medium", "sonnet", "[]"),
}


def roster_text(engines: Sequence[EngineName], checks: Mapping[str, str]) -> str:
    """The first engine works, the second reviews, and each stands in for the others."""
    lines = [_HEAD, "# Checks are detected at each run. Set one here to override it.", "# checks:"]
    lines += [f"#   {name}: {command}" for name, command in (checks or {"test": "make test"}).items()]
    lines += ["", "agents:"]
    for name, (purpose, level, claude_model, writes) in _AGENTS.items():
        order = [*engines[1:], engines[0]] if name == "reviewer" else engines
        own, *fallbacks = (_choice(engine, level, claude_model) for engine in order)
        lines += [f"  - name: {name}", f"    purpose: {purpose}", *(f"    {setting}" for setting in own)]
        lines += [f"    writes: {writes}"] if writes else []
        lines += ["    fallbacks:"] if fallbacks else []
        lines += [*("      - " + "\n        ".join(settings) for settings in fallbacks), ""]
    return "\n".join(lines)


def _choice(engine: EngineName, level: str, claude_model: str) -> list[str]:
    model = [f"model: {claude_model}"] if engine == "claude_code" else []
    depth = [] if engine == "cursor" else [f"{'thinking' if engine == 'pi' else 'effort'}: {level}"]
    return [f"coding_agent: {engine}", *model, *depth]
