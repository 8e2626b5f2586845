"""What codex keeps in its own folder: the user's settings, and a file for each session."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from runtime.engines.descriptor import State
from runtime.engines.fields import Json

STATE = State(".codex", "CODEX_HOME", ("config.toml", "hooks.json", "rules", "prompts", "AGENTS.md"))


def settings(env: Mapping[str, str], *projects: Path) -> Json:
    """The top-level keys of the machine's, the user's and these projects' config.toml."""
    merged: dict[str, Any] = {}
    for folder in (Path("/etc/codex"), STATE.path(env), *(project / ".codex" for project in projects)):
        with suppress(OSError, ValueError):  # codex itself reports a broken file
            found = tomllib.loads((folder / "config.toml").read_text(encoding="utf-8"))
            servers = Json(merged)["mcp_servers"].items() + Json(found)["mcp_servers"].items()
            merged |= found | {"mcp_servers": {name: server.value for name, server in servers}}
    return Json(merged)


class SessionFile:
    """Follows what codex appends to a session's file from now on."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._offset = os.path.getsize(path) if os.path.isfile(path) else 0

    def new_rows(self, word: bytes) -> Iterator[Json]:
        """The whole rows since the last call that hold `word`."""
        with suppress(OSError, ValueError), open(self._path, "rb") as file:  # it may not be written yet
            file.seek(self._offset)
            while (row := file.readline()).endswith(b"\n"):
                self._offset += len(row)
                if word in row:
                    yield Json.parse(row)
