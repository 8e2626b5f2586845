"""The files that decide a suite's verdict: tests, runner settings and the scripts that start them."""

import json
import posixpath
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from runtime.git.trees import Change, Entry, Trees

_TEST_FILE = re.compile(
    r"(?:^|/)(?:test[_-][^/]*\.(?:py|[cm]?[jt]s|sh|rb)|tests?\.(?:py|[cm]?[jt]s|sh|rs)"
    r"|[^/]*[._-](?:test|spec)\.(?!md|json|ya?ml)\w+|[^/]*Tests?\.(?:java|kt|cs|php|swift))$"
)
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|spec|e2e|testdata|__tests__|__mocks__|__snapshots__)/")
_RUNNER_SETTINGS = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|(?:site|user)customize\.py"
    r"|(?:pytest|unittest)(?:\.py|/__(?:init|main)__\.py)|(?:jest|vitest|ava)\.(?:config|setup|workspace)\.\w+"
    r"|setupTests\.\w+|\.mocharc\.\w+|\.npmrc|bunfig\.toml|\.cargo/config(?:\.toml)?|\.rspec|phpunit\.xml)$"
)
# These hold other settings too, so they count only where they mention tests.
_MIXED_SETTINGS = re.compile(r"(?:^|/)(?:setup\.cfg|vite\.config\.\w+)$")
_MAKEFILE = re.compile(r"(?:^|/)(?:GNUmakefile|[Mm]akefile)$")
_PACKAGE_KEYS = ("scripts", "jest", "mocha", "ava", "vitest")
_RUST_TESTS = re.compile(r"^#\[cfg\(test\)\]\s*(?:pub )?mod \w+ \{.*?^\}", re.MULTILINE | re.DOTALL)
_PROGRAM = re.compile(
    r"""(?:^|[;&|("']|\b(?:sh|bash|zsh|node|tsx|python[\d.]*|ruby|perl|--require|--import)[ =])"""
    r"""(?=\s*@?(?:-(?!c\b)\w\s+)*["']?([\w./-]+))""",  # looks ahead, since `sh` is a program and starts one
    re.MULTILINE,
)


