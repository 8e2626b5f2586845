"""What an engine is asked, and everything it can say back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from runtime.base.processes.executor import Executor

EngineName = Literal["pi", "claude_code", "codex", "cursor", "grok", "command"]
Billing = Literal["subscription", "api"]
FailureKind = Literal["login", "limit", "throttle", "missing", "crash", "overflow", "stall"]


@dataclass(frozen=True)
class Usage:
    """Tokens in four parts that never overlap, and their price in dollars."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float = 0.0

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
    command: tuple[str, ...] = ()  # the `command` engine's program

    def __str__(self) -> str:
        return f"{self.engine} {self.model}".strip()


@dataclass(frozen=True)
class Timeouts:
    """Seconds before the watchdog ends an engine. 0 waits for ever."""

    silent: float = 900  # no output at all
    retrying: float = 300  # nothing but retry notices
    lingering: float = 5  # still running, and silent, after its result


@dataclass(frozen=True)
class Request:
    target: EngineChoice
    system: str
    prompt: str
    executor: Executor
    folder: Path  # private and outside `cwd`, for prompt files and pi's session file
    session: str | None = None  # resume this one
    spent: Usage = Usage()  # all that was counted for `session` so far
    tools: Sequence[str] = ()  # pi's allowlist
    extensions: Sequence[str] = ()  # pi's `-e` files
    skills: Sequence[Path] = ()  # folders; for Claude Code, all those in one plugin's `skills/`
    timeouts: Timeouts = field(default_factory=Timeouts)
    schema: Mapping[str, Any] | None = None  # of the answer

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
    fragment: bool = False  # a few streamed characters; a secret split over several could not be masked


@dataclass(frozen=True)
class SessionStarted:
    """The value to pass as `Request.session` to go on with this conversation."""

    id: str


@dataclass(frozen=True)
class ToolStart:
    id: str
    tool: str
    target: str  # the command, path or pattern
    args: Any = None


@dataclass(frozen=True)
class ToolEnd:
    id: str
    ok: bool
    result: str = ""


@dataclass(frozen=True)
class Spend:
    """Usage that no earlier Spend held. Their sum is the request's whole usage."""

    usage: Usage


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
    """The agent has been given all that it was told so far."""


@dataclass(frozen=True)
class Answer:
    text: str


@dataclass(frozen=True)
class EngineFailure:
    kind: FailureKind
    message: str  # the cause and, where there is one, the fix
    resets_at: float | None = None  # epoch seconds, only if the engine named a time


# A stream ends with exactly one Answer or EngineFailure.
Event = (
    Spawned
    | Raw
    | SessionStarted
    | ToolStart
    | ToolEnd
    | Spend
    | Context
    | Notice
    | Steered
    | Answer
    | EngineFailure
)
