"""`imp help`."""

import ast
from pathlib import Path

import click

from imp_tui.cli import SECTIONS


@click.command("help")
@click.argument("words", nargs=-1, metavar="[COMMAND]")
@click.pass_context
def help_command(ctx: click.Context, words: tuple[str, ...]) -> None:
    """List every command, or explain one."""
    if words:
        return click.echo(_help_of(ctx.find_root(), words))
    formatter, sentences = ctx.make_formatter(), first_sentences()
    formatter.write("Usage: imp COMMAND. `imp help COMMAND` explains one.\n")
    for title, section in SECTIONS.items():
        names = " ".join(section.values()).split()
        with formatter.section(title):
            formatter.write_dl([(f"{name:12}", sentences[name]) for name in names])
    click.echo(formatter.getvalue(), nl=False)


def first_sentences() -> dict[str, str]:
    """By command. They are read from the source, since loading every command would load all of imp."""
    modules = (ast.parse(path.read_bytes()) for path in Path(__file__).parent.glob("*.py"))
    found = {}
    for function in (each for module in modules for each in module.body if isinstance(each, ast.FunctionDef)):
        match function.decorator_list:
            case [ast.Call(ast.Attribute(ast.Name("click"), "command" | "group"), named), *_]:
                name = ast.literal_eval(named[0]) if named else function.name
                found[name] = click.Command(name, help=ast.get_docstring(function)).get_short_help_str(200)
    return found


def _help_of(ctx: click.Context, words: tuple[str, ...]) -> str:
    for word in words:
        command = ctx.command.get_command(ctx, word) if isinstance(ctx.command, click.Group) else None
        if command is None:
            break
        ctx = click.Context(command, ctx, word, **command.context_settings)
    return ctx.get_help()
