"""A part of the store: values that only some tabs show."""

from textual.dom import DOMNode
from textual.reactive import var

from runtime.project import Project
from runtime.trace.feed import Feed
from screens.sources.pulse import Change


class Part(DOMNode):
    """Made when a tab first asks for it, and read at each poll while that tab is in sight."""

    problem = var("")  # why the last read failed

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project

    @property
    def wanted(self) -> object:
        """What the tab has asked for. A frame has settled once this stops changing."""
        return None

    @property
    def followed(self) -> str | None:
        """The run whose every event it is to read at once, without waiting for a poll."""
        return None

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        """Bring the values up to date, cheaply if nothing changed. `trace` is None if it is damaged."""
        raise NotImplementedError

    async def close(self) -> None:
        """End any work in the background."""
