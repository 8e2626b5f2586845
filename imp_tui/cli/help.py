"""`imp help`."""

import click

from imp_tui.cli import SECTIONS, imp


@click.command("help")
@click.argument("words", nargs=-1, metavar="[COMMAND]")
@click.pass_context
def help_command(ctx: click.Context, words: tuple[str, ...]) -> None:
    """List every command, or explain one."""
    if words:
        return click.echo(_help_of(ctx.find_root(), words))
    formatter = ctx.make_formatter()
    formatter.write("Usage: imp COMMAND. `imp help COMMAND` explains one.\n")
    for title, section in SECTIONS.items():
        names = " ".join(section.values()).split()
        with formatter.section(title):
            formatter.write_dl([(f"{name:12}", _first_sentence(ctx, name)) for name in names])
    click.echo(formatter.getvalue(), nl=False)


def _first_sentence(ctx: click.Context, name: str) -> str:
    command = imp.get_command(ctx, name)
    return command.get_short_help_str(200) if command else ""


def _help_of(ctx: click.Context, words: tuple[str, ...]) -> str:
    for word in words:
        command = ctx.command.get_command(ctx, word) if isinstance(ctx.command, click.Group) else None
        if command is None:
            break
        ctx = click.Context(command, ctx, word, **command.context_settings)
    return ctx.get_help()
