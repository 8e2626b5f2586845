"""Following the names that a run has changed, from caller to caller, through the files of the start.

It goes by words and not by scopes, so it finds too much rather than too little.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence, Set

from runtime.git.repo import Repo
from runtime.suite import paths, rust
from runtime.suite.loading import can_fail_to_load
from runtime.verify.dependents import outline
from runtime.verify.dependents.outline import Part
from runtime.verify.evidence.change import Change

_MOST = 300  # names or files. A search that has spread so far would find nearly every test.
_DOCUMENT = re.compile(r"\.(?:mdx?|rst|txt|adoc)$|(?:^|/)[A-Z]+$")
_SHARE_NAMES = (".go", ".rs")  # their neighbours need no import
_STARTS_PROGRAMS = (
    "subprocess",
    "pexpect",
    "child_process",
    "execa",
    "os/exec",
    "assert_cmd",
    "process::Command",
)


def dependents(repo: Repo, change: Change) -> dict[str, bytes] | None:
    """The files that can reach what the run has changed beside its tests.

    None if any can: where the trail ends at code that nothing names, a framework calls it.
    """
    return _Search(repo, change).files()


class _Search:
    def __init__(self, repo: Repo, change: Change) -> None:
        self._repo, self._trees, self._change = repo, repo.trees, change
        self._outlines: dict[str, list[Part]] = {}
        self._words, self._modules = set[str](), set[str]()
        self._shared = set[str]()  # the product's words. Those of the tests mean nothing outside of them.
        self._needed, self._named = set[str](), set[str]()

    def files(self) -> dict[str, bytes] | None:
        if not self._begin():
            return None
        files, followed, in_product = dict[str, bytes](), set[str](), set[str]()
        # A word that was followed only into the tests may turn out to be shared.
        while words := self._words - followed | self._shared - in_product:
            followed |= words
            in_product |= words & self._shared
            if len(followed) > _MOST:
                return None
            if len(found := self._trees.holding(self._change.before, words, "--word-regexp")) > _MOST:
                return None
            if unread := [path for path in found if path not in files]:
                files |= self._trees.contents(self._trees.entries(self._change.before, *unread))
            for path in filter(paths.is_source, found):
                if wanted := words if self._is_for_tests(path) else words & self._shared:
                    self._look_through(path, files[path], wanted)
        return files if self._needed <= self._named else None

    def _begin(self) -> bool:
        """False for a change that cannot be followed: a very large one, or one to a link or a submodule."""
        edits = self._trees.changes(self._change.before, self._change.files.old_judge())
        if len(edits) > _MOST or not all(old.is_file for old, _ in edits.values() if old):
            return False
        olds = self._trees.contents({path: old for path, (old, _) in edits.items() if old})
        news = self._trees.contents({path: new for path, (_, new) in edits.items() if new})
        for path in edits:
            was, now = (_outline(path, each.get(path, b"")) for each in (olds, news))
            if not (was or path.endswith(_SHARE_NAMES)):
                now = [Part("", "", path)]  # a new file matters only to those who name it
            known = {"", *(part.name for part in was)} if was else set()
            for part in _differing(was, now):
                self._reach(path, part, was, is_old=(part.owner or part.name) in known)
            if was and not path.endswith(_SHARE_NAMES) and _loads_otherwise(was, now):
                self._reach(path, Part("", "", path), was, is_old=True)
        if self._needed:  # a test that starts a program can reach anything
            self._words.update(_STARTS_PROGRAMS)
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
            if path.endswith(_SHARE_NAMES):
                words.update(filter(None, (each.owner or each.name for each in neighbours)))
        self._words |= words
        if not self._is_for_tests(path):
            self._shared |= words
        is_used = paths.is_runner_settings(path) or self._change.is_product(path)
        if is_old and is_used and not _DOCUMENT.search(path):
            self._needed.add(word)

    def _is_for_tests(self, path: str) -> bool:
        own = self._repo.in_project(path)
        return paths.is_test_code(own) or paths.is_runner_settings(own)


def _outline(path: str, content: bytes) -> list[Part]:
    return outline.parts(path, rust.code_of(content) if path.endswith(".rs") else content)


def _is_renamed(word: str, link: Part) -> bool:
    return bool(re.search(rf"{re.escape(word)}\s+as\b|(?<!:):\s*{re.escape(word)}", link.text))


def _loads_otherwise(was: Sequence[Part], now: Sequence[Part]) -> bool:
    """Then all who import the file are affected, whichever of its names they use."""
    texts = {part.text for part in was}
    risky = {
        part.code for part in now if part.text not in texts and part.node and can_fail_to_load(part.node)
    }
    return bool(risky and risky - {part.code for part in was})


def _differing(was: Sequence[Part], now: Sequence[Part]) -> Iterator[Part]:
    """To import or export more changes no name."""
    untouched = {part.text for part in was} & {part.text for part in now}
    old, new = (
        {(part.owner, part.code): part for part in side if part.text not in untouched} for side in (was, now)
    )
    linked = {word for part in now if part.is_link for word in part.code.split()}
    for key in old.keys() ^ new.keys():
        part = old.get(key) or new[key]
        if not (part.is_link and linked.issuperset(part.code.split())):
            yield part


def _any_of(words: Set[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})(?!\w)")
