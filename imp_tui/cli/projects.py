"""`imp projects`."""

from pathlib import Path

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.actions.projects import Survey, short_path
from runtime.base.errors import ImpError
from runtime.config import machine
from runtime.project import Project


@click.command()
@click.option(
    "--forget",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Take a project off the list. Nothing in it changes.",
)
@json_option
def projects(forget: Path | None, as_json: bool) -> None:
    """List the projects that imp has opened or run in, with what runs and what needs you."""
    if forget and not machine.forget(Project(forget)):
        raise ImpError(f"{forget} is not among the projects. `imp projects` lists their paths.")
    found = Survey().take()
    if as_json:
        return print_json(
            [{"name": each.path.name, **each._asdict(), "path": str(each.path)} for each in found]
        )
    if not found:
        return say("No projects yet. A git repository joins the list when you open imp or start a run in it.")
    rows = [
        (
            each.path.name,
            each.branch or None,
            len(each.running) or None,
            len(each.needs_you) or None,
            short_path(each.path),
        )
        for each in found
    ]
    print_table("PROJECT BRANCH >RUNNING >NEEDS-YOU PATH", rows)
    for each in found:
        if each.problem:
            say(f"✗ {each.path.name}: {each.problem}", "bad")
