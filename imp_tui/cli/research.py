"""`imp research`."""

from typing import Any

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base.errors import UsageError
from runtime.plan.records import research as ledgers
from runtime.plan.records.research import DIMENSIONS, Ledger
from runtime.project import Project


@click.group()
def research() -> None:
    """Record a technology's docs, agent skills, CLI and MCP server, in ai-docs/research/."""


@research.command("open")
@click.argument("tech")
@json_option
def open_(tech: str, as_json: bool) -> None:
    """Start the research on a technology, or start it anew if it is closed."""
    _report(ledgers.open_ledger(Project.find(), tech), as_json)


@research.command()
@click.argument("tech")
@click.option("--dim", required=True, type=click.Choice(DIMENSIONS, False), help="What was looked for.")
@click.option("--found", metavar="TEXT", help="What there is.")
@click.option("--none", "is_none", is_flag=True, help="There is no such thing.")
@click.option("--source", required=True, metavar="TEXT", help="The address, or where you looked in vain.")
@json_option
def log(tech: str, dim: str, found: str | None, is_none: bool, source: str, as_json: bool) -> None:
    """Add a finding with its source."""
    if is_none == (found is not None):
        raise UsageError("Give either --found or --none.")
    _report(ledgers.add_finding(Project.find(), tech, dim, found, source), as_json)


@research.command()
@click.argument("tech")
@json_option
def close(tech: str, as_json: bool) -> None:
    """Close it. That is refused while a dimension has no finding."""
    _report(ledgers.close_ledger(Project.find(), tech), as_json)


@research.command()
@click.argument("tech", default="")
@json_option
def status(tech: str, as_json: bool) -> None:
    """List the technologies, or show the findings on one."""
    found = ledgers.ledgers(Project.find(), tech)
    if tech:
        _report(found[0], as_json)
        if found[0].findings and not as_json:
            print_table("DIMENSION FOUND SOURCE", [(a, b or "none", c) for a, b, c in found[0].findings])
    elif as_json:
        print_json(list(map(_json, found)))
    elif found:
        print_table("TECH STATUS MISSING", [(e.tech, e.status, ", ".join(e.missing) or None) for e in found])
    else:
        say("Nothing has been researched. `imp research open TECH` starts.")


def _report(ledger: Ledger, as_json: bool) -> None:
    if as_json:
        return print_json(_json(ledger))
    rest = f"Still to look for: {', '.join(ledger.missing)}." if ledger.missing else "Nothing is missing."
    say(f"{ledger.file} is {ledger.status}. {rest}")


def _json(ledger: Ledger) -> dict[str, Any]:
    return {**ledger._asdict(), "findings": [e._asdict() for e in ledger.findings], "missing": ledger.missing}
