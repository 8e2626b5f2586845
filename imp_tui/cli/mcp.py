"""`imp mcp`."""

import os

import click

from runtime.project import Project


@click.command()
@click.option("--browser", is_flag=True, help="Serve a headless browser instead, for /test-ui.")
def mcp(browser: bool) -> None:
    """Serve the project's knowledge, memory, plan and trace to an engine, by MCP on standard input."""
    if browser:
        from runtime.setup.harness.browser import command

        os.execvp("node", command(Project.find().root, os.environ))
    from imp_tui.mcp_server import make_server

    make_server(Project.find()).run()
