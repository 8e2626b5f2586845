"""`imp ui-contract`. Its model is loaded late, so that the other planning tools do not wait for it."""

from typing import TYPE_CHECKING

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.plan.records.ui_catalog import FEATURES, FLOOR, PROFILES, Status
from runtime.project import Project

if TYPE_CHECKING:
    from runtime.plan.records.ui_contract import Contract

_NAMES = f"FEATURE is one of {', '.join(FEATURES)}."
_PROFILES = "\b\nProfiles:\n" + "\n".join(f"  {name:<18}{each.about}" for name, each in PROFILES.items())


@click.group("ui-contract")
def ui_contract() -> None:
    """Say what the product's interface must have. The UI gate and QA go by it."""


@ui_contract.command(epilog=_PROFILES)
@click.argument("profile", metavar="PROFILE", type=click.Choice(list(PROFILES), False))
@click.option("--force", is_flag=True, help="Replace the contract that is there, with its waivers.")
@json_option
def init(profile: str, force: bool, as_json: bool) -> None:
    """Write ai-docs/ui/contract.json from a profile."""
    from runtime.plan.records.ui_edits import start

    _show(start(Project.find(), profile, force), as_json)


@ui_contract.command()
@json_option
def show(as_json: bool) -> None:
    """Show what is asked of the interface, and why."""
    from runtime.plan.records.ui_contract import read_contract

    _show(read_contract(Project.find().root), as_json)


@ui_contract.command()
@json_option
def check(as_json: bool) -> int:
    """Like show, and exit 1 if a file that it names is missing."""
    from runtime.plan.records.ui_contract import read_contract

    return _show(read_contract(Project.find().root), as_json)


@ui_contract.command(epilog=_NAMES)
@click.argument("feature")
@click.argument("state", type=click.Choice(["on", "off"], False))
@json_option
def capability(feature: str, state: str, as_json: bool) -> None:
    """Turn an optional feature on, with what it needs, or off."""
    from runtime.plan.records.ui_edits import switch

    _show(switch(Project.find(), feature, state == "on"), as_json)


@ui_contract.command(epilog=_NAMES)
@click.argument("feature")
@click.argument("status", type=click.Choice(["required", "optional", "not_applicable"], False))
@click.option("--reason", default="", metavar="TEXT", help="Why; not_applicable needs one.")
@json_option
def rule(feature: str, status: Status, reason: str, as_json: bool) -> None:
    """Depart from the profile for one feature, or end its waiver."""
    from runtime.plan.records.ui_edits import set_rule

    _show(set_rule(Project.find(), feature, status, reason), as_json)


@ui_contract.command(epilog=_NAMES)
@click.argument("feature")
@click.option("--reason", required=True, metavar="TEXT", help="Why.")
@click.option("--scope", default="the whole product", metavar="TEXT", help="Where (the whole product).")
@click.option("--by", default="", metavar="NAME", help="Who approved it (git's user.name).")
@json_option
def waive(feature: str, reason: str, scope: str, by: str, as_json: bool) -> None:
    """Make an exception to a feature. It replaces an earlier one."""
    from runtime.plan.records import ui_edits

    _show(ui_edits.waive(Project.find(), feature, reason, scope, by), as_json)


@ui_contract.command(epilog=_NAMES)
@click.argument("feature")
@click.argument("file", default="")
@click.option("--package", default="", metavar="NAME", help="The library that the file is built on.")
@json_option
def implement(feature: str, file: str, package: str, as_json: bool) -> None:
    """Name the one file that implements a feature, or with none, forget it."""
    from runtime.plan.records import ui_edits

    _show(ui_edits.implement(Project.find(), feature, file, package), as_json)


def _show(contract: "Contract", as_json: bool) -> int:
    from runtime.plan.records.ui_contract import CONTRACT, missing_files

    standings = [contract.standing(name) for name in FEATURES]
    problems = missing_files(Project.find().root, contract)
    if as_json:
        features = [each._asdict() for each in standings]
        print_json(
            {"profile": contract.profile, "features": features, "floor": list(FLOOR), "problems": problems}
        )
        return int(bool(problems))
    say(f"{CONTRACT}: {contract.profile}", "phase")
    rows = [(e.feature, e.status, "on" if e.enabled else "off", e.reason or None) for e in standings]
    print_table("FEATURE RULE STATE REASON", rows)
    say()
    for each in standings:
        if each.scope:
            say(f"{each.feature} is waived for {each.scope}.")
        if each.path:
            say(f"{each.feature} is {each.path}{f', built on {each.package}' * bool(each.package)}.")
    say("Always asked: narrow screens, no overflow, keyboard, focus, error recovery.", "quiet")
    for problem in problems:
        say(f"✗ {problem}", "bad")
    return int(bool(problems))
