"""`imp demo`."""

import signal
import sys

import click

from imp_tui.cli.goal import print_report
from imp_tui.cli.output import json_option, print_event, print_json, say
from imp_tui.cli.reports import print_runs
from runtime.actions.control import steer
from runtime.base import text
from runtime.engines.catalog import FINDABLE
from runtime.goal.journal import Journal
from runtime.setup.demo.show import Show, show
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.words import READY, of_run

_HIGHLIGHTS = {"phase_start", "phase_end", "report", "reply", "engine_relay", "landed", "run_end"}
_HIGHLIGHTS |= {"evidence", "gate_fail"}


@click.command()
@click.option("--headless", is_flag=True, help="Print the runs instead of opening the cockpit.")
@click.option("--engine", type=click.Choice(FINDABLE), help="Use this real engine for one run, on your plan.")
@json_option
def demo(headless: bool, engine: str | None, as_json: bool) -> int:
    """Watch real runs on a throwaway project: a steer, a repair, a caught cheat, a review and a goal."""
    headless = headless or as_json or not (sys.stdin.isatty() and sys.stdout.isatty())
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that the throwaway project is cleared away
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with show(engine, seconds=0 if headless else 2.5, steer=steer) as shown:
        if headless:
            return _print(shown, as_json)
        from imp_tui.app import Cockpit

        cockpit = Cockpit(shown.project, banner=shown.banner)
        with shown.playing():
            cockpit.run()
        return cockpit.return_code or 0


def _print(shown: Show, as_json: bool) -> int:
    say(shown.banner, "warn", err=as_json)
    shown.play()
    rows = read(shown.project.db, queries.runs())[::-1]
    journal = Journal.load(shown.project)
    in_goal = {run for record in journal.records.values() for run in record.runs} if journal else set()
    alone = [row for row in rows if row["fda_id"] not in in_goal]
    if as_json:
        print_json(rows[::-1])
    else:
        for row in alone:
            say(f"\n{text.headline(row['request'])}", "phase")
            for event in read(shown.project.db, queries.events(row["fda_id"])):
                is_shown = event["type"] in _HIGHLIGHTS or event["name"].startswith("quality:")
                if is_shown and event["name"] not in ("request", "setup"):
                    print_event(event)
        say()
        print_runs(rows)
        if journal:
            print_report(journal, as_json=False)
    is_open = journal and any(record.standing != "done" for record in journal.records.values())
    return int(is_open or any(row["status"] != "success" and of_run(row) != READY for row in alone))
