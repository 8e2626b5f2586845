"""The shapes that queries return. They are plain dicts, so `--json` prints them as they are."""

from typing import Any, Literal, TypedDict

Outcome = Literal[
    "goal_met",
    "not_landed",
    "discarded",
    "blocked",
    "verification_failed",
    "attempt_cap",
    "no_progress",
    "budget_exhausted",
    "breadth_exceeded",
    "blocked_by_gate",
    "engine_exhausted",
    "stopped_by_request",
    "aborted",
    "failed",
]

# Endings that are no failure, and the state of the phase that each cuts short.
PAUSES = {"not_landed": "waiting", "blocked": "waiting", "stopped_by_request": "stopped"}


class Doubts(TypedDict):
    """How far a row's tokens and cost hold. `Spent` reads them."""

    estimated_cost: float
    uncounted: int
    unpriced: int


class RunRow(Doubts):
    fda_id: str
    fda_name: str
    request: str
    status: str  # running, success or fail
    engineer: str
    started_at: str
    ended_at: str | None
    total_tokens: int
    total_cost: float
    outcome: str | None
    outcome_reason: str | None
    commit_sha: str | None
    waiting_branch: str | None  # holds work that has not landed
    waits_until: str | None  # set while the run waits for a time, such as the reset of a plan's limit
    waits_for: str | None  # set while it waits for an approval or an event: a sentence that asks for it
    evidence: str | None  # proven, unproven or not_needed
    pr_url: str | None
    race: str | None  # the id of the race that it is, or is an entrant of
    relayed: int


class PhaseRow(TypedDict):
    phase_id: str
    fda_id: str
    seq: int
    name: str
    kind: str
    owner: str
    description: str
    status: str  # as stored
    state: str  # as it should be shown: running, success, fail, aborted, waiting or stopped
    error: str | None
    started_at: str
    ended_at: str | None
    tree_before: str | None
    tree_after: str | None


class EventRow(TypedDict):
    rowid: int
    fda_id: str
    phase_id: str
    type: str
    name: str
    payload: dict[str, Any]
    tokens: int | None
    started_at: str


class GateRow(TypedDict):
    phase_id: str
    gate: str
    attempt: int
    passed: bool
    violations: list[str]
    checks: list[dict[str, Any]]


class ReportRow(TypedDict):
    phase_id: str
    agent: str
    output_type: str
    valid: bool
    attempt: int
    payload: dict[str, Any]


class AgentRow(TypedDict):
    agent: str
    coding_agent: str
    model: str
    session_id: str
    context_tokens: int
    context_window: int
    last_used_at: str


class ProcessRow(TypedDict):
    kind: str  # fda (the runner) or agent
    name: str
    pid: int


class LedgerRow(Doubts):
    engine: str
    model: str
    runs: int
    tokens: int
    cost: float
    last_used: str


class CostRow(Doubts):
    fda_id: str
    phase: str
    agent: str
    engine: str
    model: str
    total: int
    fresh: int | None
    cache_read: int | None
    cache_write: int | None
    output: int | None
    cost: float
    cache_pct: float | None


def is_race(run: RunRow) -> bool:
    return run["race"] == run["fda_id"]


def workflow_name(run: RunRow) -> str:
    return unprefixed(run["fda_name"])


def unprefixed(fda_name: str) -> str:
    return fda_name.removeprefix("fda_").replace(" + fda_", " + ")


def ending(run: RunRow) -> str:
    """How a run stands, for `imp evolve --json`: `running`, `goal met`. People read `words.of_run`."""
    if run["status"] == "running":
        return "waiting" if run["waits_until"] or run["waits_for"] else "running"
    return (run["outcome"] or run["status"]).replace("_", " ")
