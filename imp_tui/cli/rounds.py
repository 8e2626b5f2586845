"""`imp rounds`, and what the end of an `improve` run prints."""

import shutil
import textwrap

import click

from imp_tui.cli.output import json_option, print_json, say
from runtime.base.errors import ImpError
from runtime.project import Project
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rounds import Ledger, ledger_of


@click.command()
@click.argument("run_id", metavar="ID")
@json_option
def rounds(run_id: str, as_json: bool) -> None:
    """Show the tries of an `improve` run, as a plot and a table."""
    db = Project.find().db
    run_id = read(db, queries.run(run_id))["fda_id"]
    if not (ledger := read(db, ledger_of(run_id))):
        raise ImpError(f"The run {run_id} has measured nothing. Only the `improve` workflow has rounds.")
    print_json(ledger.as_json()) if as_json else print_ledger(ledger)


def print_ledger(ledger: Ledger) -> None:
    width = shutil.get_terminal_size().columns
    say(ledger.title, "phase")
    say("\n".join([*ledger.plot(width), ""]))
    for head, words, tone in ledger.table():
        lines = textwrap.wrap(words, max(width - len(head), 20))
        say((head + f"\n{'':{len(head)}}".join(lines)).rstrip(), tone)
    say(f"\n{ledger.summary}", "phase")
