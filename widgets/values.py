"""What the store hands to the views."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from runtime.trace.rounds import Ledger
from runtime.trace.rows import AgentRow, GateRow, PhaseRow, ReportRow, RunRow
from runtime.trace.spent import Spent
from widgets.patch import DiffLine
from widgets.spans import Line

if TYPE_CHECKING:  # slow to load
    from runtime.trace.pulls import PullState


@dataclass(frozen=True)
class Progress:
    """Where a run has got to."""

    run: RunRow
    phases: list[PhaseRow]
    agents: list[AgentRow]
    doing: str  # the tool call under way, or why the run waits
    recent: tuple[Line, ...]  # the last few events
    stages: Sequence[str] = ()  # that it said it would go through


class Totals(NamedTuple):
    runs: int = 0
    accepted: int = 0
    spent: Spent = Spent()


class Trouble(NamedTuple):
    """An engine that cannot work until the user does something."""

    title: str
    fix: str


class Vitals(NamedTuple):
    cpu: float | None  # in cores; None until there are two readings
    memory: int


@dataclass(frozen=True)
class Overview:
    live: dict[str, Progress]
    needs: dict[str, RunRow]
    latest: dict[str, RunRow]
    totals: Totals
    troubles: dict[str, Trouble]  # by engine
    attempts: dict[str, int] = field(default_factory=dict)  # by the latest run of a task that had several


@dataclass(frozen=True)
class Pulls:
    by_url: "dict[str, PullState]" = field(default_factory=dict)
    by_repair: "dict[str, PullState]" = field(
        default_factory=dict
    )  # a run that has not pushed has no address
    any_open: bool = False
    is_watched: bool = False

    def of(self, run: RunRow | None) -> "PullState | None":
        return (self.by_url.get(run["pr_url"] or "") or self.by_repair.get(run["fda_id"])) if run else None


@dataclass(frozen=True)
class Listing:
    search: str
    state: str
    ids: list[str]  # every run that matches, newest first
    rows: dict[str, RunRow]  # only those in and near view
    attempts: dict[str, int] = field(default_factory=dict)


class Check(NamedTuple):
    phase_id: str
    name: str
    result: dict[str, Any]  # the event's payload
    output: str


@dataclass(frozen=True)
class Detail:
    progress: Progress
    spend: dict[str, Spent]  # by phase id
    gates: list[GateRow]
    checks: list[Check]
    events: list[Line]
    switches: list[Line]
    reports: list[ReportRow]
    hand_edits: int = 0  # how often the user has changed its files
    ledger: Ledger | None = None  # of an `improve` run


class Sought(NamedTuple):
    """A view whose text is not in the trace."""

    view: str
    run_id: str
    phase: PhaseRow | None
    version: object  # differs whenever the text may


class Texts(NamedTuple):
    sought: Sought
    diff: Sequence[DiffLine] = ()
    patch: str = ""
    note: str = ""
    prompts: Sequence[Line] = ()
