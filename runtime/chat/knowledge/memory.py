"""Short notes that outlast a conversation. They are the user's own, for one project, and never in git."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from runtime.base import clock, text
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat.knowledge import store
from runtime.config.own_server import MEMORY, memory_folder
from runtime.project import Project

MOST_MEMORIES = 500
LONGEST = 2000

_TABLES = (
    "CREATE TABLE memories (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT UNIQUE, at TEXT)",
    f"CREATE VIRTUAL TABLE words USING fts5(text, {store.TOKENIZER})",
)


class Memory(NamedTuple):
    id: int
    text: str
    at: str


def remember(project: Project, note: str) -> Memory:
    if not 0 < len(note := text.printable(note).strip()) <= LONGEST:
        raise ImpError(f"A memory has 1 to {LONGEST} characters. Keep one fact to each.")
    note = Masker(project.root).text(note)
    with _opened(project) as db:
        if same := db.execute("SELECT * FROM memories WHERE text = ?", (note,)).fetchone():
            return Memory(*same)
        if db.execute("SELECT count(*) FROM memories").fetchone()[0] >= MOST_MEMORIES:
            raise ImpError(f"The memory holds {MOST_MEMORIES} notes, its limit. Forget some first.")
        at = clock.stamp()
        number = db.execute("INSERT INTO memories VALUES (NULL, ?, ?)", (note, at)).lastrowid or 0
        db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (number, note))
    return Memory(number, note, at)


def recall(project: Project, query: str = "", limit: int = 20) -> list[Memory]:
    """The best matches, or without a query the newest."""
    newest = "SELECT * FROM memories ORDER BY id DESC LIMIT :limit"
    best = "SELECT m.* FROM words JOIN memories m ON id = words.rowid WHERE words MATCH :query ORDER BY rank"
    values = {"query": store.any_word(query), "limit": min(max(limit, 1), MOST_MEMORIES)}
    with _opened(project) as db:
        return [
            Memory(*row) for row in db.execute(f"{best} LIMIT :limit" if query.strip() else newest, values)
        ]


def forget(project: Project, number: int) -> bool:
    with _opened(project) as db:
        db.execute("DELETE FROM words WHERE rowid = ?", (min(number, 2**62),))
        return bool(db.execute("DELETE FROM memories WHERE id = ?", (min(number, 2**62),)).rowcount)


def _opened(project: Project) -> AbstractContextManager[Connection]:
    return store.opened(Path(os.environ.get(MEMORY) or memory_folder(project), "memory.db"), *_TABLES)
