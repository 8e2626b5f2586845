"""Which runs need the user."""

from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from runtime.base import text
from runtime.trace import queries
from runtime.trace.attempts import attempts
from runtime.trace.queries import Query
from runtime.trace.rows import RunRow

if TYPE_CHECKING:
    from runtime.trace.pulls import PullState

LATEST = 50
RECENT = 10  # a failure asks for attention while it is among this many newest runs
_CHOSEN_ENDINGS = ("stopped_by_request", "discarded")


def known_pulls() -> "Query[list[PullState]]":
    if not (yield from queries.has_pull_requests()):
        return []
    from runtime.trace.pulls import pull_requests  # slow to load

    return (yield from pull_requests())


def ended_in_need(
    newest: list[RunRow], earlier_attempts: Container[str], pulls: "Sequence[PullState]"
) -> Query[dict[str, RunRow]]:
    """Questions, work that has not landed, and those of the `newest` that failed and were not tried again.

    For a pull request that needs the user, its failed repair stands, or else the run that opened it.
    """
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
    stuck = [each.repair or each.run for each in pulls if each.needs_user]
    rows = (yield from queries.runs_by_id(stuck)) if stuck else []
    found = yield from _by_race([*waiting, *failed])
    return found | {run["fda_id"]: run for run in rows if run["status"] != "running"}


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
    newest = yield from queries.runs(LATEST + len(live))
    ended = yield from ended_in_need(newest, earlier, (yield from known_pulls()))
    return live, [*(run for run in live if run["waits_for"]), *ended.values()]