def is_test_file(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def is_test_code(path: str) -> bool:
    """Tests with their helpers and data."""
    return is_test_file(path) or _TEST_FOLDER.search(path) is not None


def mixed(trees: Trees, path: str, code: Entry | None, tests: Entry | None) -> Entry | None:
    """A file with the code of one version and the tests of another. Only in Rust can it hold both."""
    if is_test_code(path):
        return tests
    if not (path.endswith(".rs") and code):
        return code
    sources = [trees.read(entry).decode(errors="surrogateescape") for entry in (code, tests)]
    own, wanted = ("\n".join(_RUST_TESTS.findall(source)) for source in sources)
    bare, other = (_RUST_TESTS.sub("", source).rstrip() for source in sources)
    if own == wanted or bare == other:
        return code if own == wanted else tests
    return trees.write(f"{bare}\n\n{wanted}\n".encode(errors="surrogateescape"), code.mode)


class TestFiles:
    """How a run has changed these files. Paths are from the repository's top."""

    def __init__(self, trees: Trees, prefix: str, before: str, after: str, command: str) -> None:
        self._trees, self._prefix, self._before, self._after = trees, prefix, before, after
        self.changes = trees.changes(before, after)
        self.tests: dict[str, tuple[str, str]] = {}  # old and new text
        self.settings: dict[str, tuple[str, str]] = {}
        self._reverts: dict[str, Entry | None] = {}
        launch = self._launch_text(command)
        programs = {self._path(program) for program in _PROGRAM.findall(launch)}
        for path, change in self.changes.items():
            is_launcher = path in programs or (_MAKEFILE.search(path) and re.search(r"\bmake\b", launch))
            self._sort(path, change, bool(is_launcher))

    def old_judge(self) -> str:
        """The new code under the tests and settings of the start."""
        return self._trees.edit(self._after, self._reverts)

    def _sort(self, path: str, change: Change, is_launcher: bool) -> None:
        name = posixpath.basename(path)
        own = posixpath.relpath(f"/{path}", f"/{self._prefix}")  # the project itself may lie in a `tests/`
        is_settings = is_launcher or _RUNNER_SETTINGS.search(own)
        is_mixed = name in ("package.json", "pyproject.toml", "Cargo.toml") or _MIXED_SETTINGS.search(own)
        if not (is_settings or is_mixed or is_test_code(own) or name.endswith(".rs")):
            return
        old, new = map(self._trees.text, change)
        if is_settings:
            self.settings[path], self._reverts[path] = (old, new), change.old
        if is_test_code(own):
            self.tests[path], self._reverts[path] = (old, new), change.old
        elif is_settings:
            return
        elif name.endswith(".rs"):
            self._sort_rust(path, change, old, new)
        elif (
            change.old
            and change.new
            and (parts := (_test_part(name, old), _test_part(name, new)))[0] != parts[1]
        ):
            self.settings[path] = parts
            self._reverts[path] = self._old_package(old, new) if name == "package.json" else change.old

    def _sort_rust(self, path: str, change: Change, old: str, new: str) -> None:
        """Rust keeps unit tests in the file that they test."""
        was, now = ("\n".join(_RUST_TESTS.findall(source)) for source in (old, new))
        if was != now:
            self.tests[path] = (was, now)
            self._reverts[path] = mixed(self._trees, posixpath.basename(path), change.new, change.old)

    def _old_package(self, old: str, new: str) -> Entry:
        """The new dependencies with the old scripts."""
        was, now = _json(old), _json(new)
        merged = {key: now[key] for key in now if key not in _PACKAGE_KEYS}
        return self._trees.write(json.dumps(merged | {k: was[k] for k in _PACKAGE_KEYS if k in was}).encode())

    def _launch_text(self, command: str) -> str:
        """The command with the package scripts and make recipes behind it."""
        scripts = _json(self._read("package.json")).get("scripts")
        parts = [command, *_scripts_behind(command, scripts if isinstance(scripts, dict) else {}).values()]
        if re.search(r"\bmake\b", "\n".join(parts)):
            parts += re.findall(
                r"^(?:test|check)[^:\n]*:.*\n((?:\t.*\n?)*)", self._read("Makefile"), re.MULTILINE
            )
        return "\n".join(parts)

    def _path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self._prefix, name))

    def _read(self, name: str) -> str:
        return self._trees.text(self._trees.entry(self._before, self._path(name)))


def _scripts_behind(command: str, scripts: Mapping[str, Any]) -> dict[str, str]:
    found: dict[str, str] = {}
    pending = [command]
    while pending:
        for word in re.findall(r"[\w:.-]+", pending.pop()):
            for name in {word, f"pre{word}", f"post{word}"} & scripts.keys() - found.keys():
                found[name] = str(scripts[name])
                pending.append(found[name])
    return found


def _test_part(name: str, content: str) -> str:
    """What a file of many settings says about tests."""
    if name == "package.json":
        package = _json(content)
        scripts = package["scripts"] if isinstance(package.get("scripts"), dict) else {}
        tests = _scripts_behind(" ".join(name for name in scripts if "test" in name), scripts)
        settings = [json.dumps(package[key], sort_keys=True) for key in _PACKAGE_KEYS[1:] if key in package]
        return "\n".join([*(tests[name] for name in sorted(tests)), *settings])
    if name.endswith(".toml"):
        try:
            data = tomllib.loads(content)
            plugins = data.get("project", {}).get("entry-points", {}).get("pytest11")
            return str([data.get("tool", {}).get("pytest"), plugins, data.get("test"), data.get("lib")])
        except (tomllib.TOMLDecodeError, AttributeError):
            return content
    return content if "test" in content else ""


def _json(content: str) -> dict[str, Any]:
    try:
        value = json.loads(content)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def scripts_of(trees: Trees, prefix: str, before: str, after: str, command: str) -> list[str]:
    return []
