"""`imp prompts`: the templates of all that agents are told."""

import os
from difflib import get_close_matches

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base.errors import ImpError
from runtime.config import templates
from runtime.project import Project


@click.command()
@click.argument("name", required=False)
@click.option("--copy", is_flag=True, help="Put it in the project, where your edits replace it.")
@json_option
def prompts(name: str | None, copy: bool, as_json: bool) -> None:
    """List the templates of all that agents are told, or print one."""
    root, known = Project.find().root, templates.names()
    if name is None:
        if copy:
            raise click.UsageError("Name the template to copy. `imp prompts` lists them.")
        rows = [{"name": each, "own": templates.own_file(root, each).exists()} for each in known]
        if as_json:
            return print_json(rows)
        return print_table(
            "TEMPLATE FROM", [(row["name"], "the project" if row["own"] else "imp") for row in rows]
        )
    if name not in known:
        close = "".join(f" Did you mean `{each}`?" for each in get_close_matches(name, known, n=1))
        raise ImpError(f"There is no template `{name}`.{close or ' `imp prompts` lists them.'}")
    content, file = templates.source(root, name), templates.own_file(root, name)
    if copy and not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, "utf-8")
    if as_json:
        return print_json({"name": name, "own": file.exists(), "text": content})
    say(f"Edit {os.path.relpath(file)}." if copy else content.rstrip())
