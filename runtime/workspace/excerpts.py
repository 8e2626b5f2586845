"""Finding the runs of lines that a commit would take from the user's uncommitted work."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from runtime.config.detect.install import declares
from runtime.git.trees import Change, Entry, Trees

_LEAST_LINES = 3
_LEAST_WORDS = 6  # different ones, besides the stock words
_LARGEST_FILE = 1_000_000
_MOST_SEARCHED = 200  # lines of one excerpt
_WORD = re.compile(r"[^\W\d]\w{2,}")
# Two authors write these alike without having seen each other's.
_STOCK_LINE = re.compile(
    r"(?:import|using|use|package|require|#\s*include)\s\S+(?: as \w+)?$"
    r"|(?:import|use|export) .*\bfrom |(?:import|use) .*[{}]"
    r"|from \S+ import |.*\brequire\(|#!|<(?:!doctype|meta|html|\?xml)|(?:- )?(?:uses|runs-on):"
    r"|\W*(?:copyright|spdx-|licensed under)",
    re.IGNORECASE,
)
_STOCK_WORDS = re.compile(
    r"def|class|return|self|this|super|for|while|else|elif|try|except|catch|finally|raise|throw|new|with|not|and"
    r"|none|null|nil|true|false|undefined|const|let|var|func(?:tion)?|async|await|export|default|public|private"
    r"|static|void|int|str(?:ing)?|bool(?:ean)?|list|dict|len|err(?:or)?|exception|__\w+__|main|args|kwargs|argv"
    r"|sys|exit|parser|argparse|argumentparser|parse_args|open|read|write|close|path|file|encoding|utf|json"
    r"|loads?|dumps?|data|result|value|name|print|console|log(?:ger|ging)?|getlogger|basicconfig|level|info"
    r"|assert|expect|describe|test|pytest|fixture|unittest|testcase|res(?:ponse)?|req(?:uest)?|status|app"
)


class Excerpt(NamedTuple):
    path: str
    source: str
    lines: tuple[str, ...]  # those that no committed file has


@lru_cache(4)  # a run asks again when it hands the problem back, and when it waits
def excerpts(trees: Trees, base: str, snapshot: str, head: str, tree: str) -> list[Excerpt]:
    """The user's work is `base` → `snapshot`, and the commit is `head` → `tree`."""
    if not (users := trees.changes(base, snapshot)):
        return []
    places: dict[tuple[str, ...], set[str]] = {}
    for path, lines in _added(trees, trees.changes(head, tree)):
        for run in _runs(lines):
            places.setdefault(run, set()).add(path)
    shared: dict[tuple[str, str], dict[str, None]] = {}
    for source, lines in _added(trees, users) if places else ():
        for run in _runs(lines):
            for path in places.get(run, ()):
                shared.setdefault((path, source), {}).update(dict.fromkeys(run))
    found = []
    for (path, source), common in sorted(shared.items()):
        if _is_distinctive(common):
            asked = [line.encode() for line in common][:_MOST_SEARCHED]
            own = tuple(line.decode() for line in trees.lacking(head, asked))
            found += [Excerpt(path, source, own)] * _is_distinctive(own)
    return found


def _added(trees: Trees, changes: Mapping[str, Change]) -> Iterator[tuple[str, list[str]]]:
    """Each text file's new lines that say something. Tools write manifests and lockfiles."""
    files = {path: new for path, (_, new) in changes.items() if new and not declares(path)}
    small = {path: files[path] for path, size in trees.sizes(files).items() if size <= _LARGEST_FILE}
    olds: dict[str, Entry] = {path: old for path in small if (old := changes[path].old)}
    before = dict(trees.each_content(olds))
    for path, content in trees.each_content(small):
        if b"\0" not in content:
            known = set(_lines(before.get(path, b"")))
            yield path, [line for line in _lines(content) if line not in known and _is_telling(line)]


def _lines(content: bytes) -> Iterator[str]:
    return map(str.strip, content.decode("utf-8-sig", errors="replace").split("\n"))


def _runs(lines: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(lines[at:] for at in range(_LEAST_LINES)), strict=False)


def _own_words(line: str) -> Iterator[str]:
    words = (found[0] for found in _WORD.finditer(line.lower()))
    return (word for word in words if not _STOCK_WORDS.fullmatch(word))


def _is_telling(line: str) -> bool:
    return any(_own_words(line)) and not _STOCK_LINE.match(line)


def _is_distinctive(lines: Iterable[str]) -> bool:
    words = [set(_own_words(line)) for line in lines]
    return len(words) >= _LEAST_LINES and len(set[str]().union(*words)) >= _LEAST_WORDS
