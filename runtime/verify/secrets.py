"""Finding the secrets that a commit would add. It needs two trees and a message, and no run."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from runtime.base import secret_files, secret_values
from runtime.base.globs import is_within
from runtime.base.key_shapes import find_keys
from runtime.git.repo import Repo
from runtime.git.trees import Trees
from runtime.suite.files import is_test_code


class Leak(NamedTuple):
    path: str  # empty for the message
    line: int  # 0 for a file as a whole
    what: str  # never the value
    is_own: bool  # the user's, as against only having a key's shape


class Secret(NamedTuple):
    name: str
    place: str


@dataclass
class UserSecrets:
    values: dict[str, Secret] = field(default_factory=dict)
    files: dict[bytes, str] = field(default_factory=dict)  # those that are secret as a whole, by content

    def __hash__(self) -> int:
        return hash((*self.values, *self.files))

    @classmethod
    def of(cls, repo: Repo, environ: Mapping[str, str] = os.environ) -> "UserSecrets":
        found = cls()
        for name, value in environ.items():
            if secret_values.has_secret_name(name):
                found._add(name, value, "your environment")
        for file in files_of(repo):
            content, place = secret_files.read(file), repo.in_project(repo.path_of(file))
            for name, value in secret_files.settings(file.name, content):
                found._add(name, value, place)
            if _is_opaque(file.name, content):
                found.files[content] = place
        return found

    def _add(self, name: str, value: str, place: str) -> None:
        for part in secret_values.to_refuse(name, value):
            for spelling in (part, json.dumps(part)[1:-1]):
                self.values[spelling] = Secret(name, place)


def _is_opaque(name: str, content: bytes) -> bool:
    """Whether it holds what no search for values would find: binary keys, or a short password."""
    return "\0" in secret_files.decode(content) or any(
        secret_values.is_short_secret(*setting) for setting in secret_files.settings(name, content)
    )


def files_of(repo: Repo) -> list[Path]:
    """The checkout's secret files, however large it is."""
    listing = ("ls-files", "-z", "--others", "--exclude-standard")
    paths = {*repo.git.fields(*listing, "--cached"), *repo.git.fields(*listing, "--ignored", "--directory")}
    found, own = set[Path](), set(repo.own_paths)
    for path in paths:
        if path.endswith("/") and secret_files.is_users(path) and not is_within(path[:-1], own):
            found.update(secret_files.find(repo.top / path))
        elif secret_files.is_secret_file(path) and secret_files.is_users(path):
            found.add(repo.top / path)
    return sorted(found)


@lru_cache(4)  # a run asks again when it hands the problem back, and when it waits
def find_leaks(
    trees: Trees, old: str, new: str, message: str, secrets: UserSecrets, committed: str | None = None
) -> list[Leak]:
    """What `new` and the message add to `old`. Nothing counts that is in `committed`, by default `old`."""
    changes, committed = trees.changes(old, new), committed or old
    hits, copies = list(_search("", message, secrets)), {}
    for path, content in trees.each_content({path: each.new for path, each in changes.items() if each.new}):
        if found := list(_search(path, secret_files.decode(content), secrets)):
            before = secret_files.decode(trees.read(changes[path].old))
            hits += [(leak, value) for leak, value in found if value not in before]
        if content in secrets.files:
            copies[path] = secrets.files[content]
    known = _held(trees, committed, {value for _, value in hits})
    leaks = {leak for leak, value in hits if value not in known}
    blobs = {entry.oid for entry in trees.entries(committed).values()} if copies else set()
    for path, source in copies.items():
        if (entry := changes[path].new) and entry.oid not in blobs:
            leaks.add(Leak(path, 0, f"a copy of {source}", True))
    own = {leak[:2] for leak in leaks if leak.is_own}
    return sorted(leak for leak in leaks if leak.is_own or leak[:2] not in own)


def _search(path: str, text: str, secrets: UserSecrets) -> Iterator[tuple[Leak, str]]:
    """Each with the text by which to tell whether it is committed already."""
    found = []
    for value, (name, place) in secrets.values.items():
        if value in text:
            # A password that is a plain word is one only beside its name.
            lead = rf"(?i:{re.escape(name)})\W{{1,6}}" if secret_values.is_common(value) else ""
            for hit in re.finditer(
                rf"(?:{lead}|://[^\s/:@]*:){re.escape(value)}" if lead else re.escape(value), text
            ):
                found.append((hit.end() - 1, value, f"your {name or 'secret'} from {place}", True))
    for at, key, shape in find_keys(text, is_test_code(path)):
        mark = next(iter(secret_values.key_lines(key)), key) if "PRIVATE KEY" in key else key
        found.append(
            (at, mark.partition("\n")[0], f"what looks like {shape.name[0].lower()}{shape.name[1:]}", False)
        )
    line, done = 1, 0
    for at, value, what, is_own in sorted(found):
        line, done = line + text.count("\n", done, at), at
        yield Leak(path, line, what, is_own), value


def _held(trees: Trees, tree: str, values: set[str]) -> set[str]:
    if not values:
        return set()
    asked = "".join(f"{value}\n" for value in values).encode(errors="replace")
    git = trees.git.using("grep.lineNumber=false", "grep.column=false")
    found = git.run("grep", "--no-color", "-Fhoa", "-f", "-", tree, stdin=asked).stdout.decode(
        errors="replace"
    )
    return {value for value in values if value in found}
