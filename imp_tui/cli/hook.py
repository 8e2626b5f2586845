"""`imp hook`, which the stamped hooks and Pi extensions call before each tool that may write."""

import sys

import click

from imp_tui.cli.output import print_json
from runtime.base.errors import UsageError
from runtime.setup.harness.hooks import HOOKS, answer


@click.command()
@click.argument("engine", type=click.Choice(sorted(HOOKS)))
def hook(engine: str) -> None:
    """Answer an agent session's hook: JSON on standard input, JSON on standard output."""
    if sys.stdin.isatty():
        raise UsageError("`imp hook` is for the hooks that `imp init` sets up. Pipe a hook's JSON into it.")
    print_json(answer(engine, sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")), indent=None)
