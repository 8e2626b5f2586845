"""Where a project is, and where imp keeps things in it."""

import re
from functools import cached_property
from pathlib import Path

ROSTER = "imp/fia.config.yaml"
OWN_WORKFLOWS = "imp/workflows"
DATA_DIR = "imp/data"
DB = "imp/data/fia.db"

_PLACE = re.compile(rb"""\b(?:data_dir|db)["']?\s*:\s*["']?([^\s"',}]*)""")


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.roster = self.root / ROSTER

    @classmethod
    def find(cls, start: Path | None = None) -> "Project":
        """The nearest folder with a roster, else the git repository's top, else `start`."""
        start = (start or Path.cwd()).resolve()
        for folder in (start, *start.parents):
            if (folder / ROSTER).exists() or (folder / ".git").exists():
                return cls(folder)
        return cls(start)

    @property
    def is_set_up(self) -> bool:
        return self.roster.is_file()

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
