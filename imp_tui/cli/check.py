"""`imp check`."""

import asyncio
import signal
import sys
from collections.abc import Awaitable
from typing import TypeVar

import click

from imp_tui.cli.output import json_option, print_event, print_json, say
from runtime.base.errors import UsageError
from runtime.project import Project
from runtime.trace.rows import EventRow

T = TypeVar("T")

_IN_THE_REPORT = ("gate_pass", "gate_fail", "evidence")


@click.command()
@click.argument("base", required=False)
@click.option("--strict", is_flag=True, help="Exit with 1 on unproven work too.")
@click.option("--allow-test-changes", is_flag=True, help="Only warn of old tests that now ask less.")
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "markdown", "sarif"]), help="By default, text."
)
@click.option("--open", "opens", is_flag=True, help="Then show the diff, with the findings on its lines.")
@json_option
def check(
    base: str | None, strict: bool, allow_test_changes: bool, form: str | None, opens: bool, as_json: bool
) -> int:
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
    try:
        report = asyncio.run(_until_ended(judging.check(project, base, strict, _show_progress)))
    except asyncio.CancelledError:
        return 128 + signal.SIGTERM
    if allow_test_changes:
        report.allow("testsKept")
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


async def _until_ended(work: Awaitable[T]) -> T:
    """A cancelled CI job ends the tests and cleans up, as Ctrl+C does."""
    task = asyncio.ensure_future(work)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    return await task


def _show_progress(event: EventRow) -> None:
    if event["type"] not in _IN_THE_REPORT:
        event["payload"].pop("output_artifact", None)  # the log goes when the check ends
        print_event(event, err=True)
