"""How an engine is told of `imp mcp`."""

import sys
from typing import Any


def server_command() -> list[str]:
    """For this machine and this install."""
    return [sys.executable, "-P", "-m", "imp_tui", "mcp"]


def settings() -> dict[str, dict[str, Any]]:
    """What to merge into each of a project's files. These are committed, so they name no path."""
    server = {"command": "imp", "args": ["mcp"]}
    files = {
        ".mcp.json": server,
        ".cursor/mcp.json": server,
        ".pi/mcp.json": {**server, "exposure": "direct"},
    }
    return {path: {"mcpServers": {"imp": entry}} for path, entry in files.items()}
