"""What an engine is asked, and everything it can say back."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from runtime.engines.edits import Edit
from runtime.engines.host import Host
from runtime.engines.plan_window import PlanWindow as PlanWindow

if TYPE_CHECKING:
    from runtime.base.processes.executor import Executor

EngineName = str  # a key of the catalog
Billing = Literal["subscription", "api"]
FailureKind = Literal["login", "limit", "throttle", "missing", "crash", "overflow", "stall"]
ToolKind = Literal["read", "write", "command", "other"]


@dataclass(frozen=True)
class Usage:
    """Tokens in four parts that never overlap, and their price in dollars."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float = 0.0
    estimated_cost: float = 0.0  # the part of `cost` that comes from the price table

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(*(a - b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True)
class EngineChoice:
    """Which program and model answers, and how it is paid."""

    engine: EngineName
    model: str = ""  # empty: the engine's own default
    level: str = ""  # reasoning depth, clamped to the engine's ladder when sent
    billing: Billing = "subscription"
    command: tuple[str, ...] = ()  # for an engine that has no program of its own

    def __str__(self) -> str:
        return f"{self.engine} {self.model}".strip()


@dataclass(frozen=True)
class Timeouts:
    """Seconds before the watchdog ends an engine. 0 waits for ever."""

    silent: float = 900  # no output at all
    retrying: float = 300  # nothing but retry notices
    lingering: float = 5  # still running, and silent, after its result


@dataclass(frozen=True)
class McpServer:
    """One that the engine starts beside the user's own, and speaks to on standard input."""

    name: str
    command: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Decision:
    is_allowed: bool
    reason: str = ""  # of a refusal, for the agent
    path: str = ""  # the real file that was judged, for an engine that can be made to open that one


Approve = Callable[["ToolStart"], Awaitable[Decision]]


@dataclass(frozen=True)
class Request:
    target: EngineChoice
    system: str
    prompt: str
    executor: "Executor"
    folder: Path  # private and outside `cwd`, for prompt files and pi's session file
    session: str | None = None  # resume this one
    spent: Usage = Usage()  # all that was counted for `session` so far
    tools: Sequence[str] = ()  # pi's allowlist
    extensions: Sequence[str] = ()  # pi's `-e` files
    skills: Sequence[Path] = ()  # folders; for Claude Code, all those in one plugin's `skills/`
    timeouts: Timeouts = field(default_factory=Timeouts)
    schema: Mapping[str, Any] | None = None  # of the answer
    mcp: Sequence[McpServer] = ()
    # Is asked about every call that the engine can be made to ask about, and may take minutes. With None
    # nobody watches: inside a sandbox all is allowed that the user's own rules do not deny.
    approve: Approve | None = None
    host: Host | None = None  # of a chat
    trusts: bool | None = (
        None  # the project's own hooks, extensions and MCP servers; None: as the engine does
    )

    @property
    def cwd(self) -> Path:
        return self.executor.cwd

    @property
    def env(self) -> Mapping[str, str]:
        return self.executor.env


@dataclass(frozen=True)
class Spawned:
    pid: int
    program: str


@dataclass(frozen=True)
class Raw:
    """One line as the engine wrote it."""

    line: str
    stderr: bool = False
    fragment: bool = False  # not to be stored, such as a few characters of a secret that could not be masked


@dataclass(frozen=True)
class SessionStarted:
    """The value to pass as `Request.session` to go on with this conversation."""

    id: str


@dataclass(frozen=True)
class Prompted:
    """The engine has taken the prompt in. Not every engine says so."""

    text: str = ""  # if it may differ from what was sent, as a template does


@dataclass(frozen=True)
class Summary:
    """It stands for a compacted part of the conversation, or is an extension's message."""

    title: str
    text: str = ""


@dataclass(frozen=True)
class Text:
    """A piece of the agent's prose. It goes on from the last, unless a tool or thinking came between."""

    delta: str
    is_new: bool = False  # it begins a message in any case


@dataclass(frozen=True)
class Thinking:
    delta: str
    is_new: bool = False


@dataclass(frozen=True)
class ToolStart:
    id: str
    tool: str  # the engine's own name for it; for an MCP tool, mcp__SERVER__TOOL
    target: str  # the command, path or pattern
    args: Any = None
    kind: ToolKind = "other"  # of a `command`, `target` is the whole shell line
    paths: tuple[str, ...] = ()  # that a `read` opens or searches
    edits: tuple[Edit, ...] = ()  # that a `write` makes


@dataclass(frozen=True)
class ToolOutput:
    """More of what a running command has printed."""

    id: str
    delta: str


@dataclass(frozen=True)
class ToolEnd:
    id: str
    ok: bool
    result: str = ""


@dataclass(frozen=True)
class Spend:
    """Usage that no earlier Spend held. Their sum is the request's whole usage."""

    usage: Usage
    model: str = ""  # that the engine says it used, where it does; a subagent's may differ


@dataclass(frozen=True)
class Context:
    tokens: int
    window: int = 0  # 0: unknown


@dataclass(frozen=True)
class Notice:
    """Worth showing, but no failure: a retry, a denied tool, a change of model."""

    text: str
    retry: bool = False


@dataclass(frozen=True)
class Steered:
    """The agent has read this steer."""

    text: str


@dataclass(frozen=True)
class Answer:
    text: str


@dataclass(frozen=True)
class EngineFailure:
    kind: FailureKind
    message: str  # the cause and, where there is one, the fix
    resets_at: float | None = None  # epoch seconds, only if the engine named a time


STOPPED = EngineFailure("crash", "It was stopped.")  # by imp itself

# A stream ends with exactly one Answer or EngineFailure.
Event = (
    Spawned
    | Raw
    | SessionStarted
    | Prompted
    | Summary
    | Text
    | Thinking
    | ToolStart
    | ToolOutput
    | ToolEnd
    | Spend
    | PlanWindow
    | Context
    | Notice
    | Steered
    | Answer
    | EngineFailure
)
