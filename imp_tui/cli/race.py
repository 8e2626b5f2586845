"""`imp race`, and what the end of a race prints."""

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base import clock
from runtime.project import Project
from runtime.trace.describe import Tone
from runtime.trace.race import COLUMNS, Race, race_of
from runtime.trace.reader import read


@click.command()
@click.argument("run_id", metavar="ID")
@json_option
def race(run_id: str, as_json: bool) -> None:
    """Compare the entrants of a race. ID is the race's, or one of theirs."""
    print_race(read(Project.find().db, race_of(run_id)), as_json)


def print_race(race: Race, as_json: bool) -> None:
    if as_json:
        return print_json(race.as_json())
    run, best = race.run, race.best
    tones: list[Tone] = ["good" if each is best else "plain" for each in race.entrants]
    print_table(" ".join(COLUMNS).upper(), [each.cells(clock.stamp()) for each in race.entrants], tones)
    say()
    for each in (each for each in race.entrants if each.standing.why):
        say(f"{each.id}  {each.standing.why}")
    if run["status"] == "running":
        return say(f"The race is under way. `imp stop {run['fda_id']}` stops it.")
    mark, tone = _ENDINGS.get(run["outcome"], ("✗", "bad"))
    say(f"{mark} Race {run['fda_id']}: {run['outcome_reason']}", tone)
    if best:
        for line in race.evidence.get(best.id, ()):
            say(line, "warn" if best.run["evidence"] == "unproven" else "plain")
    if best and not best.has_landed:
        say(f"Next: imp diff {best.id}, then imp land {best.id} or another; or imp discard {run['fda_id']}")
    elif any(each.is_open for each in race.entrants) and not best:
        say(f"Next: imp reply ID TEXT sends one back; imp resume {run['fda_id']} goes on with the race")


_ENDINGS: dict[str | None, tuple[str, Tone]] = {
    "goal_met": ("✓", "good"),
    "not_landed": ("!", "warn"),
    "stopped_by_request": ("!", "warn"),
    "discarded": ("·", "plain"),
}
