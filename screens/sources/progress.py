"""Following one run's events."""

from collections import deque

from runtime.base import text
from runtime.trace import queries
from runtime.trace.feed import Feed
from runtime.trace.rows import AgentRow, EventRow, PhaseRow, RunRow
from widgets.run_lines import event_line
from widgets.spans import Line
from widgets.values import Progress

_BATCH = 200  # few enough to decode between two key presses
_ENDS_CALLS = {"phase_start", "phase_end", "agent_exit", "run_start", "run_end", "wait_start", "wait_end"}


class ProgressSource:
    backlog = 50  # how many earlier events the first read takes in

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id
        self._position: int | None = None
        self._open_calls: dict[object, str] = {}
        self._recent: deque[Line] = deque(maxlen=8)
        self._phases: list[PhaseRow] = []
        self._agents: list[AgentRow] = []
        self._stages: list[str] = []

    async def progress(self, feed: Feed, run: RunRow, everything: bool) -> Progress:
        if self._position is None:
            self._position = await feed.read(queries.tail_start(self.run_id, self.backlog))
            await self.skipped(feed, self._position)
            self._stages = await feed.read(queries.stages(self.run_id))
            everything = True
        types: set[str] = set()
        while True:
            events = await feed.read(queries.events(self.run_id, self._position, _BATCH))
            for event in events:
                self.take(event, event_line(event))
                self._position = event["rowid"]
                types.add(event["type"])
            if len(events) < _BATCH:
                break
        # Tool calls and prose are most of what arrives, and change no other table.
        if everything or types - {"tool_start", "tool_call", "text", "thinking", "tool_output"}:
            await self.read_tables(feed, run)
        doing = next(reversed(self._open_calls.values()), "")
        return Progress(run, self._phases, self._agents, doing, tuple(self._recent), self._stages)

    async def skipped(self, feed: Feed, until: int) -> None:
        """Called once, with the rowid of the last event that lies before the backlog."""

    async def read_tables(self, feed: Feed, run: RunRow) -> None:
        self._phases = await feed.read(queries.phases(run))
        self._agents = await feed.read(queries.agents(self.run_id))

    def take(self, event: EventRow, line: Line | None) -> None:
        kind, get = event["type"], event["payload"].get
        call = str(get("call") or event["name"]), str(get("about") or "")
        if kind in _ENDS_CALLS:
            self._open_calls.clear()
        if kind == "tool_start":
            self._open_calls[call] = text.headline(str(get("command") or event["name"]), 300)
        elif kind == "tool_call":
            self._open_calls.pop(call, None)
        elif kind == "wait_start":
            self._open_calls[call] = text.headline(str(get("reason")), 300)
        if line:
            self._recent.append(line)
