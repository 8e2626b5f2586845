"""The roster's shape."""

import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from runtime.engines.catalog import ENGINES
from runtime.engines.events import Billing

if TYPE_CHECKING:
    EngineName = str
else:
    EngineName = Literal[*ENGINES]

MOST_FALLBACKS = 5

T = TypeVar("T")
Level = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "ultracode"]
NotifyEvent = Literal["run_end", "gate_blocked", "decision_needed"]


def split_words(words: str) -> list[str]:
    return [word.strip() for word in words.split(",") if word.strip()]


def _from_text(read: Callable[[str], object]) -> BeforeValidator:
    return BeforeValidator(lambda value: read(value) if isinstance(value, str) else value)


# YAML reads the shell's `true` and `false` as booleans.
_UNBOOL = BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value)

Word = Annotated[T, _from_text(lambda word: word.strip().lower())]
Name = Annotated[str, _from_text(str.strip)]
Words = Annotated[list[Annotated[Name, Field(min_length=1)]], _from_text(split_words)]
Command = Annotated[str, _UNBOOL]
Argv = Annotated[list[Command], _from_text(shlex.split), _UNBOOL]
Amount = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=0)]


class Section(BaseModel):
    # A mistyped `writes` that was ignored would let an agent write anywhere.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class Depth(Section):
    thinking: Word[Level] | None = None
    effort: Word[Level] | None = None


class Choice(Depth):
    """An engine and a model: an agent's own, or one of its fallbacks."""

    coding_agent: Word[EngineName] | None = None
    model: Name | None = None
    billing: Word[Billing] | None = None
    command: Argv | None = None


class Inherited(Choice):
    tools: Words | None = None
    harness_engineering: Words | None = None
    fallbacks: Annotated[list[Choice], Field(max_length=MOST_FALLBACKS)] | None = None
    writes: Words | None = None


class Permissions(Section):
    benign_paths: Words = []


class Defaults(Inherited):
    relay: Word[Literal["auto", "resume", "off"]] = "auto"
    session_rotation_context: Count = 180_000
    protected_files: Words = []
    data_dir: str | None = None
    permissions: Permissions = Permissions()


class Templates(Section):
    system: Name | None = None
    user: Name | None = None


class AgentEntry(Inherited):
    name: Name = Field(pattern=r"^\w[\w.-]*$")
    color: str | None = None
    purpose: str = ""
    prompt_engineering: Templates = Templates()
    phase_overrides: dict[str, Depth] = {}


class Service(Section):
    """Without a command, one that the user keeps running."""

    command: Command = ""
    port: str = ""
    url: str = ""
    ready: Command = ""
    env: dict[str, Command] = {}
    stop: Command = ""
    timeout_seconds: float = Field(default=60, gt=0)

    @model_validator(mode="after")
    def _has_something_to_wait_for(self) -> "Service":
        if not (self.command.strip() or self.port or self.url or self.ready):
            raise ValueError("a service needs a `command`, a `port`, a `url` or `ready`")
        return self


def _as_services(value: object) -> object:
    entries = value if isinstance(value, list) else [value] if value else []
    return [{"command": entry} if isinstance(entry, str) else entry for entry in entries]


class Checks(Section):
    setup: Command | None = None
    generate: Command | None = None
    test: Command | None = None
    lint: Command | None = None
    typecheck: Command | None = None
    build: Command | None = None
    preview: Command | None = None
    services: Annotated[list[Service], BeforeValidator(_as_services)] = []
    junit: str | None = None
    copy_ignored: Words = []
    timeout_minutes: float = Field(default=10, gt=0)
    tolerate_existing: bool = False


class Sandbox(Section):
    enabled: bool = True
    write: Words = []


class Stop(Section):
    """0 turns a limit off, except `attempt_cap`."""

    attempt_cap: Count = 3
    no_progress_window: Count = 2
    budget_minutes: Amount = 0
    breadth_ceiling: Count = 0
    token_budget: Count = 30_000_000
    phase_token_budget: Count = 8_000_000
    cost_budget: Amount = 0
    phase_timeout_minutes: Amount = 50
    idle_minutes: Amount = 15
    retry_minutes: Amount = 5
    slow_task_minutes: Amount = 10

    @field_validator("attempt_cap")
    @classmethod
    def _at_least_one_repair(cls, cap: int) -> int:
        return max(cap, 1)


class Evidence(Section):
    enabled: bool = True
    minutes: Amount = 2


class Landing(Section):
    mode: Word[Literal["commit", "review", "pr"]] = "commit"


class Forge(Section):
    kind: Word[Literal["github", "gitlab", "gitea", "forgejo"]] | None = None
    url: Name = ""  # of the site, where the remote does not tell it
    remote: Name = "origin"
    base: Name = ""
    rounds: Count = 5
    poll_seconds: float = Field(default=30, gt=0)


class Cluster(Section):
    send: Words = []  # secret and ignored files that workers get


class Sdlc(Section):
    plan: Word[Literal["auto", "always", "never"]] = "auto"
    document: Word[Literal["per_milestone", "per_task", "never"]] = "per_milestone"


class Qa(Section):
    video: Word[Literal["off", "on", "retain-on-failure"]] = "retain-on-failure"


class Knowledge(Section):
    folders: Words = []


class Embeddings(Section):
    url: str
    model: str
    key_env: str = ""


class NotifyTarget(Section):
    kind: Word[Literal["webhook", "slack", "discord", "telegram"]]
    url: str = Field(repr=False)
    chat_id: str | None = None


class Notify(Section):
    enabled: bool = False
    events: Annotated[list[Word[NotifyEvent]], _from_text(split_words)] = ["run_end"]
    timeout_ms: Count = 4000
    targets: list[NotifyTarget] = []


class Observability(Section):
    db: str | None = None


class RosterFile(Section):
    # Other top-level keys hold YAML anchors, or impactus's settings that imp has no use for.
    model_config = ConfigDict(extra="allow")

    defaults: Defaults = Defaults()
    agents: list[AgentEntry] = []
    checks: Checks = Checks()
    sandbox: Sandbox = Sandbox()
    evidence: Evidence = Evidence()
    landing: Landing = Landing()
    forge: Forge = Forge()
    cluster: Cluster = Cluster()
    stop: Stop = Stop()
    sdlc: Sdlc = Sdlc()
    qa: Qa = Qa()
    knowledge: Knowledge = Knowledge()
    notify: Notify = Notify()
    observability: Observability = Observability()
