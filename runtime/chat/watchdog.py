"""The clocks of a conversation: a tool that hangs, and an engine that nobody has used for long."""

import time

from runtime.config.settings import ChatSettings


class Watchdog:
    def __init__(self, settings: ChatSettings) -> None:
        self._settings = settings
        self._tools: dict[str, tuple[str, float]] = {}
        self._used = time.monotonic()
        self.rest = min(settings.tool_seconds, settings.idle_seconds, 4) / 4  # between two looks

    def start(self, call: str, tool: str) -> None:
        self._tools[call] = tool, time.monotonic()

    def end(self, call: str) -> None:
        self._tools.pop(call, None)

    def clear(self) -> None:
        self._tools.clear()

    def touch(self) -> None:
        self._used = time.monotonic()

    def wait_for_user(self) -> None:
        """Waiting for an answer is not hanging."""
        for call, (tool, _) in self._tools.items():
            self.start(call, tool)

    @property
    def hung(self) -> str:
        """The name of a tool that has run too long."""
        limit = time.monotonic() - self._settings.tool_seconds
        return next((tool for tool, began in self._tools.values() if began < limit), "")

    @property
    def is_idle(self) -> bool:
        return time.monotonic() - self._used > self._settings.idle_seconds
