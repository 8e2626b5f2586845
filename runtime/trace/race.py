"""How a race stands, and the words for it."""

from typing import NamedTuple

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.trace import queries, times, words
from runtime.trace.queries import Query
from runtime.trace.rows import RunRow, is_race
from runtime.trace.spent import Spent
from runtime.trace.standing import Standing

COLUMNS = ("#", "Run", "Model", "Verdict", "Evidence", "Cross-tests", "Size", "Time", "Cost")


class Entrant(NamedTuple):
    standing: Standing  # when the race last judged
    run: RunRow  # now
    has_landed: bool

    @property
    def id(self) -> str:
        return self.run["fda_id"]

    @property
    def name(self) -> str:
        return f"{self.id} ({self.standing.model})"

    @property
    def is_open(self) -> bool:
        """Something can still come of it."""
        return self.run["status"] != "success" and self.run["outcome"] != "discarded"

    @property
    def verdict(self) -> str:
        said = words.of_run(self.run)
        return {words.READY: "passed", "discarded": "set aside"}.get(said, said)

    def cells(self, now: str) -> list[str]:
        """One for each of `COLUMNS`."""
        standing, run = self.standing, self.run
        is_live = run["status"] == "running" and not standing.rank
        seconds = times.between(run["started_at"], now) if is_live else standing.seconds
        cells = [
            str(standing.rank or ""),
            self.id,
            standing.model + ", relayed" * bool(run["relayed"]),
            self.verdict,
            (run["evidence"] or "").replace("_", " "),
            standing.cross_tests,
            text.count(standing.lines, "line") if standing.rank else "",
            "" if seconds is None else text.duration(seconds),
            Spent.of(run).cost_text,
        ]
        return [cell or "-" for cell in cells]


class Race(NamedTuple):
    run: RunRow
    entrants: list[Entrant]  # that have begun, the best first
    evidence: dict[str, list[str]]  # the two lines on each entrant that needed any

    @property
    def landed(self) -> Entrant | None:
        return next((each for each in self.entrants if each.has_landed), None)

    @property
    def best(self) -> Entrant | None:
        """The one that has landed, or else the first in rank that still can."""
        waiting = (each for each in self.entrants if each.standing.rank and each.run["waiting_branch"])
        return self.landed or next(waiting, None)

    def as_json(self) -> dict[str, object]:
        ranking = [{**each.run, **each.standing.model_dump()} for each in self.entrants]
        return {**(self.best.run if self.best else self.run), "ranking": ranking}


def race_of(run_id: str) -> Query[Race]:
    """By its own id, or an entrant's."""
    row = yield from queries.run(run_id)
    if not row["race"]:
        raise ImpError(f"The run {row['fda_id']} is in no race. `imp run --race` starts one.")
    told = yield from queries.events_of_type([row["race"]], "race")
    standings = [Standing(**each) for event in told[-1:] for each in event["payload"]["standings"]]
    ids = [each.fda_id for each in standings]
    runs = {run["fda_id"]: run for run in (yield from queries.runs_by_id([row["race"], *ids]))}
    landed = {event["fda_id"] for event in (yield from queries.events_of_type(ids, "landed", "pull_request"))}
    entrants = [
        Entrant(each, runs[each.fda_id], each.fda_id in landed) for each in standings if each.fda_id in runs
    ]
    found = {
        event["fda_id"]: event["payload"] for event in (yield from queries.events_of_type(ids, "evidence"))
    }
    return Race(runs[row["race"]], entrants, {key: it["lines"] for key, it in found.items() if it["places"]})


def refuse_race(run: RunRow) -> None:
    """For what needs a run's files or its agent."""
    if is_race(run):
        raise ImpError(
            f"{run['fda_id']} is a race. Name one of its runs: `imp race {run['fda_id']}` lists them."
        )
