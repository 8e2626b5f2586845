"""`imp mcp`."""

import os

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.project import OWN_TOOLS, Project


@click.command()
@click.option("--list", "lists", is_flag=True, help="List the tools, and what keeps any from loading.")
@click.option("--trust", "trusts", is_flag=True, help=f"Trust {OWN_TOOLS}/ as it is now, and list the tools.")
@click.option("--browser", is_flag=True, help="Serve a headless browser instead, for /test-ui.")
@json_option
def mcp(lists: bool, trusts: bool, browser: bool, as_json: bool) -> None:
    """Serve the project's knowledge, memory and tools to an engine, by MCP on standard input."""
    if browser:
        from runtime.setup.harness.browser import command

        if lists or trusts or as_json:
            raise UsageError("--browser starts another server, so it takes no other option. Give it alone.")
        os.execvp("node", command(Project.find().root, os.environ))
    import asyncio

    from imp_tui.mcp_server import make_server
    from runtime.base.secrets import Masker
    from runtime.chat import trust
    from runtime.chat.tools import own

    project = Project.find()
    os.chdir(project.root)  # for the paths in its own code
    if trusts:
        if not trust.code_files(project, trust.TOOLS):
            raise ImpError(f"There is no Python file in {OWN_TOOLS}/, so there is nothing to trust.")
        trust.set_trust(project, True, trust.TOOLS)
    code = own.load(project)
    server = make_server(project, code)
    problems = Masker(project.root)(code.problems) if code.problems else []
    if not as_json:
        for problem in problems:
            say(f"! {problem}", "warn", err=True)
    if not (lists or trusts or as_json):
        return server.run()
    tools = {tool.name: tool.description or "" for tool in asyncio.run(server.list_tools())}
    if as_json:
        listed = [{"name": name, "description": about} for name, about in tools.items()]
        print_json({"tools": listed, "problems": problems})
    else:
        print_table("TOOL DOES", [(name, text.headline(about)) for name, about in tools.items()])
    if problems:
        raise SystemExit(1)
