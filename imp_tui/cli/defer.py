"""`imp defer`."""

import re
import sys
from typing import Any

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.actions import defer as actions
from runtime.actions.defer import Deferral
from runtime.base import text
from runtime.base.errors import UsageError
from runtime.project import Project


@click.command()
@click.argument("words", nargs=-1, metavar="[[resume] N]")
@click.option("--reason", default="", metavar="TEXT", help="Why it must wait, for the note in the inbox.")
@click.option("--yes", is_flag=True, help="Do not ask first, as it does in a terminal.")
@json_option
def defer(words: tuple[str, ...], reason: str, yes: bool, as_json: bool) -> int:
    """Put task N off, with its holdout probes. `resume N` brings both back. Alone, it lists those put off."""
    project = Project.find()
    if not words and not reason:
        _list(actions.deferrals(project), as_json)
        return 0
    if not (asked := re.fullmatch(r"(?i)(resume )?#?([0-9]{1,9})", " ".join(words))) or (asked[1] and reason):
        raise UsageError('Give one task, as in `imp defer 7 --reason "no API key"` or `imp defer resume 7`.')
    number, asks = (
        int(asked[2]),
        not (yes or as_json or asked[1]) and sys.stdin.isatty() and sys.stdout.isatty(),
    )
    if asks and not click.confirm(f"Defer task {number:02}?"):
        return 1
    found = actions.resume(project, number) if asked[1] else actions.defer(project, number, reason)
    if as_json:
        print_json(_json(found))
        return 0
    probes = f", with {text.count(len(found.probes), 'probe')}" * bool(found.probes)
    say(f"Task {number:02} is {found.task.status}{probes}: {text.headline(found.task.title)}", "phase")
    if not asked[1]:
        say(
            f"It holds up {_held(found)}. " * bool(found.holds_up)
            + f"`imp defer resume {number}` brings it back."
        )
    return 0


def _list(found: list[Deferral], as_json: bool) -> None:
    if as_json:
        return print_json(list(map(_json, found)))
    if not found:
        return say("No task is deferred. `imp defer N` puts one off.")
    rows = [
        (
            f"{each.task.number:02}",
            text.headline(each.task.title, 40),
            len(each.probes),
            _held(each) or None,
            each.reason,
        )
        for each in found
    ]
    print_table("TASK TITLE >PROBES BLOCKS REASON", rows)


def _held(found: Deferral) -> str:
    return text.listing([f"{number:02}" for number in found.holds_up], 3)


def _json(found: Deferral) -> dict[str, Any]:
    return {
        "num": f"{found.task.number:02}",
        "title": found.task.title,
        "status": found.task.status,
        "reason": found.reason,
        "probes": found.probes,
        "holds_up": [f"{number:02}" for number in found.holds_up],
    }
