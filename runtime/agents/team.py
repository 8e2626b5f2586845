"""The agents of one run, and all that they work with."""

from dataclasses import dataclass, field

from runtime.agents.limits import Limits
from runtime.agents.state import TeamState
from runtime.base.globs import is_within
from runtime.config.roster.load import Roster
from runtime.config.roster.models import RosterFile
from runtime.config.templates import Prompt
from runtime.engines.events import EngineFailure, Usage
from runtime.git.trees import Change
from runtime.plan.brief import Assignment, Brief
from runtime.trace.recorder import Recorder
from runtime.workspace.work import Work


@dataclass
class Shared:
    """What holds for this attempt alone. A run and its branches share it."""

    resumed: bool
    down: dict[str, EngineFailure] = field(default_factory=dict)  # engines not worth trying
    replayed: int = 0  # phases that an earlier attempt had paid for
    has_worked: bool = False
    is_back: bool = False  # from a worker, whose phases are no earlier attempt's


@dataclass(frozen=True)
class Team:
    roster: Roster
    brief: Brief
    job: Assignment
    work: Work
    limits: Limits
    state: TeamState
    shared: Shared
    parent: "Team | None" = None  # of a branch

    @property
    def log(self) -> Recorder:
        return self.work.log

    @property
    def settings(self) -> RosterFile:
        return self.roster.settings

    @property
    def total_usage(self) -> Usage:
        return self.parent.total_usage if self.parent else self.state.usage

    def words(self, content: Prompt | str) -> str:
        return content.render(self.work.repo.project.root) if isinstance(content, Prompt) else content

    def spend(self, usage: Usage) -> None:
        self.state.usage += usage
        if self.parent:
            self.parent.spend(usage)

    def unreported(self) -> dict[str, Change]:
        """The files that the builder has added or deleted without saying so."""
        touched = self.state.touched.get("builder", set())
        return {
            path: change
            for path, change in self.work.changes().items()
            if path in touched and not all(change) and not is_within(path, self.state.reported)
        }

    def has_built(self) -> bool:
        """Ticking the brief's boxes is not building."""
        brief = self.brief.path and self.work.repo.tree_path(self.brief.path)
        return bool(self.work.changes().keys() & self.state.touched.get("builder", set()) - {brief})
