"""An agent with everything inherited and its templates read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from runtime.config.roster.models import Depth
from runtime.engines.catalog import ENGINES
from runtime.engines.events import EngineChoice, EngineName


@dataclass(frozen=True)
class Agent:
    name: str
    chain: tuple[EngineChoice, ...]  # its own engine, then its fallbacks
    system: str
    template: str
    writes: tuple[str, ...] | None  # None: anywhere that is not protected
    tools: tuple[str, ...]
    extensions: tuple[str, ...]
    overrides: Mapping[str, Depth]

    def in_phase(self, target: EngineChoice, phase: str) -> EngineChoice:
        """The target at the level set for this phase: by exact name, else by the longest `prefix*`."""
        patterns = [name for name in self.overrides if name.endswith("*") and phase.startswith(name[:-1])]
        name = phase if phase in self.overrides else max(patterns, key=len, default=None)
        if name is None:
            return target
        return replace(target, level=level_for(target.engine, self.overrides[name]) or target.level)


def level_for(engine: EngineName, *layers: Depth) -> str:
    """Engines call it `thinking` or `effort`. Where a layer has both, the engine's word wins."""
    for layer in layers:
        if level := getattr(layer, ENGINES[engine].level_key) or layer.effort or layer.thinking:
            return level
    return ""
