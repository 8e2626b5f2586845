"""The files that decide a suite's verdict: tests, what they stand on, settings and launch scripts."""

import posixpath

from runtime.git.trees import Change, Entry, Trees
from runtime.suite import doctests, makefile, paths, rust, settings
from runtime.suite.launch import Launch
from runtime.suite.paths import is_test_code, is_test_file
from runtime.suite.support import Support, is_named_for_tests

__all__ = ["TestFiles", "is_test_code", "is_test_file", "mixed", "old_settings", "scripts_of"]


def mixed(trees: Trees, path: str, code: Entry | None, tests: Entry | None) -> Entry | None:
    """A file with the code of one version and the tests of another. Only in Rust can it hold both."""
    if is_test_code(path):
        return tests
    if not (path.endswith(".rs") and code):
        return code
    own, other = trees.read(code), trees.read(tests)
    if rust.tests_of(own) == rust.tests_of(other):
        return code
    if rust.code_of(own) == rust.code_of(other):
        return tests
    return trees.write(rust.with_tests(own, other), code.mode)


def old_settings(trees: Trees, name: str, change: Change) -> Entry | None:
    if not (change.old and change.new and name in settings.MANIFESTS):
        return change.old
    return trees.write(settings.with_old_settings(name, *map(trees.text, change)).encode(errors="replace"))


def scripts_of(trees: Trees, prefix: str, before: str, after: str, command: str) -> list[str]:
    """The added or changed scripts whose exit code decides the command's, from the repository's top.

    A package.json or a Makefile is among them if the scripts or recipes that the command goes through differ.
    """
    was, now = (Launch(trees, tree, prefix, command, only_deciding=True) for tree in (before, after))
    found = now.files | {path for (path, _), _ in was.scripts.items() ^ now.scripts.items()}
    return sorted(
        path for path, change in trees.changes(before, after).items() if change.new and path in found
    )


class TestFiles:
    """How a run has changed these files. Paths are from the repository's top."""

    def __init__(self, trees: Trees, prefix: str, before: str, after: str, command: str) -> None:
        self._trees, self._prefix, self._before, self._after = trees, prefix, before, after
        self._command = command
        self._launch = Launch(trees, before, prefix, command, only_deciding=False)
        self.changes = trees.changes(before, after)
        self.tests: dict[str, tuple[str, str]] = {}  # old and new text, also of fixtures and helpers
        self.settings: dict[str, tuple[str, str]] = {}
        self.doctests: dict[str, tuple[list[doctests.Example], list[doctests.Example]]] = {}
        self._reverts: dict[str, Entry | None] = {}
        support = self._support()
        for path, change in self.changes.items():
            self._sort(path, change, is_test_code(self.in_project(path)) or path in support)
        self._sort_doctests()

    def old_judge(self) -> str:
        """The new code under the tests, fixtures, helpers, doctests and settings of the start."""
        return self._trees.edit(self._after, self._reverts)

    def in_project(self, path: str) -> str:
        """The project itself may lie in a `tests/`."""
        return posixpath.relpath(f"/{path}", f"/{self._prefix}")

    def launch_text(self) -> str:
        """The command with the scripts and recipes behind it, as they were at the start."""
        entries = self._trees.entries(self._before)
        files = (self._trees.text(entries[path]) for path in sorted(self._launch.files & entries.keys()))
        return "\n".join([self._command, *self._launch.scripts.values(), *files])

    def _support(self) -> set[str]:
        support = Support(self._trees, self._prefix, self._before)
        others = {path: own for path in self.changes if not is_test_code(own := self.in_project(path))}
        # Data with a plain name may be the very thing that is tested. So it counts only beside changed code.
        has_code = any(paths.is_source(own) and not support.has(own) for own in others.values())
        return {
            path
            for path, own in others.items()
            if (has_code or paths.is_source(own) or is_named_for_tests(own)) and support.has(own)
        }

    def _sort(self, path: str, change: Change, is_test: bool) -> None:
        name, own = posixpath.basename(path), self.in_project(path)
        is_settings = self._is_launcher(path) or paths.is_runner_settings(own)
        if not (is_settings or is_test or paths.is_mixed_settings(own) or name.endswith(".rs")):
            return
        old, new = map(self._trees.text, change)
        if is_settings:
            self.settings[path], self._reverts[path] = (old, new), change.old
        if is_test:
            self.tests[path], self._reverts[path] = (old, new), change.old
        elif is_settings:
            return
        elif name.endswith(".rs"):
            was, now = (rust.tests_of(each.encode()).decode() for each in (old, new))
            if was != now:
                self.tests[path] = (was, now)
                self._reverts[path] = mixed(self._trees, own, change.new, change.old)
        elif change.old and change.new:
            was, now = (settings.test_part(name, each) for each in (old, new))
            if was != now:
                self.settings[path] = (was, now)
                self._reverts[path] = old_settings(self._trees, name, change)

    def _is_launcher(self, path: str) -> bool:
        makefiles = {file for file, _ in self._launch.scripts if not file.endswith("package.json")}
        # Any other may be included, or be found before the one of the start.
        is_makefile = posixpath.basename(path) in makefile.NAMES or path.endswith(".mk")
        return path in self._launch.files or path in makefiles or bool(makefiles and is_makefile)

    def _sort_doctests(self) -> None:
        changes = {path: change for path, change in self.changes.items() if doctests.may_hold(path)}
        olds = self._trees.contents({path: old for path, (old, _) in changes.items() if old})
        news = self._trees.contents({path: new for path, (_, new) in changes.items() if new})
        for path, change in changes.items():
            old, new = olds.get(path, b""), news.get(path, b"")
            was, now = doctests.examples(path, old), doctests.examples(path, new)
            if was == now:
                continue
            self.doctests[path] = (was, now)
            if was and (entry := self._reverts.get(path, change.new)) and entry != change.old:
                content = self._trees.read(entry)
                if (restored := doctests.with_old_examples(path, old, content)) != content:
                    self._reverts[path] = self._trees.write(restored, entry.mode)
