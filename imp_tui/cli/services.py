"""`imp services`."""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from imp_tui.cli.output import json_option, print_json, say
from runtime.base.errors import ImpError, UsageError
from runtime.project import Project
from runtime.setup.services.catalog import NAMES
from runtime.setup.services.keys import keys_of, read_keys
from runtime.setup.services.ledger import Outcome
from runtime.setup.services.offer import Offer, service_names
from runtime.setup.services.steps import SERVICES


@click.command(epilog=f"The names: {', '.join(NAMES)}.")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--keys", "file", type=click.Path(path_type=Path), metavar="FILE", help="NAME=value lines.")
@click.option("--dry-run", is_flag=True, help="Say what each would do, and do nothing.")
@json_option
def services(names: Sequence[str], file: Path | None, dry_run: bool, as_json: bool) -> int:
    """Set up the services that the template or the stack calls for. A repeat makes nothing twice.

    A terminal gets a screen. Without one, or with --json, only those that you name are set up,
    and the exit code is 1 if one of them leaves a to-do.
    """
    chosen, project = service_names(names), Project.find()
    if not project.is_set_up:
        raise ImpError("This project is not set up. Run `imp init` first.")
    offer = Offer.of(project, chosen)
    offer.keys, notes = read_keys(file) if file else ({}, [])
    for note in notes:
        say(f"! {note}", "warn", err=True)
    if offer.names and not (dry_run or as_json) and sys.stdin.isatty() and sys.stdout.isatty():
        from imp_tui.services import choose_services

        outcomes = choose_services(offer)
        for name, outcome in outcomes.items():  # the to-dos outlast the screen
            _print_outcome(name, outcome)
    elif chosen and not dry_run:
        if unused := offer.unused_keys():
            say(
                f"! The keys for {', '.join(unused)} were left out, since it was not named.", "warn", err=True
            )
        outcomes = asyncio.run(offer.set_up((lambda *_: None) if as_json else _print_outcome))
        if as_json:
            print_json([_as_json(offer, name) for name in chosen])
    elif file and not dry_run:
        raise UsageError(
            f"Name the services to set up: `imp services {' '.join(offer.unused_keys())} --keys FILE`."
        )
    else:
        shown = chosen or offer.names
        print_json([_as_json(offer, name) for name in shown]) if as_json else _print_offer(offer, shown)
        return 0
    return int(any(outcome.todo for outcome in outcomes.values()))


def _print_outcome(name: str, outcome: Outcome | None) -> None:
    if outcome:
        title = SERVICES[name].title
        say(f"! {title}: {outcome.todo}", "warn") if outcome.todo else say(f"✓ {title}", "good")
        for note in outcome.notes:
            say(f"    {note}")


def _print_offer(offer: Offer, names: Sequence[str]) -> None:
    for name in names:
        outcome = offer.ledger.of(name)
        say(f"{name} ({'to do' if outcome.todo else outcome.status})", "phase")
        say(f"    {offer.does(name)}")
        for key in keys_of(name):
            say(f"    {offer.name_of(key):34} {offer.state_of(key):8} {key.form}", "quiet")
        if outcome.todo:
            say(f"    ! {outcome.todo}", "warn")
    lead = "Nothing was done." if names else "Neither a template nor the stack calls for a service."
    say(f"{lead} `imp services NAME` sets one up; `--help` lists them.")


def _as_json(offer: Offer, name: str) -> dict[str, Any]:
    keys = {offer.name_of(key): offer.state_of(key) for key in keys_of(name)}
    return {"name": name, "does": offer.does(name), **offer.ledger.of(name).model_dump(), "keys": keys}
