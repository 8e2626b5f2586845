"""The commands that read the trace. They load neither pydantic nor Textual."""

import time
from collections.abc import Sequence

import click

from imp_tui.cli.output import json_option, print_event, print_json, print_table, say
from runtime.base import clock, text
from runtime.project import Project
from runtime.trace import queries, spending, times
from runtime.trace.describe import Tone, ending_tone
from runtime.trace.reader import read
from runtime.trace.rows import RunRow, workflow_name
from runtime.trace.spent import Spent, total
from runtime.trace.words import of_run, of_state

_TONES: dict[str, Tone] = {"running": "warn", "fail": "bad", "aborted": "bad", "waiting": "warn"}


def print_runs(rows: Sequence[RunRow]) -> None:
    cells = [
        (
            row["fda_id"],
            times.local(row["started_at"]),
            workflow_name(row),
            of_run(row) + (" ⇄" if row["relayed"] else ""),
            Spent.of(row).tokens_text,
            Spent.of(row).cost_text,
            text.headline(row["request"], 80),
        )
        for row in rows
    ]
    tones = [
        ending_tone(row["outcome"]) if row["status"] == "fail" else _TONES.get(row["status"], "plain")
        for row in rows
    ]
    print_table("RUN STARTED WORKFLOW OUTCOME >TOKENS >COST REQUEST", cells, tones)


@click.command()
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, help="How many to list (20).", metavar="N"
)
@json_option
def runs(limit: int, as_json: bool) -> None:
    """List runs, newest first. ⇄ marks one that changed engine."""
    project = Project.find()
    rows = read(project.db, queries.runs(limit))
    if as_json:
        print_json(rows)
    elif rows:
        print_runs(rows)
    else:
        say('No runs yet. Try `imp run "add CSV export"`.')


@click.command()
@click.argument("run_id", metavar="ID")
@json_option
def phases(run_id: str, as_json: bool) -> None:
    """Show a run's phases. The start of an id is enough."""
    db = Project.find().db
    run = read(db, queries.run(run_id))
    rows = read(db, queries.phases(run))
    if as_json:
        return print_json(rows)
    cells = [
        (
            row["seq"],
            row["name"],
            row["owner"],
            of_state(row["state"]),
            None if (took := times.of_phase(row, clock.stamp())) is None else text.duration(took),
            text.headline(row["error"] or row["description"] or ""),
        )
        for row in rows
    ]
    print_table("># PHASE OWNER STATE >TIME NOTE", cells, [_TONES.get(row["state"], "plain") for row in rows])
    say(f"\n{of_run(run)}{': ' + run['outcome_reason'] if run['outcome_reason'] else ''}")


@click.command()
@click.argument("run_id", metavar="ID")
@click.option("-f", "--follow", is_flag=True, help="Go on until the run ends.")
@click.option(
    "-n", "--lines", type=click.IntRange(1, 10**9), default=40, help="Events to start with (40).", metavar="N"
)
@json_option
def tail(run_id: str, follow: bool, lines: int, as_json: bool) -> None:
    """Show a run's last events. With --follow, --json prints one event a line."""
    db = Project.find().db
    run = read(db, queries.run(run_id))
    events, last = read(db, queries.last_events(run["fda_id"], lines)), 0
    if as_json and not follow:
        return print_json(events)
    while True:
        for event in events:
            print_json(event, indent=None) if as_json else print_event(event)
            last = event["rowid"]
        if not follow or run["status"] != "running":
            return None
        time.sleep(0.2)
        run = read(db, queries.run(run["fda_id"]))  # before the events, so that none is missed at the end
        events = read(db, queries.events(run["fda_id"], after=last))


@click.command()
@click.argument("run_id", metavar="[ID]", required=False)
@json_option
def cost(run_id: str | None, as_json: bool) -> None:
    """Show tokens and cost by phase, for one run or the latest 20."""
    db = Project.find().db
    chosen = [read(db, queries.run(run_id))] if run_id else read(db, queries.runs(20))
    rows = read(db, spending.costs([run["fda_id"] for run in chosen]))
    if as_json:
        return print_json(rows)
    cells = [
        (
            *(row["fda_id"], row["phase"]),
            *(
                None if n is None or row["uncounted"] else text.tokens(n)
                for n in (row["fresh"], row["cache_read"], row["cache_write"], row["output"])
            ),
            *(Spent.of(row).cost_text, f"{row['engine']} {row['model']}"),
        )
        for row in rows
    ]
    print_table("RUN PHASE >INPUT >CACHED >WRITTEN >OUTPUT >COST MODEL", cells)
    spent = total(Spent.of(row)._replace(tokens=row["total"]) for row in rows)
    note = " (~ marks an estimate)" * spent.is_estimate
    say(f"\n{spent.words() or 'Nothing spent'}{' at list prices' * bool(spent.cost)}{note}")


@click.command()
@json_option
def models(as_json: bool) -> None:
    """Show what each engine and model has been used for, over all runs."""
    rows = read(Project.find().db, spending.ledger())
    if as_json:
        return print_json(rows)
    cells = [
        (
            *(row["engine"], row["model"] or "(default)", row["runs"]),
            *(Spent.of(row).tokens_text, Spent.of(row).cost_text, times.local(row["last_used"])),
        )
        for row in rows
    ]
    print_table("ENGINE MODEL >RUNS >TOKENS >COST USED", cells)
