"""Where a project is, and where imp keeps things in it."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from runtime.base.patterns import lazy

ROSTER = "imp/fia.config.yaml"
OWN_WORKFLOWS = "imp/workflows"
OWN_TOOLS = "imp/tools"
DATA_DIR = "imp/data"
DB = "imp/data/fia.db"

_PLACE = re.compile(rb"""\b(?:data_dir|db)["']?\s*:\s*["']?([^\s"',}]*)""")
# What a folder may hold before a project begins in it.
_NOTES = lazy(r"\..*|.*\.(?:md|txt)|(?:readme|licen[cs]e|copying).*|ai-docs|imp", re.I)
_IGNORE_OWN_FILES = ".gitignore\n.fda.lock\nfia-stop\nfia.db*\nsessions/\nbackups/\n"
# Prettier reads no .gitignore but the root's. Its JSON parsers would not wait for a pragma.
_SPARE_FROM_PRETTIER = "requirePragma: true\nparser: yaml\n"


def is_git_top(folder: Path) -> bool:
    """Like git, it passes over an empty `.git`, which codex's sandbox can leave in the temporary folder."""
    return (folder / ".git").is_file() or os.path.lexists(folder / ".git/HEAD")


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.roster = self.root / ROSTER

    @classmethod
    def find(cls, start: Path | None = None) -> "Project":
        """The nearest folder with a roster, else the git repository's top, else `start`."""
        start = (start or Path.cwd()).resolve()
        for folder in (start, *start.parents):
            if (folder / ROSTER).exists() or is_git_top(folder):
                return cls(folder)
        return cls(start)

    @property
    def is_set_up(self) -> bool:
        return self.roster.is_file()

    @property
    def has_files(self) -> bool:
        """Other than notes."""
        return self.root.is_dir() and not all(map(_NOTES.fullmatch, os.listdir(self.root)))

    @property
    def in_git(self) -> bool:
        return any(map(is_git_top, (self.root, *self.root.parents)))

    @property
    def exists(self) -> bool:
        """Any other folder is not yet a project."""
        return self.is_set_up or self.in_git

    @property
    def holds_all_others(self) -> bool:
        return self.root in (Path.home().resolve(), Path(self.root.anchor))

    def make_data(self) -> None:
        """The folder keeps itself out of git's sight, so that no file of the user's need change."""
        self.data.mkdir(parents=True, exist_ok=True)
        files = {self.data / ".gitignore": _IGNORE_OWN_FILES}
        if not self.is_set_up:
            self.sessions.mkdir(mode=0o700, exist_ok=True)
            files[self.sessions / ".prettierrc"] = _SPARE_FROM_PRETTIER
        for path, content in files.items():
            with suppress(FileExistsError), path.open("x") as file:
                file.write(content)

    @property
    def data(self) -> Path:
        return self.root / self._places[0]

    @property
    def db(self) -> Path:
        return self.root / self._places[1]

    @property
    def sessions(self) -> Path:
        return self.data / "sessions"

    @property
    def goal(self) -> Path:
        """The files of `imp goal`. No run's id starts with an underscore."""
        return self.sessions / "_goal"

    @property
    def pulls(self) -> Path:
        """The files of `imp pr`."""
        return self.sessions / "_pulls"

    @cached_property
    def _places(self) -> tuple[str, str]:
        # Parsing YAML would cost more than all the rest of `imp runs`, and few rosters move the data.
        text = self.roster.read_bytes() if self.is_set_up else b""
        if set(_PLACE.findall(text)) <= {DATA_DIR.encode(), DB.encode()}:
            return DATA_DIR, DB
        from runtime.base.yamlfile import YamlFile

        roster = YamlFile(self.roster, ROSTER)
        data = str(roster.get("defaults", "data_dir") or DATA_DIR)
        return data, str(roster.get("observability", "db") or f"{data}/fia.db")
