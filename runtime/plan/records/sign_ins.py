"""The users with which browser tests sign in. Their file names a password's variable, never its value."""

import re
from pathlib import Path

from runtime.plan import words
from runtime.plan.page import Page
from runtime.plan.records import env, store
from runtime.plan.records.leaks import variables
from runtime.plan.sources import Source
from runtime.plan.tables import tables
from runtime.plan.values import DOCS

CREDENTIALS = f"{DOCS}/test-credentials.md"


def count(document: str) -> int:
    return len(_users(document))


def listed(root: Path) -> str:
    """The file, if it has a user."""
    document = store.text_of(root, CREDENTIALS)
    return document.strip() if count(document) else ""


def variables_of(root: Path) -> dict[str, str]:
    """Those that the users' rows name, from the project's env files."""
    cells = (cell for user in _users(store.text_of(root, CREDENTIALS)) for cell in user)
    named = {name for cell in cells for name in re.findall(r"\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b", cell)}
    files = [file for file in reversed(env.FILES) if named and (root / file).is_file()]
    found = (pair for file in files for pair in variables(Source.read(root, file)).items())
    return {name: value for name, value in found if name in named}


def _users(document: str) -> list[list[str]]:
    rows = ([*map(words.filled, row.cells)] for table in tables(Page(document)) for row in table.rows)
    return [row for row in rows if sum(map(bool, row)) > 1]
