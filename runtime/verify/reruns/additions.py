"""Whether a run has left alone all that its old tests can see. In doubt, it has not."""

import posixpath
import re
from collections.abc import Iterable

from runtime.git.trees import Trees
from runtime.suite.paths import is_source, module_name
from runtime.verify.reruns.definitions import gained_names

_MOST = 100  # files or names. More are not worth the search.
_DOCUMENT = re.compile(r"\.(?:md|rst|adoc)$")
# How code gets at what it does not name. These are patterns for `git grep -E`.
_FINDS_MEMBERS = (
    r"(get|has)attr|(dir|vars|globals|locals|eval|exec)\(|__dict__|getmembers|attrgetter|methodcaller"
    r"|Object\.(keys|values|entries|assign|getOwn)|Reflect\.|for ?\([[:alnum:]_ ]+ in "
    r"|\[[[:alpha:]_`][^]]*\](\(|\?\.|\.(call|apply))"
)
_FINDS_FILES = (
    r"[gG]lob[^a]|(list|scan|iter|read|Read|read_)[dD]ir|[wW]alk|pkgutil|importlib|__import__|runpy|go:embed"
    r"|require\.context|(require|import)\(([^'\"]|.*\+)"
)


def only_adds_unused(trees: Trees, before: str, after: str) -> bool:
    """Whether `after` only has more definitions, which no file of `before` names or can come upon."""
    changes = trees.changes(before, after)
    if len(changes) > _MOST:
        return False
    documents = {path: found[0] for path in changes if (found := _DOCUMENT.search(path))}
    if documents and any(map(is_source, trees.holding(before, set(documents.values())))):
        return False
    code = {path: change for path, change in changes.items() if path not in documents}
    if not all(new and new.is_file and (old or new).mode == new.mode for old, new in code.values()):
        return False
    olds = trees.contents({path: old for path, (old, _) in code.items() if old})
    names = set[str]()
    for path, content in trees.contents({path: new for path, (_, new) in code.items() if new}).items():
        if (gained := gained_names(path, olds.get(path, b""), content)) is None:
            return False
        # What a new file holds is reached through its own name, except in Go.
        names |= gained if path in olds or path.endswith(".go") else {module_name(path)}
    return not (
        len(names) > _MOST
        or (names and not all(map(_DOCUMENT.search, trees.holding(before, names, "--word-regexp"))))
        or _can_come_upon(trees, before, olds, _FINDS_MEMBERS)
        or _can_come_upon(trees, before, code.keys() - olds.keys(), _FINDS_FILES)
    )


def _can_come_upon(trees: Trees, tree: str, paths: Iterable[str], pattern: str) -> bool:
    """Whether the pattern is in code that lies in the folder of one of them, or names it or that folder."""
    if not (folders := {posixpath.dirname(path) for path in paths}):
        return False
    if not (finders := set(filter(is_source, trees.matching(tree, pattern)))):
        return False
    if any(path.startswith(posixpath.join(folder, "")) for path in finders for folder in folders):
        return True
    words = {*map(module_name, paths), *map(posixpath.basename, folders)}
    return not finders.isdisjoint(trees.holding(tree, words, "--word-regexp"))
