"""Finding the fixtures and helpers that only tests use, where their path does not say so.

It goes by who names a file at the start, so a run cannot make a fixture the product's by mentioning it.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from runtime.git.trees import Entry, Trees
from runtime.suite import assertions, paths, rust, settings

_TELLING_WORDS = re.compile(
    r"test(?:s|ing|utils?|helpers?|data|lib|kit|cases?)?|fixtures?|snap(?:shot)?s?|golden|expected|baselines?"
    r"|mocks?|fakes?|stubs?|factories|helpers?|support|matchers"
)
_TEST_LIBRARY = re.compile(
    r"""^\s*(?:import|from) (?:pytest|unittest|hypothesis|factory)\b|^\s*(?:import )?"testing"$"""
    r"""|(?:from |require\()['"](?:vitest|chai|sinon|supertest|node:test"""
    r"""|@(?:jest|testing-library|playwright)/)""",
    re.MULTILINE,
)
_PLAIN_DATA = re.compile(r"\.(?:json[l5]?|ndjson|ya?ml|[ct]sv|txt|xml|out|log|dat|bin)$")
_TOOLING = re.compile(
    r"(?:^|/)(?:\.|(?:package|[jt]sconfig|composer|deno|manifest|requirements|constraints|pom\.|CMakeLists)[^/]*$)"
    r"|(?:^|/)requirements/|lock\.\w+$|\.config\.\w+$"
)
_BESIDE_THE_PRODUCT = re.compile(
    r"(?:^|/)(?:scripts|tools|docs?|examples?|bench(?:marks|es)?)/|\.stories\.\w+$"
)
_ENTRY_POINTS = ("main", "module", "browser", "exports", "bin")
_QUOTE = "['\"`]"


class Support:
    """Paths are from the project's top."""

    def __init__(self, trees: Trees, prefix: str, tree: str) -> None:
        self._trees, self._prefix, self._tree = trees, posixpath.normpath(prefix), tree
        self._holding = lru_cache(None)(self._files_holding)
        self._known: dict[str, bool] = {}

    def has(self, path: str) -> bool:
        if path not in self._known:
            self._known[path] = False  # while it is asked, since two files may name each other
            if not (path.startswith("../") or _TOOLING.search(path)):
                self._known[path] = self._is_helper(path) if paths.is_source(path) else self._is_fixture(path)
        return self._known[path]

    def _is_fixture(self, path: str) -> bool:
        is_telling = is_named_for_tests(path)
        is_prose = path.endswith((".md", ".mdx", ".rst")) and not is_named_for_tests(posixpath.dirname(path))
        if is_prose or not (is_telling or _PLAIN_DATA.search(path)):
            return False
        by_folder = None
        for folder in _folders(path):  # a program may read all of one
            is_for_data = folder not in self._source_folders and not _is_aside(f"{folder}/")
            if by_folder is None and (is_named_for_tests(folder) or is_for_data):
                name = posixpath.basename(folder)
                whole = rf"(?:{_QUOTE}|/){re.escape(name)}(?:/?{_QUOTE}|/[*${{%])"
                by_folder = self._only_tests_say(name, whole, path)
        if by_folder is False and not is_telling:
            return False
        name = posixpath.basename(path)
        by_name = self._only_tests_say(name, rf"(?:{_QUOTE}|/|^|\s){re.escape(name)}(?![\w.])", path)
        if by_name is None and by_folder is None and is_telling:  # as in `require('./expected')`
            stem = name.partition(".")[0]
            by_name = self._only_tests_say(stem, rf"(?:{_QUOTE}|/){re.escape(stem)}{_QUOTE}", path)
        return bool(by_folder if by_name is None else by_name)

    def _is_helper(self, path: str) -> bool:
        """That only tests import a module is not enough: that is also true of a library's public modules."""
        for folder in reversed([*_folders(path)]):
            name = posixpath.basename(folder)
            if _is_telling(name) and self._is_no_product(folder, paths.module_name(path)):
                mention = rf"(?:{_QUOTE}|/){re.escape(name)}(?:/|{_QUOTE})|{_imported(name)}"
                if self._only_tests_say(name, mention, f"{folder}/"):
                    return True
        if not (entry := self._entries.get(path)):
            return False
        stem = paths.module_name(path)
        if path.endswith(".rs") and self._only_tests_say(f"mod {stem};", rf"\bmod {re.escape(stem)};", path):
            return True
        if not (_is_telling(stem) or _checks_things(path, self._trees.text(entry))):
            return False
        mention = rf"/{re.escape(stem)}(?:/index)?(?:\.\w+)?{_QUOTE}|{_imported(stem)}"
        return self._is_no_product(path, stem) and bool(self._only_tests_say(stem, mention, path))

    def _is_no_product(self, place: str, stem: str) -> bool:
        """There is other code to be the product, and no test is named after this."""
        others = (path for path in self._sources if not f"{path}/".startswith(f"{place}/"))
        return stem not in self._subjects and any(others)

    def _only_tests_say(self, word: str, mention: str, own: str) -> bool | None:
        """None if nothing mentions it. `word` is in every mention, and finds the files to look at."""
        pattern, found = re.compile(mention, re.MULTILINE), None
        for path, in_tests, in_code in self._holding(word):
            if path == own or (own.endswith("/") and path.startswith(own)):
                continue
            if pattern.search(in_code) and not self.has(path):
                return False
            found = found or bool(pattern.search(in_tests) or pattern.search(in_code)) or None
        return found

    def _files_holding(self, word: str) -> list[tuple[str, str, str]]:
        """Each one's path, its part that belongs to the tests, and its part that may be the product."""
        names = map(self._own, self._trees.holding(self._tree, [word]))
        entries = {
            name: self._entries[name] for name in names if name in self._entries and _may_use_files(name)
        }
        return [(path, *_sides(path, content)) for path, content in self._trees.contents(entries).items()]

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return {
            self._own(path): entry for path, entry in self._trees.entries(self._tree, self._prefix).items()
        }

    @cached_property
    def _sources(self) -> list[str]:
        """Those that may be the product."""
        return [
            path
            for path in self._entries
            if paths.is_source(path) and not (_is_for_tests(path) or _is_aside(path) or path == "setup.py")
            if not path.endswith("__init__.py") or self._entries[path].oid != self._trees.write(b"").oid
        ]

    @cached_property
    def _source_folders(self) -> set[str]:
        return {folder for path in self._sources for folder in _folders(path)}

    @cached_property
    def _subjects(self) -> set[str]:
        """`calc`, if there is a `test_calc.py`, a `calc.spec.ts` or a `test/calc.js`."""
        names = (posixpath.basename(path) for path in self._entries if paths.is_test_code(path))
        return {re.sub(r"^test[_-]|(?:[._-](?:test|spec)|Tests?)?\.\w+$", "", name) for name in names}

    def _own(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self._prefix}")


def is_named_for_tests(path: str) -> bool:
    return any(map(_is_telling, path.split("/")))


def _is_telling(name: str) -> bool:
    return any(_TELLING_WORDS.fullmatch(word.lower()) for word in re.findall("[A-Z]?[a-z]+", name))


def _checks_things(path: str, text: str) -> bool:
    """It uses a test library, or asserts more often than it gives a result."""
    if _TEST_LIBRARY.search(text):
        return True
    return (
        "assert" in text
        and not path.endswith(".rs")
        and len(assertions.of(path, text)) > text.count("return")
    )


def _sides(path: str, content: bytes) -> tuple[str, str]:
    text, name = content.decode(errors="replace"), posixpath.basename(path)
    if _is_for_tests(path):
        return assertions.without_comments(text), ""
    if name == "package.json":
        return settings.test_part(name, text), str(
            [settings.json_object(text).get(key) for key in _ENTRY_POINTS]
        )
    if paths.is_mixed_settings(path):
        return settings.test_part(name, text), ""
    if path.endswith(".rs"):
        code = rust.code_of(content).decode(errors="replace")
        return rust.tests_of(content).decode(errors="replace"), assertions.without_comments(code)
    return "", assertions.without_comments(text)


def _may_use_files(path: str) -> bool:
    if paths.is_runner_settings(path) or paths.is_mixed_settings(path):
        return True
    return paths.is_source(path) and (_is_for_tests(path) or not _is_aside(path))


def _is_for_tests(path: str) -> bool:
    return paths.is_test_code(path) or paths.is_runner_settings(path)


def _is_aside(path: str) -> bool:
    return bool(_TOOLING.search(path) or _BESIDE_THE_PRODUCT.search(path))


def _imported(name: str) -> str:
    """In Python, Rust and the languages of the JVM."""
    name = re.escape(name)
    return rf"^\s*(?:pub )?(?:import|from|use|mod)\b(?:[^\n'\"(]*|[^\n'\"(]*\([^)]*)\b{name}\b"


def _folders(path: str) -> Iterator[str]:
    """The nearest first."""
    while path := posixpath.dirname(path):
        yield path
