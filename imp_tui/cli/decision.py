"""`imp decision`."""

from typing import Any

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base import text
from runtime.base.errors import UsageError
from runtime.plan.records import decisions
from runtime.plan.values import Decision
from runtime.project import Project

number_argument = click.argument("number", metavar="N", type=int)


@click.group()
def decision() -> None:
    """Keep the questions and answers of an interview, in ai-docs/decisions/."""


@decision.command("open")
@click.argument("command")
@click.option("--topic", default="", metavar="TEXT", help="What the interview is about.")
@json_option
def open_(command: str, topic: str, as_json: bool) -> None:
    """Start a log for a command, such as `stack`. An open one of that command is superseded."""
    _report(decisions.open_log(Project.find(), command, topic), "Opened", as_json)


@decision.command()
@number_argument
@click.option("--question", "--q", required=True, metavar="TEXT", help="What was asked.")
@click.option("--answer", "--a", default="", metavar="TEXT", help="What was decided.")
@click.option("--rec", default="", metavar="TEXT", help="What was recommended.")
@click.option("--accepted", is_flag=True, help="The user took the recommendation.")
@click.option("--chosen", is_flag=True, help="The agent gave the answer.")
@click.option("--kind", type=click.Choice(["product", "judgement"]), help="A product question is the user's.")
@json_option
def log(
    number: int,
    question: str,
    answer: str,
    rec: str,
    accepted: bool,
    chosen: bool,
    kind: str | None,
    as_json: bool,
) -> None:
    """Add a question with its answer to log N."""
    if accepted and chosen:
        raise UsageError("Give --accepted or --chosen, not both.")
    if not (answer or accepted):
        raise UsageError("Give --answer, or --accepted if the user took the recommendation.")
    origin: decisions.Origin = "accepted" if accepted else "agent" if chosen else "user"
    found = decisions.add_answer(
        Project.find(), number, question, answer, recommendation=rec, origin=origin, kind=kind or ""
    )
    _report(found, f"Answer {found.questions} is in", as_json)


@decision.command()
@number_argument
@click.argument("words", metavar="TEXT")
@json_option
def note(number: int, words: str, as_json: bool) -> None:
    """Add a note with the time to log N."""
    _report(decisions.add_note(Project.find(), number, words), "The note is in", as_json)


@decision.command()
@number_argument
@click.option("--outcome", required=True, metavar="TEXT", help="What came of the interview.")
@click.option(
    "--artifact", "artifacts", multiple=True, metavar="FILE", help="A file that it wrote; repeatable."
)
@json_option
def close(number: int, outcome: str, artifacts: tuple[str, ...], as_json: bool) -> None:
    """Close log N. From then on it is history."""
    _report(decisions.close_log(Project.find(), number, outcome, artifacts), "Closed", as_json)


@decision.command()
@click.argument("checkpoint", type=click.Choice(["theme", "env"]))
@json_option
def accept(checkpoint: str, as_json: bool) -> None:
    """Pass a checkpoint: keep the default look, or do without keys."""
    from runtime.plan.records import checkpoints

    found = checkpoints.accept(Project.find(), checkpoint)
    _report(found, f"{found.topic}. That is in", as_json)


@decision.command("list")
@click.option("--command", default="", metavar="NAME", help="Only the logs of this command.")
@json_option
def list_(command: str, as_json: bool) -> None:
    """List the logs, oldest first."""
    plan = decisions.read(Project.find())
    for problem in plan.problems:
        say(str(problem), "warn", err=True)
    found = decisions.logs(plan, command)
    if as_json:
        print_json(list(map(_json, found)))
    elif found:
        rows = [
            (each.number, each.command, each.status, each.questions, each.topic or None) for each in found
        ]
        print_table(">LOG COMMAND STATUS >ANSWERS TOPIC", rows)
    else:
        _none(command)


@decision.command()
@click.argument("command", default="")
@json_option
def latest(command: str, as_json: bool) -> None:
    """Show the newest log, or the newest of one command."""
    plan = decisions.read(Project.find())
    if not (found := decisions.logs(plan, command)):
        return print_json(None) if as_json else _none(command)
    content = (plan.text(found[-1].file) or "").lstrip("\ufeff")
    if as_json:
        return print_json({**_json(found[-1]), "text": content})
    say(f"Log {found[-1].number}: {found[-1].file}", "phase")
    say(content.rstrip())


def _none(command: str) -> None:
    say(f"There is no log{f' of {text.headline(command)}' * bool(command)}. `imp decision open` starts one.")


def _report(found: Decision, what: str, as_json: bool) -> None:
    print_json(_json(found)) if as_json else say(f"{what} log {found.number}: {found.file}")


def _json(found: Decision) -> dict[str, Any]:
    names = {"number": "seq", "questions": "entries"}  # as impactus has them
    return {names.get(name, name): value for name, value in found._asdict().items()}
