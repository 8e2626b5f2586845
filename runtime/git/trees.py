"""Comparing and editing git trees. No file of any checkout is touched here."""

import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from runtime.git.command import Git, nul_joined

# A private index must see every file as it is on disk, whatever the user has configured for theirs.
PRIVATE_INDEX = (
    *("core.fsmonitor=false", "core.untrackedCache=false", "core.splitIndex=false", "core.ignoreStat=false"),
    *("core.sparseCheckout=false", "index.sparse=false"),
)
_BATCH = 32_000_000  # bytes read at a time
_AS_IMP = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "imp"), ("EMAIL", "imp@localhost"))
}


class Entry(NamedTuple):
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class Change(NamedTuple):
    old: Entry | None
    new: Entry | None


class Trees:
    """Paths are from the repository's top. New objects go to imp's store, not to the user's."""

    def __init__(self, git: Git) -> None:
        self.git = git
        # Objects never change, and a run asks about the same few again and again.
        self._ask = lru_cache(64)(git)
        self.commit = lru_cache(64)(self._commit)
        self._edited = lru_cache(64)(self._edit)
        self._picked: dict[Callable[[str], bool], tuple[str, dict[str, Entry]]] = {}

    @cached_property
    def empty(self) -> str:
        return self.git("mktree")

    def of(self, commit: str | None) -> str:
        return self._ask("rev-parse", f"{commit}^{{tree}}") if commit else self.empty

    def has(self, oid: str) -> bool:
        return self.git.maybe("cat-file", "-e", oid) is not None

    def changes(self, old: str, new: str) -> dict[str, Change]:
        fields = [] if old == new else self._fields("diff-tree", "-r", "-z", "--no-renames", old, new)
        found = {}
        for record, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_oid, new_oid, _ = record[1:].split()
            found[path] = Change(_entry(old_mode, old_oid), _entry(new_mode, new_oid))
        return found

    def renames(self, old: str, new: str) -> dict[str, str]:
        """The new path for each old one."""
        if all(change.new for change in self.changes(old, new).values()):
            return {}
        fields = self._fields("diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", old, new)
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def entries(self, tree: str, *paths: str) -> dict[str, Entry]:
        """The files at or under `paths`; all of them if none is given."""
        records = (record.split("\t", 1) for record in self._fields("ls-tree", "-rz", tree, "--", *paths))
        return {path: Entry(info.split()[0], info.split()[2]) for info, path in records}

    def pick(self, tree: str, wanted: Callable[[str], bool]) -> dict[str, Entry]:
        """The files with such a path. Only the first tree is listed whole; others are compared with it."""
        if wanted not in self._picked:
            records = (each.partition("\t") for each in self.git.fields("ls-tree", "-rz", tree))
            found = {path: Entry(*info.split()[::2]) for info, _, path in records if wanted(path)}
            self._picked[wanted] = tree, found
        first, found = self._picked[wanted]
        changed = {path: new for path, (_, new) in self.changes(first, tree).items() if wanted(path)}
        return {path: entry for path, entry in sorted((found | changed).items()) if entry}

    def lacking(self, tree: str, lines: Sequence[bytes]) -> list[bytes]:
        """Those that are part of no line in any of its text files."""
        git = self.git.using("grep.lineNumber=false", "grep.column=false")
        asked = b"".join(line + b"\n" for line in lines)
        found = git.run("grep", "--no-color", "-FhI", "-f", "-", tree, stdin=asked).stdout if lines else b""
        return [line for line in lines if line not in found]

    def holding(self, tree: str, words: Iterable[str], *options: str) -> list[str]:
        """The text files that hold one of the words."""
        asked = (part for word in words for part in ("-e", word))
        listed = self.git.maybe("grep", "-lzIF", "--no-color", "--full-name", *options, *asked, tree) or ""
        return [name.partition(":")[2] for name in listed.split("\0")[:-1]]

    def entry(self, tree: str, path: str) -> Entry | None:
        return self.entries(tree, path).get(path)

    def read(self, entry: Entry | None) -> bytes:
        return self.git.raw("cat-file", "blob", entry.oid) if entry and entry.mode != "160000" else b""

    def text(self, entry: Entry | None) -> str:
        return self.read(entry).decode("utf-8-sig", errors="replace")

    def contents(self, entries: Mapping[str, Entry]) -> dict[str, bytes]:
        """Many files in one call to git."""
        files = {path: entry.oid for path, entry in entries.items() if entry.is_file}
        asked = "".join(f"{oid}\n" for oid in files.values()).encode()
        stream = io.BytesIO(self.git.raw("cat-file", "--batch=%(objectsize)", stdin=asked))
        return {path: stream.read(int(stream.readline()) + 1)[:-1] for path in files}

    def each_content(self, entries: Mapping[str, Entry]) -> Iterator[tuple[str, bytes]]:
        """The same, without holding them all at once."""
        batch, total = {}, 0
        for path, size in self.sizes(entries).items():
            batch[path], total = entries[path], total + size
            if total > _BATCH:
                yield from self.contents(batch).items()
                batch, total = {}, 0
        yield from self.contents(batch).items() if batch else ()

    def sizes(self, entries: Mapping[str, Entry]) -> dict[str, int]:
        """Of those that are files, in bytes."""
        files = {path: entry.oid for path, entry in entries.items() if entry.is_file}
        asked = "".join(f"{oid}\n" for oid in files.values()).encode()
        sizes = self._ask("cat-file", "--batch-check=%(objectsize)", stdin=asked).split() if files else []
        return dict(zip(files, map(int, sizes), strict=True))

    def write(self, content: bytes, mode: str = "100644") -> Entry:
        return Entry(mode, self._ask("hash-object", "-w", "--stdin", stdin=content))

    def edit(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """`tree` with these paths set, or removed where the entry is None."""
        return self._edited(tree, tuple(entries.items())) if entries else tree

    def _edit(self, tree: str, entries: tuple[tuple[str, Entry | None], ...]) -> str:
        with tempfile.TemporaryDirectory() as folder:
            git = self.git.using(*PRIVATE_INDEX, GIT_INDEX_FILE=Path(folder, "index"))
            git("read-tree", tree)
            set_entries(git, dict(entries), len(tree))
            return git("write-tree")

    def _commit(self, tree: str, parent: str | None, message: str, as_user: bool = False) -> str:
        """An unsigned commit in the store."""
        git = self.git if as_user else self.git.using(**_AS_IMP)
        parents = ("-p", parent) if parent else ()
        return git("commit-tree", "--no-gpg-sign", *parents, tree, stdin=message.encode(errors="replace"))

    def patch(self, old: str, new: str, *options: str, paths: Sequence[str] = ()) -> str:
        git = self.git.using("core.quotePath=false")
        patch = git.raw("diff-tree", "-r", "-M", *(options or ["-p"]), old, new, "--", *paths)
        return patch.decode(errors="replace")

    def _fields(self, *args: str) -> list[str]:
        return self._ask(*args).split("\0")[:-1]


def set_entries(git: Git, entries: Mapping[str, Entry | None], oid_length: int) -> None:
    """In that git's index. None removes a path."""
    lines = (
        f"{entry.mode} {entry.oid}\t{path}" if entry else f"0 {'0' * oid_length}\t{path}"
        for path, entry in sorted(entries.items(), key=lambda item: item[1] is not None)
    )
    git("update-index", "--replace", "-z", "--index-info", stdin=nul_joined(lines))


def _entry(mode: str, oid: str) -> Entry | None:
    return Entry(mode, oid) if int(mode) else None
