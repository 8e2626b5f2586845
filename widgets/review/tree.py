"""The changed files in their folders, each with its counts and marks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from runtime.actions.review.values import NOTE_MARKS, File, Note
from widgets.picker import Item, Picker
from widgets.review.sheet import counts
from widgets.spans import Row, Span, Tone, spread

_STATUS: dict[str, Span] = {
    "added": ("A", "good"),
    "deleted": ("D", "bad"),
    "renamed": ("R", "warn"),
    "changed": ("M", "quiet"),
    "seen": ("✓", "good"),
}


class FileTree(Picker):
    """A key is a file's path, or a folder's with a slash at its end."""

    counts_seen = True  # not where no file can be marked

    def __init__(self) -> None:
        super().__init__("Files", "files", keeps_cursor=True)
        self._files: Sequence[File] = []

    @property
    def chosen(self) -> list[File]:
        key = self.selected or "/"
        return [
            file for file in self._files if file.path == key or (key[-1] == "/" and file.path.startswith(key))
        ]

    def list_files(self, files: Sequence[File], notes: Sequence[Note]) -> None:
        self._files, items = files, dict[str, Item]()
        children, noted = defaultdict(set), defaultdict[str, Counter[str]](Counter)
        for file in files:
            steps = [*_folders(file.path), file.path]
            for folder, child in pairwise(steps):
                children[folder].add(child)
        for note in notes:
            noted[note.place.path][note.kind] += 1
        for file in files:
            # A folder that holds nothing but another shares its row.
            folders = [f for f in _folders(file.path) if len(children[f]) > 1 or file.path in children[f]]
            for depth, (parent, key) in enumerate(zip(["", *folders], [*folders, file.path], strict=True)):
                name = key.removeprefix(parent)
                if key == file.path:
                    items[key] = Item(_file_rows, (file, name, depth, noted[key]))
                else:
                    items.setdefault(key, Item(_folder_rows, (name, depth)))
        self.show(list(items), items.__getitem__)
        seen = f"{sum(file.is_seen for file in files)} of {len(files)} seen"
        self.footnote(seen if files and self.counts_seen else "")


def _folders(path: str) -> list[str]:
    return [path[: at + 1] for at, letter in enumerate(path) if letter == "/"]


def _folder_rows(name: str, depth: int, width: int) -> list[Row]:
    return [[("  " * depth + name, "quiet")]]


def _file_rows(file: File, name: str, depth: int, noted: Counter[str], width: int) -> list[Row]:
    sign, tone = _STATUS["seen" if file.is_seen else file.status]
    marks = [(f"{mark}{noted[kind]} ", its) for kind, (mark, its) in NOTE_MARKS.items() if noted[kind]]
    marks += [("⊘ ", "warn")] if file.is_dropped or file.dropped_hunks else []
    shade: Tone = "quiet" if file.is_seen or file.is_dropped else "plain"
    left: Row = [(f"{'  ' * depth}{sign} ", tone), (name, shade)]
    return [spread(left, [*marks, *counts(file.added, file.deleted)], width)]
