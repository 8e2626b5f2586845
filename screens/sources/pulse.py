"""The cheap look that is taken at every poll: has anything happened, and to which runs?"""

from dataclasses import dataclass

from runtime.trace import queries
from runtime.trace.feed import Feed
from runtime.trace.rows import RunRow


@dataclass(frozen=True)
class Change:
    live: dict[str, RunRow]
    heard: frozenset[str] = frozenset()  # the runs with new events
    history: bool = False  # more has changed than live runs moving on, so any row may differ

    def touches(self, run_id: str) -> bool:
        return self.history or run_id in self.heard


class Pulse:
    def __init__(self) -> None:
        self.live: dict[str, RunRow] = {}
        self._position: int | None = None

    async def take(self, feed: Feed, written: bool, check_processes: bool) -> Change:
        # A killed run writes nothing, so only its process can tell.
        if not (written or self._position is None or (check_processes and self.live)):
            return Change(self.live)
        heard = {}
        if written and self._position is not None:
            heard = await feed.read(queries.runs_heard_from(self._position))
        unexplained = not heard and (written or self._position is None)
        if heard:
            self._position = max(heard.values())
        elif unexplained:
            self._position = await feed.read(queries.last_position())
        before, self.live = self.live, {run["fda_id"]: run for run in await feed.read(queries.live_runs())}
        history = unexplained or before.keys() != self.live.keys() or not heard.keys() <= before.keys()
        return Change(self.live, frozenset(heard), history)
