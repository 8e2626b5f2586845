"""What codex keeps in its own folder: the user's settings, and a file for each session."""

import glob
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from runtime.engines.descriptor import State
from runtime.engines.fields import Json

STATE = State(".codex", "CODEX_HOME", ("config.toml", "hooks.json", "rules", "prompts", "AGENTS.md"))


def settings(env: Mapping[str, str]) -> Json:
    """The top-level keys of the machine's and the user's config.toml."""
    merged: dict[str, Any] = {}
    for path in (Path("/etc/codex/config.toml"), STATE.path(env) / "config.toml"):
        with suppress(OSError, ValueError):  # codex itself reports a broken file
            merged |= tomllib.loads(path.read_text(encoding="utf-8"))
    return Json(merged)


class SessionFile:
    """Follows the file that codex appends to while it works."""

    def __init__(self, env: Mapping[str, str], thread: str) -> None:
        self._sessions = glob.escape(str(STATE.path(env) / "sessions"))
        self._thread = glob.escape(thread)
        self._path = ""
        self._offset = 0

    def new_rows(self, word: bytes) -> Iterator[Json]:
        """The whole rows since the last call that hold `word`."""
        with suppress(OSError, ValueError):  # not written yet, or an id that no path can hold
            if not self._path:
                self._path = max(
                    glob.glob(f"{self._sessions}/*/*/*/rollout-*{self._thread}.jsonl"), default=""
                )
            with open(self._path, "rb") as file:
                file.seek(self._offset)
                while (row := file.readline()).endswith(b"\n"):
                    self._offset += len(row)
                    if word in row:
                        yield Json.parse(row)
