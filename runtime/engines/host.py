"""The user's side of a session that a person attends, and what such a session tells of itself."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from runtime.engines.events import Event


class Status(NamedTuple):
    session: str  # its id, once it has one
    file: str = ""  # which exists once something has been said
    name: str = ""
    model: str = ""
    thinking: str = ""
    context: int = 0
    window: int = 0
    tokens: int = 0
    cost: float = 0
    engine: str = ""
    estimated_cost: float = 0  # the part of `cost` that comes from the price table

    @property
    def is_saved(self) -> bool:
        return bool(self.file) and Path(self.file).is_file()


class Dialog(NamedTuple):
    """A question from one of the engine's extensions."""

    kind: Literal["confirm", "select", "input", "editor"]
    title: str
    message: str = ""
    options: tuple[str, ...] = ()
    prefill: str = ""
    seconds: float = 0


class Host(Protocol):
    @property
    def status(self) -> Status: ...

    @property
    def note(self) -> str:
        """What the model must know of the guard, as things stand."""

    def offers(self, tool: str) -> bool: ...

    async def sift(self, searched: str, found: str) -> str:
        """A search's matches, less those in files that may not be read."""

    async def ask(self, dialog: Dialog) -> bool | str | None: ...

    def hear(self, event: "Event") -> None:
        """Gets what the engine says between turns. An EngineFailure means that its program has ended."""

    def follow(self) -> None:
        """The engine has begun a turn by itself. An empty prompt gives its events."""
