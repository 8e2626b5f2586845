"""Following the names that a run has changed, from caller to caller, through the files of the start.

It goes by words and not by scopes, so it finds too much rather than too little.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set

from runtime.git.repo import Repo
from runtime.suite import paths, rust
from runtime.verify.dependents import outline
from runtime.verify.dependents.outline import Part
from runtime.verify.evidence.change import Change

_MOST = 300  # names or files. A search that has spread so far would find nearly every test.


def nearest_first(repo: Repo, change: Change) -> Iterator[tuple[str, bytes]]:
    """The files that can reach what the run has changed beside its tests. A file may come again.

    If the trail ends at code that nothing names, a framework or a process calls it, and all files follow.
    """
    return _Search(repo, change).files()


class _Search:
    def __init__(self, repo: Repo, change: Change) -> None:
        self._repo, self._trees, self._change = repo, repo.trees, change
        self._outlines: dict[str, list[Part]] = {}
        self._words, self._modules = set[str](), set[str]()
        self._shared = set[str]()  # the product's words. Those of the tests mean nothing outside of them.
        self._needed, self._named = set[str](), set[str]()

    def files(self) -> Iterator[tuple[str, bytes]]:
        followed, in_product, is_whole = set[str](), set[str](), self._begin()
        # A word that was followed only into the tests, as a method's name is, may turn out to be shared.
        while is_whole and (due := self._words - followed | self._shared - in_product):
            words = set(sorted(due, key=lambda word: (word not in self._needed, word))[:_MOST])
            followed |= due
            in_product |= due & self._shared
            found = self._trees.holding(self._change.before, words, "--word-regexp")
            entries = self._trees.entries(self._change.before, *found[:_MOST]) if found else {}
            contents = self._trees.contents(entries)
            yield from ((path, contents[path]) for path in _ranked(contents, words))
            is_whole = max(len(followed), len(found)) <= _MOST
            for path, content in contents.items():
                wanted = words if self._is_for_tests(path) else words & self._shared
                if wanted and paths.is_source(path):
                    self._look_through(path, content, wanted)
        if not (is_whole and self._needed <= self._named):
            yield from self._trees.each_content(self._trees.pick(self._change.before, paths.is_source))

    def _begin(self) -> bool:
        """False for a change that is too large to follow."""
        edits = self._trees.changes(self._change.before, self._change.files.old_judge())
        if len(edits) > _MOST:
            return False
        olds = self._trees.contents({path: old for path, (old, _) in edits.items() if old})
        news = self._trees.contents({path: new for path, (_, new) in edits.items() if new})
        for path in edits:
            was, now = (_outline(path, each.get(path, b"")) for each in (olds, news))
            known = {"", *(part.name for part in was)} if was else set()
            for part in _differing(was, now):
                self._reach(path, part, was, is_old=(part.owner or part.name) in known)
                if part.name:  # a method's own name leads to its closest tests
                    self._words.add(part.name)
        return True

    def _look_through(self, path: str, content: bytes, words: Set[str]) -> None:
        pattern = _any_of(words)
        if path.endswith(".rs"):
            self._named.update(pattern.findall(rust.tests_of(content).decode(errors="replace")))
        if path not in self._outlines:
            self._outlines[path] = _outline(path, content)
        for part in self._outlines[path]:
            used = set(pattern.findall(part.text)) - {part.name, part.owner}
            if part.is_link:  # it counts only where the file then knows the thing by another name
                used = {word for word in used if word in self._modules or _is_renamed(word, part)}
            if used:
                self._named |= used
                self._reach(path, part, self._outlines[path], is_old=True)

    def _reach(self, path: str, part: Part, neighbours: Sequence[Part], is_old: bool) -> None:
        """A method stands for its class, which must be named before it can be used."""
        words = {word := part.owner or part.name}
        if not word:
            words = {word := paths.module_name(path) if paths.is_source(path) else posixpath.basename(path)}
            self._modules.add(word)
            if path.endswith((".go", ".rs")):  # their neighbours need no import
                words.update(filter(None, (each.owner or each.name for each in neighbours)))
        self._words |= words
        if not self._is_for_tests(path):
            self._shared |= words
        if is_old and (self._change.is_product(path) or paths.is_runner_settings(path)):
            self._needed.add(word)

    def _is_for_tests(self, path: str) -> bool:
        own = self._repo.in_project(path)
        return paths.is_test_code(own) or paths.is_runner_settings(own)


def _outline(path: str, content: bytes) -> list[Part]:
    return outline.parts(path, rust.code_of(content) if path.endswith(".rs") else content)


def _is_renamed(word: str, link: Part) -> bool:
    return bool(re.search(rf"{re.escape(word)}\s+as\b|(?<!:):\s*{re.escape(word)}", link.text))


def _differing(was: Sequence[Part], now: Sequence[Part]) -> Iterator[Part]:
    """To import or export more is no change."""
    untouched = {part.text for part in was} & {part.text for part in now}
    old, new = (
        {(part.owner, part.code): part for part in side if part.text not in untouched} for side in (was, now)
    )
    linked = {word for part in now if part.is_link for word in part.code.split()}
    for key in old.keys() ^ new.keys():
        part = old.get(key) or new[key]
        if not (part.is_link and linked.issuperset(part.code.split())):
            yield part


def _ranked(contents: dict[str, bytes], words: Set[str]) -> list[str]:
    """First the files that dwell on the rarest of the words."""
    pattern = _any_of(words)
    counts = {
        path: Counter(pattern.findall(each.decode(errors="replace"))) for path, each in contents.items()
    }
    spread = Counter(word for found in counts.values() for word in found)

    def weight(path: str) -> float:
        return sum(count / spread[word] ** 2 for word, count in counts[path].items()) / len(contents[path])

    return sorted(contents, key=weight, reverse=True)


def _any_of(words: Set[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})(?!\w)")
