"""Reading the databases that this machine's settings name for a project."""

import asyncio
import math
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from runtime.base.errors import ImpError, UsageError
from runtime.base.secrets import Masker
from runtime.base.text import listing
from runtime.chat.tools import postgres
from runtime.config.settings import machine_settings
from runtime.config.tools import Database
from runtime.project import Project
from runtime.trace import foreign

LONGEST_CELL = 2000  # characters


def named(project: Project) -> dict[str, Database]:
    listed = machine_settings().databases.items()
    return {name: each for name, each in listed if each.project.resolve() == project.root}


async def query(project: Project, sql: str, name: str = "") -> dict[str, Any]:
    """The name may be left out where there is only one."""
    known = named(project)
    if not known:
        raise UsageError("This project has no database. Name one under `databases` in imp's settings.")
    if not (database := known.get(name if name or len(known) > 1 else next(iter(known)))):
        raise UsageError(f"Name one of this project's databases: {listing(list(known), 20)}.")
    if database.file:
        table = await asyncio.to_thread(foreign.select, project.root / database.file, sql, _open_file)
    else:
        table = await postgres.select(database.url, sql)
    return await asyncio.to_thread(shown, table, project)


def shown(table: foreign.Table, project: Project) -> dict[str, Any]:
    """Masked before it is cut, so that no half of a secret is left."""
    rows = Masker(project.root)(table.rows)
    return table._replace(rows=[[_cell(value) for value in row] for row in rows])._asdict()


def _cell(value: object) -> object:
    if isinstance(value, str) and len(value) > LONGEST_CELL:
        return f"{value[:LONGEST_CELL]}[… cut]"
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value  # JSON has none


def _open_file(path: Path) -> sqlite3.Connection:
    if not path.is_file():
        raise ImpError(f"There is no database at {path}. Correct `databases` in imp's settings.")
    db = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=foreign.MOST_SECONDS)
    try:
        db.text_factory = lambda stored: stored.decode(errors="replace")
        # The first use of a virtual table, such as a full-text index, takes more than the right to read.
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage = 0"):
            with suppress(sqlite3.OperationalError):  # its module is an extension
                db.execute("SELECT * FROM pragma_table_info(?)", [table]).fetchall()
    except sqlite3.Error as error:
        db.close()
        raise ImpError(f"{path} cannot be read: {error}. Check that it is a SQLite file.") from None
    return db
