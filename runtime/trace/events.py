"""Everything that a run can report. docs/trace.md lists the same.

An event's fields are its stored payload, except `type`, `name` and `tokens`, which are columns.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from runtime.trace.evidence import Evidence
from runtime.trace.handover import EngineName, Handover
from runtime.trace.pulls import PullState
from runtime.trace.rounds import Round
from runtime.trace.rows import Outcome
from runtime.trace.standing import Standing

PhaseKind = Literal["engineer", "agent", "code"]


class _Event(BaseModel):
    model_config = ConfigDict(defer_build=True)  # a process sends few of these kinds

    name: str
    tokens: int | None = None


class RunStart(_Event):
    type: Literal["run_start"] = "run_start"
    request: str
    engineer: str
    resumed: bool
    task: int | None = None  # that it builds
    follows: str | None = None  # the run that it follows up on
    race: str | None = None  # that it is, or is an entrant of
    stages: list[str] = []  # that it expects to go through
    pid: int
    pid_started: float | None


class RunEnd(_Event):
    type: Literal["run_end"] = "run_end"
    outcome: Outcome
    reason: str
    accepted: bool
    phases: int = 0
    replayed: int = 0
    total_tokens: int = Field(default=0, serialization_alias="tokens")
    cost: float = 0
    estimated_cost: float = 0


class PhaseStart(_Event):
    type: Literal["phase_start"] = "phase_start"
    kind: PhaseKind
    owner: str
    description: str
    tree: str | None


class PhaseEnd(_Event):
    type: Literal["phase_end"] = "phase_end"
    status: Literal["success", "fail"]
    error: str | None
    tree: str | None
    quiet: bool = False  # another event tells the same


class Crash(_Event):
    type: Literal["error"] = "error"
    error: str
    traceback: str


class Request(_Event):
    type: Literal["log"] = "log"
    input: str


class Reply(_Event):
    type: Literal["reply"] = "reply"
    text: str


class Note(_Event):
    type: Literal["log"] = "log"
    note: str
    warning: bool = False


class AgentStart(_Event, EngineName):
    type: Literal["agent_start"] = "agent_start"
    level: str
    session_id: str
    pid: int
    pid_started: float | None
    program: str


class AgentExit(_Event):
    type: Literal["agent_exit"] = "agent_exit"


class Prompt(_Event):
    type: Literal["prompt"] = "prompt"
    system: str
    user: str
    offset: int


class Piece(_Event):
    """More of an agent's prose or thinking, or of what its running command has printed."""

    type: Literal["text", "thinking", "tool_output"]
    text: str
    is_new: bool  # it begins a message, or the output
    call: str  # of the command


class FileEdit(BaseModel):
    path: str
    diff: str


class ToolStart(_Event):
    type: Literal["tool_start"] = "tool_start"
    agent: str
    tool: str
    call: str
    kind: str = "other"
    edits: list[FileEdit] = []


class ToolCall(_Event):
    type: Literal["tool_call"] = "tool_call"
    agent: str
    tool: str
    call: str
    args: str
    ok: bool
    result: str


class UsageUpdate(_Event):
    type: Literal["usage"] = "usage"
    cost: float
    estimated_cost: float = 0
    context_tokens: int
    context_window: int
    session_id: str | None


class Spend(_Event, EngineName):
    type: Literal["agent_end", "agent_spend"]  # the prompt was answered, or was not
    input: int
    output: int
    cache_read: int
    cache_write: int
    cost: float
    estimated_cost: float = 0
    failed: bool


class Report(_Event):
    type: Literal["report"] = "report"
    output_type: str
    attempt: int
    valid: bool
    report: dict[str, Any]
    problem: str = ""


class EngineError(_Event, EngineName):
    type: Literal["engine_error"] = "engine_error"
    kind: str
    phase: str
    count: int
    message: str
    resets_at: str | None


class EngineRelay(_Event, Handover):
    type: Literal["engine_relay"] = "engine_relay"
    to: EngineName


class EngineFallback(_Event):
    type: Literal["engine_fallback"] = "engine_fallback"
    source: EngineName = Field(serialization_alias="from")
    to: EngineName
    reason: str


class EngineContinuation(_Event, Handover):
    type: Literal["engine_continuation"] = "engine_continuation"
    transcript: str


class CheckStart(_Event):
    type: Literal["tool_start"] = "tool_start"
    command: str
    about: str = ""


class CheckEnd(_Event):
    type: Literal["tool_call"] = "tool_call"
    command: str
    about: str  # what it ran on, where that is not the run's work
    returncode: int
    passed: bool
    should_fail: bool
    summary: str
    runner: str | None
    failed: list[str]
    output_tail: str
    output_artifact: str
    quiet: bool  # it tells nothing new
    aside: bool  # it is no verdict on the work


class GateVerdict(_Event):
    type: Literal["gate_pass", "gate_fail"]
    attempt: int
    checks: int
    violations: list[str]
    evidence: list[dict[str, Any]]
    quiet: bool = False  # another event tells the same


class Measured(_Event, Evidence):
    type: Literal["evidence"] = "evidence"
    tree: str
    lines: list[str]  # all that, in words


class Standings(_Event):
    type: Literal["race"] = "race"
    standings: list[Standing]


class RoundEnd(_Event):
    type: Literal["round"] = "round"
    command: str
    better: str
    unit: str
    round: Round
    note: str


class WaitStart(_Event):
    type: Literal["wait_start"] = "wait_start"
    until: str
    reason: str


class WaitEnd(_Event):
    type: Literal["wait_end"] = "wait_end"


class Awaiting(_Event):
    type: Literal["awaiting"] = "awaiting"
    note: str
    warning: bool = True


class Received(_Event):
    type: Literal["received"] = "received"
    note: str


class Landed(_Event):
    type: Literal["landed"] = "landed"
    sha: str | None
    message: str
    files: int


class Parked(_Event):
    type: Literal["parked"] = "parked"
    branch: str


class PullRequest(_Event, PullState):
    type: Literal["pull_request"] = "pull_request"


class Discarded(_Event):
    type: Literal["discarded"] = "discarded"
    note: str


Event = (
    (RunStart | RunEnd | PhaseStart | PhaseEnd | Crash | Request | Reply | Note)
    | (AgentStart | AgentExit | Prompt | Piece | ToolStart | ToolCall | UsageUpdate | Spend | Report)
    | (EngineError | EngineRelay | EngineFallback | EngineContinuation)
    | (CheckStart | CheckEnd | GateVerdict | Measured | RoundEnd)
    | (WaitStart | WaitEnd | Awaiting | Received | Landed | Parked | PullRequest | Discarded | Standings)
)
