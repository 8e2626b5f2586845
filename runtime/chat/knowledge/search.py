"""Searching the project's documents, by words or by meaning. The index follows the files by itself."""

import hashlib
import heapq
import os
import sqlite3
from array import array
from contextlib import suppress
from operator import mul
from pathlib import Path
from typing import NamedTuple

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.chat.knowledge import documents, store
from runtime.chat.knowledge.embeddings import embed
from runtime.config.own_server import INDEX
from runtime.config.roster.models import Embeddings
from runtime.config.settings import machine_settings
from runtime.git.home import home_of
from runtime.project import Project

MOST_HITS = 30

_TABLES = (
    "CREATE TABLE files (path TEXT PRIMARY KEY, stamp TEXT, first INTEGER, last INTEGER)",
    f"CREATE VIRTUAL TABLE passages USING fts5(path, line UNINDEXED, heading, text, {store.TOKENIZER})",
    "CREATE TABLE vectors (digest TEXT PRIMARY KEY, vector BLOB)",
)


class Hit(NamedTuple):
    path: str
    line: int
    heading: str
    text: str


def search(project: Project, query: str, limit: int = 8) -> list[Hit]:
    """The best passages first."""
    limit, mask, endpoint = min(max(limit, 1), MOST_HITS), Masker(project.root), machine_settings().embeddings
    with store.opened(Path(os.environ.get(INDEX) or home_of(project), "knowledge.db"), *_TABLES) as db:
        _refresh(db, project, mask)
        if endpoint and query.strip():
            hits = _nearest(db, endpoint, mask.text(query)[:2000], limit, mask)
        else:
            best = "SELECT * FROM passages WHERE passages MATCH ? ORDER BY bm25(passages, 2, 0, 4, 1) LIMIT ?"
            hits = [Hit(*row) for row in db.execute(best, (store.any_word(query), limit))]
    return [Hit(*mask(hit)) for hit in hits]  # a value may have become a secret since it was indexed


def read(project: Project, path: str) -> str:
    path = os.path.normpath(path.replace("\0", ""))
    if path not in (known := documents.listed(project)):
        some = text.listing(sorted(known), 40) or "none yet"
        raise ImpError(f"{text.headline(path)} is not one of the project's documents. Those are: {some}.")
    return Masker(project.root).text(documents.text_of(project, path))


def _refresh(db: sqlite3.Connection, project: Project, mask: Masker) -> None:
    now = {
        path: str(stamp) for path, stamp in documents.listed(project).items() if path == text.printable(path)
    }
    for path, stamp, first, last in db.execute("SELECT * FROM files").fetchall():
        if now.get(path) == stamp:
            del now[path]
        else:
            db.execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", (first, last))
            db.execute("DELETE FROM files WHERE path = ?", (path,))
    row = db.execute("SELECT coalesce(max(last), 0) FROM files").fetchone()[0]
    for path, stamp in now.items():
        found = []
        with suppress(ImpError):  # `read` says what is wrong with it
            found = documents.passages(mask.text(documents.text_of(project, path)))
        db.executemany(
            "INSERT INTO passages (rowid, path, line, heading, text) VALUES (?, ?, ?, ?, ?)",
            ((number, path, *passage) for number, passage in enumerate(found, row + 1)),
        )
        db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", (path, stamp, row + 1, row + len(found)))
        row += len(found)


def _nearest(db: sqlite3.Connection, endpoint: Embeddings, query: str, limit: int, mask: Masker) -> list[Hit]:
    def digest(hit: Hit) -> str:
        return hashlib.sha256(
            ascii([endpoint.url, endpoint.model, hit.heading, hit.text]).encode()
        ).hexdigest()

    hits = {digest(hit): hit for hit in map(Hit._make, db.execute("SELECT * FROM passages"))}
    known = {key: array("f", vector) for key, vector in db.execute("SELECT * FROM vectors")}
    db.executemany("DELETE FROM vectors WHERE digest = ?", ((key,) for key in known.keys() - hits.keys()))
    new = [key for key in hits if key not in known]
    asked, *vectors = embed(
        endpoint, [query, *(mask.text(f"{hits[key].heading}\n{hits[key].text}") for key in new)]
    )
    known |= dict(zip(new, vectors, strict=True))
    db.executemany("INSERT INTO vectors VALUES (?, ?)", ((key, known[key].tobytes()) for key in new))
    return [
        hits[key] for key in heapq.nlargest(limit, hits, key=lambda key: sum(map(mul, asked, known[key])))
    ]
