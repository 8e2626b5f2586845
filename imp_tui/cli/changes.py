"""The commands about what a run changed."""

import sys
from dataclasses import asdict

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.actions import history
from runtime.base import text
from runtime.base.errors import UsageError
from runtime.project import Project
from runtime.trace.describe import Tone

_TONES: dict[str, Tone] = {"+": "good", "-": "bad", "!": "bad", "@": "quiet", "d": "phase"}


@click.command()
@click.argument("run_id", metavar="ID")
@click.option("--phase", metavar="NAME", help="Only what this phase changed.")
@click.option("--stat", is_flag=True, help="Only the files and their line counts.")
@json_option
def diff(run_id: str, phase: str | None, stat: bool, as_json: bool) -> None:
    """Show what a run changed, whether it landed or not. Secrets are masked."""
    found = history.run_diff(Project.find(), run_id, phase)
    if as_json:
        print_json(asdict(found))
    elif not found.files:
        say("Nothing was changed.", err=True)
    elif stat:
        _print_files(found)
    elif sys.stdout.isatty():
        for line in found.patch.removesuffix("\n").split("\n"):
            say(line, _TONES.get(line[:1], "plain"))
    else:
        # A patch in a pipe keeps its carriage returns, or it would not apply.
        sys.stdout.write("\r\n".join(map(text.printable, found.patch.split("\r\n"))))


@click.command()
@click.option("--run", "run_id", metavar="ID", help="The run to undo.")
@click.option("--yes", is_flag=True, help="Do it. Without this, only show what would change.")
@json_option
def rewind(run_id: str | None, yes: bool, as_json: bool) -> None:
    """Undo a run's commit in the working tree. Later work stays; the index and history are not touched."""
    if not run_id:
        raise UsageError("Name the run, as in `imp rewind --run ID`. `imp runs` lists them.")
    found = history.rewind(Project.find(), run_id, apply=yes)
    if as_json:
        return print_json({**asdict(found), "applied": yes})
    if not found.files:
        return say("The working tree holds nothing of this run's change.")
    _print_files(found)
    say(
        "\nUndone, and not committed. `git diff` shows it."
        if yes
        else "\nNothing was changed. Add --yes to do it."
    )


def _print_files(found: history.Diff) -> None:
    print_table(">ADDED >DELETED FILE", [(file.added, file.deleted, file.path) for file in found.files])
