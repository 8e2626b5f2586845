"""`imp llm`: which model each agent runs on."""

import os

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.config.roster import saving
from runtime.config.roster.draft import Draft
from runtime.config.roster.found import ask_logins
from runtime.config.roster.load import Roster, load_roster
from runtime.engines.billing import billing_warning
from runtime.engines.catalog import clamp
from runtime.engines.events import EngineChoice
from runtime.project import ROSTER, Project
from runtime.trace.describe import Tone

_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad", "@": "quiet"}


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def llm(ctx: click.Context, as_json: bool) -> None:
    """List each agent's engine, model, level and fallbacks."""
    ask_logins(Project.find())
    if ctx.invoked_subcommand:
        return None
    roster = load_roster(Project.find())
    _warn(roster)
    if as_json:
        return print_json(_rows(roster))
    if not roster.agents:
        return say(f"{ROSTER} has no agents. Add one with `imp tui --tab agents`.")
    cells = [
        (
            *(name, own.engine, own.model or " ".join(own.command) or "(default)"),
            *(clamp(own.engine, own.level) or None, ", ".join(map(str, fallbacks)) or None),
        )
        for name, agent in roster.agents.items()
        for own, *fallbacks in [agent.chain]
    ]
    print_table("AGENT ENGINE MODEL LEVEL FALLBACKS", cells)


@llm.command("set")
@click.argument("agent")
@click.argument("model", nargs=-1, required=True, metavar="MODEL")
@click.option("--effort", metavar="LEVEL", default="", help="A level of that engine. Else the level is kept.")
@click.option("--dry-run", is_flag=True, help="Show the change and save nothing.")
@json_option
@click.pass_context
def set_model(
    ctx: click.Context, agent: str, model: tuple[str, ...], effort: str, dry_run: bool, as_json: bool
) -> None:
    """Save another model for an agent. Nothing else in the roster changes.

    The model's name picks the engine: `opus` is claude_code, `gpt-5.5` codex and `provider/id` pi.
    ENGINE:MODEL names one, and ENGINE alone takes its default model.
    """
    draft = Draft.open(Project.find()).set_model(agent, " ".join(model), effort)
    changes, backups = saving.diff(draft), [] if dry_run else saving.save(draft)
    _warn(draft.roster)
    if as_json or (ctx.parent and ctx.parent.params["as_json"]):
        return print_json(_rows(draft.roster))
    for line in changes:
        say(line, _DIFF_TONES.get(line[0], "plain"))
    own = draft.roster.agent(agent).chain[0]
    choice = f"{own} {clamp(own.engine, own.level)}".strip()
    if not changes:
        say(f"The {agent.lower()} already runs on {choice}.")
    elif dry_run:
        say("\nNothing was saved.")
    else:
        where = f"The old roster is {os.path.relpath(backups[0])}." if backups else f"Wrote {ROSTER}."
        say(f"\nThe {agent.lower()} now runs on {choice}.\n{where}")


def _rows(roster: Roster) -> list[dict[str, object]]:
    def row(target: EngineChoice) -> dict[str, object]:
        return {"engine": target.engine, "model": target.model, "level": clamp(target.engine, target.level)}

    return [
        {"name": name, **row(agent.chain[0]), "fallbacks": [row(target) for target in agent.chain[1:]]}
        for name, agent in roster.agents.items()
    ]


def _warn(roster: Roster) -> None:
    for name, agent in roster.agents.items():
        for warning in filter(None, map(billing_warning, agent.chain)):
            say(f"! {name}: {warning}", "warn", err=True)
