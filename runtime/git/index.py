"""An index of imp's own over a folder: it turns the folder into a tree, and a tree into the folder."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from runtime.git.command import Git, nul_joined
from runtime.git.letter_case import is_spelled, twins
from runtime.git.trees import PRIVATE_INDEX, Change, Entry, Trees, set_entries


class PrivateIndex:
    """It borrows the settings of the user's repository, so nothing done to a workspace's .git blinds it."""

    def __init__(self, trees: Trees, top: Path, index: Path, excluded: Sequence[str]) -> None:
        self.top, self._trees = top, trees
        self.git = Git(top, trees.git.env, trees.git.config).using(
            *PRIVATE_INDEX, GIT_WORK_TREE=top, GIT_INDEX_FILE=index
        )
        self.left_out: list[str] = []  # new paths that the last capture declined
        self._reread: set[str] = set()  # from disk, where they may not be as git would write them
        self._read: dict[str, tuple[int, ...] | None] = {}  # how `reread` found each file
        self._others = (
            "ls-files",
            "-z",
            "--others",
            "--exclude-standard",
            *(f"-x{rule}" for rule in excluded),
        )
        self._tree: str | None = None

    def capture(self, wanted: Callable[[str], bool]) -> str:
        """The folder as a tree. `wanted` picks among new paths; a nested repository's ends in a slash."""
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(self.git.fields, *self._others)
            fields = self.git.fields("diff-files", "-z", "--name-status", "--ignore-submodules=all")
        states = dict(zip(fields[1::2], fields[::2], strict=True))
        new = {path: wanted(path) for path in listing.result()}
        self.left_out = [path for path in new if not new[path]]
        self._update(
            gone=[path for path, state in states.items() if state == "D"],
            present=[path for path, state in states.items() if state != "D"] + [p for p in new if new[p]],
        )
        return self.tree()

    def follow_case(self) -> None:
        """Take in the renames that change only letter case, which git overlooks where the disk does."""
        found = self.git.using("core.ignoreCase=false").fields(*self._others)
        held = {path.casefold(): path for path in self.git.fields("ls-files", "-z")} if found else {}
        renamed = {held[path.casefold()]: path for path in found if path.casefold() in held}
        self._update([path for path in renamed if not is_spelled(self.top, path)], list(renamed.values()))

    def reread(self, paths: Iterable[str]) -> str:
        """Take these paths from disk even if they are ignored or marked as unchanged."""
        paths = list(paths)
        paths = sorted(set(paths) - self.off_disk(paths))
        self._read |= {path: self._stamp(path) for path in paths}
        misspelled = {path for path in twins(paths) if not is_spelled(self.top, path)}
        self._update(gone=paths, present=[p for p in paths if self._is_file(p) and p not in misspelled])
        return self.tree()

    def forget(self, paths: Iterable[str]) -> str:
        self._update(gone=list(paths), present=[])
        return self.tree()

    def tree(self) -> str:
        self._tree = self._tree or self.git("write-tree")
        return self._tree

    def ignored(self) -> list[str]:
        """Ignored files and folders, the latter without their contents."""
        found = self.git.fields(*self._others, "--ignored", "--directory")
        # git also names a folder that merely holds nothing but ignored things.
        parents = {os.path.dirname(path.rstrip("/")) for path in found}
        return [name for path in found if (name := path.rstrip("/")) not in parents]

    def untracked_folders(self) -> list[str]:
        """The topmost folders that hold no file of the tree, empty ones included."""
        return [path[:-1] for path in self.git.fields(*self._others, "--directory") if path.endswith("/")]

    def rewrite(self) -> None:
        """Write what was captured as a clone would have it: with git's line ends and modes."""
        paths, self._reread = self._reread, set()
        if any(os.path.basename(path) == ".gitattributes" for path in paths):
            paths = set(self.git.fields("ls-files", "-z"))
        files = [path for path in paths if self._is_file(path)]
        for path in files:
            (self.top / path).unlink()
        self._write(files)

    def force(self, tree: str) -> None:
        """Make the captured files match `tree`, over whatever is in the way."""
        if tree == self._tree:
            return
        changes, self._tree = self._trees.changes(self._tree, tree) if self._tree else {}, None
        if changes and all(map(_is_plain, changes.items())):  # `read-tree` would look at every file
            entries = {path: change.new for path, change in changes.items()}
            for path in entries:
                if not entries[path] and self._is_file(path):
                    self._delete(path)
            set_entries(self.git, entries, len(tree))
            self._write([path for path in entries if entries[path]])
        else:
            self.git("read-tree", "--reset", "-u", tree)
        self._tree = tree

    def export(self, entries: Mapping[str, Entry | None], folder: Path) -> None:
        """Take in these changes, and write their files into `folder` instead of the index's own."""
        set_entries(self.git, entries, len(self.tree()))
        self._tree = None
        # git prefers the attributes on disk, so new ones count only where there are none.
        has_attributes = any(os.path.basename(path) == ".gitattributes" for path in entries)
        there = Git(folder, self.git.env, self.git.config).using(GIT_WORK_TREE=folder)
        git = there if has_attributes else self.git
        paths = nul_joined(path for path in entries if entries[path])
        git("checkout-index", f"--prefix={folder}/", "-z", "--stdin", stdin=paths)

    def edited(self, paths: Iterable[str]) -> list[str]:
        """Those that have changed on disk since `reread`."""
        return [path for path in paths if path in self._read and self._read[path] != self._stamp(path)]

    def off_disk(self, paths: Iterable[str]) -> set[str]:
        """Those that are absent on purpose, as in a sparse checkout."""
        absent = {path for path in paths if not os.path.lexists(self.top / path)}
        listed = self.git.fields("ls-files", "-z", "-t") if absent else []
        return absent & {line[2:] for line in listed if line[0] == "S"}

    def filtered(self, paths: Iterable[str]) -> list[str]:
        """Those that pass through a filter on their way into git."""
        fields = self.git("check-attr", "-z", "--stdin", "filter", stdin=nul_joined(paths)).split("\0")[:-1]
        pairs = zip(fields[::3], fields[2::3], strict=True)
        return [path for path, value in pairs if value not in ("unspecified", "unset")]

    def _write(self, paths: list[str]) -> None:
        if paths:
            self.git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=nul_joined(paths))

    def _delete(self, path: str) -> None:
        """With the folders that held nothing else. Like git, it passes over a failure."""
        with suppress(OSError):
            (self.top / path).unlink()
            for folder in Path(path).parents[:-1]:
                (self.top / folder).rmdir()

    def _stamp(self, path: str) -> tuple[int, ...] | None:
        with suppress(OSError):
            info = (self.top / path).lstat()
            return info.st_ino, info.st_mode, info.st_size, info.st_mtime_ns
        return None

    def _update(self, gone: list[str], present: list[str]) -> None:
        if gone:
            self.git("update-index", "--force-remove", "-z", "--stdin", stdin=nul_joined(gone))
        if present:
            self.git(
                "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_joined(present)
            )
        self._reread.update(present)
        if gone or present:
            self._tree = None

    def _is_file(self, path: str) -> bool:
        file = self.top / path
        return (file.is_symlink() or file.is_file()) and file.parent.resolve() == file.parent


def _is_plain(change: tuple[str, Change]) -> bool:
    """No submodule, and nothing that bears on how other files are written."""
    path, entries = change
    return os.path.basename(path) != ".gitattributes" and all(e.mode != "160000" for e in entries if e)
