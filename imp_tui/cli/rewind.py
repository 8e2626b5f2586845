"""`imp rewind`."""

from dataclasses import asdict
from typing import Any

import click

from imp_tui.cli.changes import print_files
from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.actions import rewind as rewinding
from runtime.base import text
from runtime.base.errors import UsageError
from runtime.git.repo import Repo
from runtime.project import Project
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import RunRow


@click.command()
@click.option("--run", "run_id", metavar="ID", help="The run. Without it, the newest runs are listed.")
@click.option("--list", "is_listing", is_flag=True, help="List the run's checkpoints.")
@click.option("--to", metavar="CHECKPOINT", default="", help="Go back only this far; a name or a number.")
@click.option("--yes", is_flag=True, help="Do it. Without this, only show what would change.")
@click.option("--dry-run", is_flag=True, help="Only show what would change, even with --yes.")
@json_option
def rewind(run_id: str | None, is_listing: bool, to: str, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Take a run's change back, whole or to a checkpoint. Later work stays, and so do index and history."""
    project, apply = Project.find(), yes and not dry_run
    if (to or yes) and not run_id:
        raise UsageError("Name the run, as in `imp rewind --run ID`. `imp rewind` alone lists the runs.")
    if (to or yes) and is_listing:
        raise UsageError("--list only lists the checkpoints. Leave it out to go back to one.")
    if not run_id:
        return _list_runs(project, as_json)
    if is_listing:
        return _list_checkpoints(project, run_id, as_json)
    found = rewinding.rewind(project, run_id, to, apply=apply)
    if as_json:
        return print_json({**asdict(found.diff), "applied": apply, "landed": found.is_landed})
    if not found.diff.files:
        return say(
            "That would change nothing." if to else "The working tree holds nothing of this run's change."
        )
    print_files(found.diff)
    place = "your working tree" if found.is_landed else "the run's own files"
    if not apply:
        say(f"\nNothing was changed. Add --yes to do it in {place}.")
    elif found.is_landed:
        say("\nUndone, and not committed. `git diff` shows it.")
    else:
        say(f"\nThe run's files are back at {to}. {found.advice}")


def _list_runs(project: Project, as_json: bool) -> None:
    runs = [_described(project, row) for row in read(project.db, queries.runs())]
    if as_json:
        return print_json(runs)
    if not (runs := [run for run in runs if run["checkpoints"]]):
        return say("No run has a checkpoint yet.")
    names = [", ".join(point["name"] for point in run["checkpoints"]) for run in runs]
    print_table(
        "RUN OUTCOME CHECKPOINTS REQUEST",
        [
            (run["fda_id"], run["outcome"], listed, text.headline(run["request"], 60))
            for run, listed in zip(runs, names, strict=True)
        ],
    )
    say("\n`imp rewind --run ID --to CHECKPOINT` shows what going back to one would change.")


def _list_checkpoints(project: Project, run_id: str, as_json: bool) -> None:
    run = _described(project, read(project.db, queries.run(run_id)))
    if as_json:
        return print_json(run)
    if not run["checkpoints"]:
        return say("This run has no checkpoint.")
    print_table(
        ">N CHECKPOINT ABOUT", [(each["number"], each["name"], each["about"]) for each in run["checkpoints"]]
    )


def _described(project: Project, row: RunRow) -> dict[str, Any]:
    points = [
        {"number": number, "name": point.name, "about": point.about}
        for number, point in enumerate(rewinding.checkpoints(Repo(project), row))
    ]
    return {
        "fda_id": row["fda_id"],
        "outcome": row["outcome"],
        "request": row["request"],
        "checkpoints": points,
    }
