"""`imp provider`."""

import sys

import click

from imp_tui.cli.output import json_option, print_json, say
from runtime.base import text
from runtime.base.errors import UsageError
from runtime.engines.pi.providers import add_provider


@click.group()
def provider() -> None:
    """Give Pi a local model or a gateway."""


@provider.command()
@click.argument("name")
@click.argument("url")
@click.option("--model", "models", multiple=True, metavar="ID", help="Instead of all that the server lists.")
@click.option("--key-stdin", is_flag=True, help="Read the API key from standard input, or ask for it.")
@click.option("--key-env", default="", metavar="VAR", help="Have Pi read the key from this variable.")
@json_option
def add(name: str, url: str, models: tuple[str, ...], key_stdin: bool, key_env: str, as_json: bool) -> int:
    """Add an OpenAI-compatible server to Pi, as in `imp provider add ollama http://localhost:11434/v1`."""
    if key_stdin and key_env:
        raise UsageError("Give --key-stdin or --key-env, not both.")
    key = ""
    if key_stdin:
        key = (
            click.prompt("API key", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
        )
    added = add_provider(name, url, models, key.strip(), key_env)
    if as_json:
        print_json({"provider": name, "models": added.models, "connected": not added.problem})
    else:
        say(f"Saved in {added.folder}: {text.listing(added.models, 10)}.", "good")
        say(f"Use it with `imp llm set builder {added.models[0]}`.")
    if added.problem:
        say(added.problem, "bad", err=True)
    return int(bool(added.problem))
