"""What a `Process` needs to know about an engine, and the few parts that the engines share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, field

from runtime.base.files import write_private
from runtime.base.text import shorten
from runtime.engines.edits import Edit
from runtime.engines.events import (
    Answer,
    EngineFailure,
    Event,
    Notice,
    Request,
    SessionStarted,
    Spend,
    ToolKind,
    ToolOutput,
    ToolStart,
    Usage,
)
from runtime.engines.fields import Json

_EVENT_TYPE = re.compile(r'\{\s*"type":\s*"(\w+)"')
_OVERLAP = 2000  # characters by which the place in a command's output is found again
_TARGET_KEYS = ("command", "cmd", "file_path", "pattern", "path", "url", "query", "description")


@dataclass(frozen=True)
class Launch:
    args: list[str]  # after the program
    stdin: str = ""  # unless it stays open
    env: Mapping[str, str] = field(default_factory=dict)  # on top of the request's


class Adapter(ABC):
    """Starts one engine and reads its stdout. The watchdog follows the attributes."""

    fragments: tuple[str, ...] = ()  # the types of event that stream a text in pieces

    def __init__(self, request: Request) -> None:
        self.request = request
        self.outcome: Answer | EngineFailure | None = None  # what stands if the stream ends now
        self.settled = False  # the engine has given its result and should exit
        self.retries: list[str] = []  # why it has retried since the model last answered
        self._session = ""
        self._counted = Usage()
        self._printed: dict[str, str] = {}

    @property
    def grace(self) -> int:
        """How many times `Timeouts.lingering` it gets once it is settled."""
        return 1

    @abstractmethod
    async def launch(self, program: str) -> Launch | EngineFailure: ...

    @abstractmethod
    def read(self, line: str) -> Iterable[Event]:
        """The events in one line. An EngineFailure among them ends the engine at once."""

    def is_fragment(self, line: str) -> bool:
        kind = _EVENT_TYPE.match(line)
        return kind is not None and kind[1] in self.fragments

    def poll(self) -> Iterable[Event]:
        """Events from outside the stream. Asked after each line, every second and at the end."""
        return ()

    def exited(self, code: int, stderr: str) -> Answer | EngineFailure | None:
        """The outcome of an engine that ended by itself, or None if it gave none."""
        return self.outcome

    def session(self, name: str) -> Iterator[SessionStarted]:
        if name and name != self._session:
            self._session = name
            yield SessionStarted(name)

    def spend(self, total: Usage, model: str = "") -> Iterator[Spend]:
        """Report the part of this request's running total that is new."""
        reached = highest(self._counted, total)
        if reached != self._counted:
            fresh, self._counted = reached - self._counted, reached
            yield Spend(fresh, model)

    def printed(self, call: str, output: str) -> Iterator[ToolOutput]:
        """Report what is new in a command's output so far. A long one may have lost its start."""
        seen, self._printed[call] = self._printed.get(call, ""), output[-_OVERLAP:]
        at = output.rfind(seen) if len(seen) == _OVERLAP else output.find(seen)
        if fresh := output[at + len(seen) :] if at >= 0 else output:
            yield ToolOutput(call, fresh)

    def retry(self, cause: str) -> Notice:
        self.retries.append(shorten(cause, 2000))
        return Notice(f"Retrying after: {self.retries[-1]}", retry=True)

    def save(self, name: str, text: str) -> str:
        path = self.request.folder.absolute() / name
        write_private(path, text)
        return str(path)


def highest(first: Usage, second: Usage) -> Usage:
    return Usage(*map(max, astuple(first), astuple(second)))


def usage_of(counts: Json, names: tuple[str, str, str, str], cost: float = 0.0) -> Usage:
    """`names` are the engine's keys for input, output, cache reads and cache writes."""
    fresh, output, read, written = (counts[name].count for name in names)
    return Usage(fresh, output, read, written, cost)


def tool_start(
    call: str,
    tool: str,
    args: Json,
    kind: ToolKind = "other",
    paths: tuple[str, ...] = (),
    edits: tuple[Edit, ...] = (),
) -> ToolStart:
    target = next((args[key].text for key in _TARGET_KEYS if args[key].text), "")
    return ToolStart(call, tool, target, args.value, kind, paths, edits)


def option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def as_text(prompt: str) -> str:
    """Keep a leading `/` from being run as a command. A space would not do: pi trims it."""
    return f"Message:\n{prompt}" if prompt.lstrip().startswith("/") else prompt


def with_system(request: Request) -> str:
    """For an engine that cannot be given the system text apart. A resumed session has it already."""
    return (
        f"{request.system}\n\n{request.prompt}" if request.system and not request.session else request.prompt
    )
