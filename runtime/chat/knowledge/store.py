"""The private SQLite files behind search and memory. They are outside the project."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.base.files import private_dir

VERSION = 1
TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"


@contextmanager
def opened(path: Path, *tables: str) -> Iterator[sqlite3.Connection]:
    """One transaction. `tables` are the statements that make a new file."""
    private_dir(path.parent)
    path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db, db:
            db.execute("PRAGMA secure_delete = ON")
            db.execute("BEGIN IMMEDIATE")
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise ImpError(f"{path} was written by a newer imp. Upgrade imp.")
            for statement in () if version else (*tables, f"PRAGMA user_version = {VERSION}"):
                db.execute(statement)
            yield db
    except sqlite3.Error as error:
        raise ImpError(f"{path} cannot be used: {error}. If it is damaged, move it away.") from error


def any_word(query: str) -> str:
    """An FTS5 query in which nothing that was typed is syntax."""
    return " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query[:2000])[:50]) or '""'
