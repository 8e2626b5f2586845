"""`imp check`."""

import asyncio
import signal
import sys

import click

from imp_tui.cli.output import json_option, print_event, print_json, say
from runtime.base.errors import UsageError
from runtime.project import Project
from runtime.trace.rows import EventRow

_IN_THE_REPORT = ("gate_pass", "gate_fail", "evidence")


@click.command()
@click.argument("base", required=False)
@click.option("--strict", is_flag=True, help="Exit with 1 on unproven work too.")
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "markdown", "sarif"]), help="By default, text."
)
@click.option("--open", "opens", is_flag=True, help="Then show the diff, with the findings on its lines.")
@json_option
def check(base: str | None, strict: bool, form: str | None, opens: bool, as_json: bool) -> int:
    """Put a branch or uncommitted work through the gates, with no agent.

    It judges all that differs from the merge base with BASE, untracked files included, and exits with 1 if a
    gate fails. BASE is by default the default branch; on that branch itself, the uncommitted work is judged.
    """
    from runtime.actions.check import formats, judging

    if as_json and form not in (None, "json"):
        raise UsageError(f"--json and --format {form} ask for different things. Give one of them.")
    if opens and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("--open needs a terminal. Without it, the findings are printed.")
    project = Project.find()
    # A cancelled CI job ends the tests and cleans up, as Ctrl+C does.
    before = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        report = asyncio.run(judging.check(project, base, strict, _show_progress))
    finally:
        signal.signal(signal.SIGTERM, before)
    if as_json or form == "json":
        print_json(report.model_dump())
    elif form == "sarif":
        print_json(formats.as_sarif(report))
    elif form == "markdown":
        say(formats.markdown(report))
    else:
        for line, tone in formats.lines(report):
            say(line, tone)
    if opens and report.files:
        from imp_tui.app import Cockpit
        from screens.review.check import CheckScreen

        Cockpit(project, alone=lambda store: CheckScreen(store, report)).run()
    return int(not report.ok)


def _show_progress(event: EventRow) -> None:
    if event["type"] not in _IN_THE_REPORT:
        print_event(event, err=True)
