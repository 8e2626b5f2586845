"""What Home and the top bar show."""

from runtime.base import text
from runtime.trace import queries, times
from runtime.trace.attempts import attempts
from runtime.trace.attention import LATEST, RECENT, ended_in_need, known_pulls
from runtime.trace.feed import Feed
from runtime.trace.rows import EventRow, RunRow
from runtime.trace.spent import Spent, total
from screens.sources.progress import ProgressSource
from screens.sources.pulse import Change
from widgets.values import Overview, Progress, Pulls, Totals, Trouble


class OverviewSource:
    def __init__(self) -> None:
        self.pulls = Pulls()
        self._sources: dict[str, ProgressSource] = {}
        self._live: dict[str, Progress] = {}
        self._latest: list[RunRow] = []
        self._needs: dict[str, RunRow] = {}
        self._past = Totals()
        self._attempts: dict[str, int] = {}
        self._troubles: dict[str, Trouble] = {}
        self._engines_seen: object = None

    async def read(self, feed: Feed, change: Change) -> Overview:
        if change.history:
            await self._read_history(feed, change)
        self._sources = {key: self._sources.get(key) or ProgressSource(key) for key in change.live}
        self._live = {
            key: await self._sources[key].progress(feed, run, change.history)
            if change.touches(key) or self._live[key].run != run
            else self._live[key]
            for key, run in change.live.items()
        }
        # A live run moves on to another engine or phase when one has died or answered.
        seen = [(each.run["relayed"], each.run["waits_until"], each.phases) for each in self._live.values()]
        if change.history or seen != self._engines_seen:
            recent = [*change.live, *(run["fda_id"] for run in self._latest[:RECENT])]
            events = await feed.read(queries.events_of_type(recent, "engine_error", "agent_end"))
            self._troubles, self._engines_seen = _troubles(events), seen
        live = change.live.values()
        totals = Totals(
            self._past.runs + len(live),
            self._past.accepted,
            total([self._past.spent, *map(Spent.of, live)]),
        )
        latest = {run["fda_id"]: run for run in self._latest}
        asking = {key: run for key, run in change.live.items() if run["waits_for"]}
        return Overview(self._live, asking | self._needs, latest, totals, self._troubles, self._attempts)

    async def _read_history(self, feed: Feed, change: Change) -> None:
        newest = await feed.read(queries.runs(LATEST + len(change.live)))
        earlier, self._attempts = await feed.read(attempts())
        self._latest = [
            run for run in newest if run["fda_id"] not in change.live and run["fda_id"] not in earlier
        ]
        past = await feed.read(queries.totals(without=list(change.live)))
        self._past = Totals(past["runs"], past["accepted"], Spent.of(past))
        pulls = await feed.read(known_pulls())
        self.pulls = Pulls(
            {each.url: each for each in pulls},
            {each.repair: each for each in pulls if each.repair},
            any(each.state == "open" for each in pulls),
        )
        self._needs = await feed.read(ended_in_need(newest, earlier, pulls))


def _troubles(events: list[EventRow]) -> dict[str, Trouble]:
    """From what runs met. An engine that is asked may not know that its login has expired."""
    last = {
        str(event["payload"].get("coding_agent")): event
        for event in events
        if event["type"] == "agent_end" or event["payload"].get("kind") == "login"
    }
    return {
        engine: Trouble(f"{engine} was logged out at {times.local(event['started_at'])}", _fix(event))
        for engine, event in last.items()
        if event["type"] == "engine_error"
    }


def _fix(failure: EventRow) -> str:
    """The engine's own words come first, and the way to log in last."""
    return text.headline(str(failure["payload"].get("message") or "").strip().rpartition("\n")[2], 300)
