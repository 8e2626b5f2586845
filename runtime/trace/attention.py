"""Which runs need the user."""

from collections.abc import Container

from runtime.base import text
from runtime.trace import queries
from runtime.trace.attempts import attempts
from runtime.trace.queries import Query
from runtime.trace.rows import RunRow

LATEST = 50
RECENT = 10  # a failure asks for attention while it is among this many newest runs
_CHOSEN_ENDINGS = ("stopped_by_request", "discarded")


def ended_in_need(newest: list[RunRow], earlier_attempts: Container[str]) -> Query[dict[str, RunRow]]:
    """Questions, work that has not landed, and those of the `newest` that failed and were not tried again."""
    waiting = sorted((yield from queries.waiting_runs()), key=lambda run: run["outcome"] != "blocked")
    last_tries = {text.headline(run["request"]): run["fda_id"] for run in reversed(newest)}
    ended = [run for run in newest if run["status"] != "running" and run["fda_id"] not in earlier_attempts]
    failed = [
        run
        for run in ended[:RECENT]
        if run["status"] == "fail"
        and run["outcome"] not in _CHOSEN_ENDINGS
        and last_tries[text.headline(run["request"])] == run["fda_id"]
    ]
    return (yield from _by_race([*waiting, *failed]))


def _by_race(runs: list[RunRow]) -> Query[dict[str, RunRow]]:
    """An undecided race stands for its entrants, but for one that asks. A live one needs nobody yet."""
    ids = {run["race"] for run in runs if run["race"]}
    races = {race["race"]: race for race in (yield from queries.runs_by_id(list(ids)))} if ids else {}
    found = {}
    for run in runs:
        race = races.get(run["race"])
        if not race or run["outcome"] == "blocked" or race["status"] == "success":
            found[run["fda_id"]] = run
        elif race["status"] != "running":
            found[race["fda_id"]] = race
    return found


def live_and_in_need() -> Query[tuple[list[RunRow], list[RunRow]]]:
    live = yield from queries.live_runs()
    earlier, _ = yield from attempts()
    ended = yield from ended_in_need((yield from queries.runs(LATEST + len(live))), earlier)
    return live, [*(run for run in live if run["waits_for"]), *ended.values()]
