"""`imp registry`."""

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base import text
from runtime.plan.records import registry as records
from runtime.plan.records.registry import COMPONENT, EXAMPLE, REGISTRIES, Registry
from runtime.project import Project

_SHOWN = {"component": "name category status role file when", "example": "name kind status license tags"}


@click.group()
def registry() -> None:
    """Keep the registries of UI components and of outside examples."""


@registry.command()
@click.argument("name")
@click.option("--category", metavar="TEXT", help="Its group, such as tables.")
@click.option("--when", metavar="TEXT", help="The need that it serves.")
@click.option("--file", metavar="FILE", help="The file that screens import.")
@click.option("--origin", metavar="TEXT", help="Its library, or custom.")
@click.option("--install", metavar="COMMAND", help="What installs it.")
@click.option("--url", metavar="URL", help="Its documentation.")
@click.option("--status", type=click.Choice(COMPONENT.choices["status"]), help="At first, as its file says.")
@click.option("--role", type=click.Choice(COMPONENT.choices["role"]), help="At first, default.")
@json_option
def component(name: str, as_json: bool, **values: str | None) -> None:
    """Add a component, or change these cells of its row."""
    _put(COMPONENT, name, values, as_json)


@registry.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(EXAMPLE.choices["kind"]), help="What it is.")
@click.option("--source", metavar="URL", help="Where it is.")
@click.option("--tags", metavar="TEXT", help="What it does, in the words of a task.")
@click.option("--take", metavar="TEXT", help="What to learn from it.")
@click.option("--license", metavar="ID", help="An SPDX id or unknown; code needs one.")
@click.option("--status", type=click.Choice(EXAMPLE.choices["status"]), help="At first, referenced.")
@json_option
def example(name: str, as_json: bool, **values: str | None) -> None:
    """Add an example, or change its row. Write ai-docs/examples/NAME/NOTES.md first."""
    _put(EXAMPLE, name, values, as_json)


@registry.command()
@click.argument("kind", type=click.Choice(list(REGISTRIES)))
@click.argument("name")
@json_option
def remove(kind: str, name: str, as_json: bool) -> None:
    """Take a row out. Its files stay."""
    records.remove(Project.find(), REGISTRIES[kind], name)
    print_json({"removed": name}) if as_json else say(f"{name} is out of {REGISTRIES[kind].path}.")


@registry.command("list")
@click.argument("find", metavar="[WORD]...", nargs=-1)
@json_option
def list_(find: tuple[str, ...], as_json: bool) -> None:
    """List the components and examples, or those that hold one of these words."""
    project = Project.find()
    found = {noun: records.rows(project, each, " ".join(find)) for noun, each in REGISTRIES.items()}
    if as_json:
        return print_json({f"{noun}s": [row.cells for row in rows] for noun, rows in found.items()})
    for number, noun in enumerate(noun for noun in found if found[noun]):
        if number:
            say()
        cells = [[row.cells[column] or None for column in _SHOWN[noun].split()] for row in found[noun]]
        print_table(_SHOWN[noun].replace("name", noun).upper(), cells)
    if not any(found.values()):
        say("No row holds that." if find else "Both registries are empty.")


@registry.command()
@json_option
def check(as_json: bool) -> int:
    """Hold both registries against the files. Exit 1 if a row is wrong."""
    problems = records.problems(Project.find())
    if as_json:
        print_json({"ok": not problems, "problems": [problem._asdict() for problem in problems]})
    else:
        for problem in problems:
            say(f"✗ {problem}", "bad")
        say(f"{text.count(len(problems), 'problem')}." if problems else "✓ No row is wrong.")
    return int(bool(problems))


def _put(where: Registry, name: str, values: dict[str, str | None], as_json: bool) -> None:
    given = {column: value for column, value in values.items() if value is not None}
    row = records.put(Project.find(), where, name, given)
    print_json(row.cells) if as_json else say(f"{row.name} is {row.cells['status']}: {where.path}:{row.line}")
