"""`imp pi` and `imp handoff`: the commands that give the terminal to an engine."""

import sys

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base import clock
from runtime.base.errors import UsageError
from runtime.chat.transcripts import terminal
from runtime.project import Project


class PassesOn(click.Command):
    """Leaves the arguments as they are, but for a lone `--help` and a leading `--`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args == ["--help"] or args[:1] == ["--"] else ["--", *args])


@click.command(cls=PassesOn)
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def pi(args: tuple[str, ...]) -> None:
    """Open Pi at the top of this project, with ARGS. `imp pi -- --help` shows Pi's own help."""
    terminal.open_pi(Project.find(), args).become()


@click.command()
@click.option("--list", "listing", is_flag=True, help="List this project's Pi conversations.")
@click.option("--session", metavar="ID", help="Take this one, by the start of its id, not the newest.")
@click.option("--full", is_flag=True, help="Pass on all of it, not only its start and its end.")
@click.option("--print", "only_print", is_flag=True, help="Print the prompt and start nothing.")
@json_option
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def handoff(
    listing: bool, session: str | None, full: bool, only_print: bool, as_json: bool, args: tuple[str, ...]
) -> None:
    """Continue a Pi conversation in Claude Code. ARGS, after `--`, go to claude."""
    from runtime.chat.transcripts.handoff import choose, prepare

    project = Project.find()
    if listing:
        return _list(project, as_json)
    if args and not args[0].startswith("-"):
        raise UsageError(f"`{args[0]}` is not an option of claude's. To pick a session, give --session ID.")
    chosen = choose(project, session)
    if not (only_print or as_json or args or sys.stdin.isatty()):
        raise UsageError("Claude Code needs a terminal. --print gives the prompt without starting it.")
    made = prepare(project, chosen, full)
    if as_json:
        print_json({"session": chosen.id, "transcript": str(made.transcript), "prompt": made.prompt})
    elif only_print:
        say(made.prompt)
    else:
        visit = made.visit(project, args)
        say(f"Handing over: {chosen.title}", "quiet", err=True)
        visit.become()


def _list(project: Project, as_json: bool) -> None:
    from runtime.chat.transcripts.handoff import conversations

    rows = [
        {
            "id": found.id,
            "modified": clock.stamp(found.modified),
            "title": found.title,
            "path": str(found.path),
        }
        for found in conversations(project)
    ]
    if as_json:
        print_json(rows)
    elif rows:
        print_table(
            "ID WHEN MESSAGE", [[row["id"], clock.local(row["modified"]), row["title"]] for row in rows]
        )
    else:
        say("Pi has no conversation in this project. Start one with `imp pi`.")
