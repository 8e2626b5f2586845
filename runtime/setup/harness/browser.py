"""The browser tool of `/test-ui`: Playwright's own MCP server, on the browser that QA uses."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from runtime.base.errors import ImpError
from runtime.base.program import OWN_NAME
from runtime.engines.fields import Json
from runtime.workflows.qa.kit import find_browser, playwrights

NAME = "browser"
INSTALL = ("npm", "install", "-g", "@playwright/test@1.66.1")

_OLDEST = (1, 66)  # in which `playwright mcp` has been tried
_KEPT_BYTES = 50_000_000


def servers() -> dict[str, dict[str, Any]]:
    """Its entry in each of a project's files. These are committed, so they name no path."""
    server = {"command": OWN_NAME, "args": ["mcp", "--browser"]}
    # It has some twenty tools, which Pi then loads only when they are looked for.
    for_pi = {"exposure": "deferred", "description": "A headless browser, to try the project's pages"}
    return {".mcp.json": server, ".cursor/mcp.json": server, ".pi/mcp.json": server | for_pi}


def has_playwright(root: Path, env: Mapping[str, str]) -> bool:
    return any(_version(place) >= _OLDEST for place in playwrights(root, env))


def playwright(root: Path, env: Mapping[str, str]) -> Path:
    if not (has_playwright(root, env) and shutil.which("node", path=env.get("PATH"))):
        needs = f"Node.js, and Playwright {'.'.join(map(str, _OLDEST))} or newer"
        raise ImpError(f"The browser tool needs {needs}. Run `{' '.join(INSTALL)}`.")
    return max(playwrights(root, env), key=_version)


def command(root: Path, env: Mapping[str, str]) -> list[str]:
    """Headless and with a profile in memory, so that it shares no window and no login with the user's."""
    argv = ["node", str(playwright(root, env) / "cli.js"), "mcp", "--headless", "--isolated"]
    argv += ["--browser", "chromium"]
    argv += ["--output-dir", str(user_cache_path("imp") / "browser"), "--output-max-size", str(_KEPT_BYTES)]
    return argv + (["--executable-path", found] if (found := find_browser(env)) else [])


def _version(package: Path) -> tuple[int, ...]:
    manifest = package / "package.json"
    said = Json.parse(manifest.read_bytes())["version"].text if manifest.is_file() else ""
    return tuple(map(int, re.findall(r"\d+", said)[:2]))
