"""How an engine that the user starts is told of `imp mcp`."""

from typing import Any

from runtime.base.program import OWN_NAME


def settings() -> dict[str, dict[str, Any]]:
    """What to merge into each of a project's files. These are committed, so they name no path."""
    server = {"command": OWN_NAME, "args": ["mcp"]}
    files = {
        ".mcp.json": server,
        ".cursor/mcp.json": server,
        ".pi/mcp.json": {**server, "exposure": "direct"},
    }
    return {path: {"mcpServers": {"imp": entry}} for path, entry in files.items()}
