"""What a workflow is."""

import inspect
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from runtime.run.run import Steps, Traits
from runtime.trace.words import of_stage
from runtime.workflows.outline import Stage, outline


@dataclass(frozen=True)
class Listing:
    """What can be known of a workflow without running any of its code."""

    name: str
    description: str
    agents: tuple[str, ...]
    tested: bool
    file: Path
    traits: Traits

    @cached_property
    def stages(self) -> list[Stage]:
        return outline(self.file.read_bytes(), self.name, self.tested)

    def expected(self, skipped: Container[str]) -> list[str]:
        """The stages that a run is sure to come to. None if the source names none but the commit."""
        sure = [stage for stage in self.stages if not (stage.is_conditional or stage.name in skipped)]
        names = [of_stage(stage.name, bool(stage.agent)) for stage in sure if stage.name != "commit"]
        return [*dict.fromkeys(names), *[of_stage("commit")] * self.traits.commits] if names else []

    def agents_needed(self, skipped: Container[str], roster: Container[str]) -> list[str]:
        stages = [stage for stage in self.stages if not stage.is_dispensable]
        playing = [stage.played_by(roster) for stage in stages if stage.name not in skipped]
        idle = {stage.agent for stage in stages} - set(playing)
        stand_ins = [
            stage.name for stage in stages if stage.has_role and stage.agent and stage.name in playing
        ]
        return [*(agent for agent in self.agents if agent not in idle), *stand_ins]


@dataclass(frozen=True)
class Workflow(Listing):
    steps: Steps


def workflow(
    description: str, *agents: str, tested: bool = False, traits: Traits | None = None
) -> Callable[[Steps], Workflow]:
    def wrap(steps: Steps) -> Workflow:
        file = Path(inspect.unwrap(steps).__code__.co_filename)
        return Workflow(steps.__name__, description, agents, tested, file, traits or Traits(), steps)

    return wrap
