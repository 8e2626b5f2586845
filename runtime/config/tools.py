"""What this machine lets `imp mcp` reach. A project's files cannot name a database or a private address."""

import os
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, IPvAnyNetwork, model_validator

from runtime.config.roster.models import Section

HomePath = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)))]


class Database(Section):
    project: HomePath  # the only one whose agents may read it
    file: HomePath | None = None  # SQLite, from the project's top
    url: str = ""  # PostgreSQL

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.project.is_absolute():
            raise ValueError("give `project` as a whole path, as in `~/code/shop`")
        is_postgres = self.url.startswith(("postgresql://", "postgres://"))
        if bool(self.file) == bool(self.url) or not (self.file or is_postgres):
            raise ValueError("give either a `file`, as in `shop.db`, or a `url` that starts `postgresql://`")
        return self

    @property
    def kind(self) -> str:
        return "SQLite" if self.file else "PostgreSQL"


class Fetch(Section):
    enabled: bool = True
    allow_private: list[IPvAnyNetwork] = []
    seconds: Annotated[float, Field(gt=0)] = 15
    bytes: Annotated[int, Field(ge=1)] = 2_000_000
