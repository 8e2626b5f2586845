"""`imp commit-docs`, `imp mode` and `imp env-check`, and the way to the other planning tools."""

import click

from imp_tui.cli.decision import decision
from imp_tui.cli.output import json_option, print_json, say
from imp_tui.cli.registry import registry
from imp_tui.cli.research import research
from imp_tui.cli.ui_contract import ui_contract
from runtime.base import text
from runtime.plan.records.env import needed_keys
from runtime.plan.records.mode import project_mode
from runtime.plan.values import STACK
from runtime.project import Project

__all__ = ["commit_docs", "decision", "env_check", "mode", "registry", "research", "ui_contract"]


@click.command("commit-docs")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("-m", "--message", required=True, metavar="TEXT", help="The commit's message.")
@json_option
def commit_docs(paths: tuple[str, ...], message: str, as_json: bool) -> None:
    """Commit these files or folders of ai-docs/, by default all of it. Other work, staged or not, stays."""
    from runtime.landing import documents

    done = documents.commit_docs(
        Project.find(), message, paths, lambda: say("Waiting for a run to land.", err=True)
    )
    if as_json:
        print_json(done._asdict())
    elif done.sha:
        say(f"Committed {done.sha[:7]}: {text.listing(done.files, 20)}", "good")
    else:
        say("Nothing to commit.")


@click.command()
@json_option
def mode(as_json: bool) -> None:
    """Tell by its documents whether the project is greenfield, in ideation or brownfield."""
    found = project_mode(Project.find().root)
    print_json(found._asdict()) if as_json else say(f"{found.mode}: {found.reason}")


@click.command("env-check")
@json_option
def env_check(as_json: bool) -> int:
    """Check that the variables which the stack needs are set. No value is shown. Exit 1 if one is missing."""
    keys = needed_keys(Project.find().root)
    missing = [key.name for key in keys if not key.found_in]
    if as_json:
        print_json({"ok": not missing, "missing": missing, "keys": [key._asdict() for key in keys]})
        return int(bool(missing))
    for key in keys:
        if key.found_in:
            say(f"✓ {key.name} ({key.found_in})", "good")
        else:
            say(f"✗ {key.name} is missing, and {text.headline(key.choice, 40)} needs it.", "bad")
            say(f"  {key.fix}")
    if not keys:
        say(f"Nothing to check: {STACK} names no technology whose variables imp knows.")
    return int(bool(missing))
