"""Stands in for `cargo test`. Stable Rust has no machine-readable results, so this reads the text."""

import json
import linecache
import os
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from runtime.verify.runners.reporters.writer import Outcome, Writer, exit_code, forward

_NO_RESULTS = {"--no-run", "--list", "-h", "--help", "--message-format", "--format"}
_COLOUR = re.compile(r"\x1b\[[0-9;]*m|\x1b\(B")
_TEST = re.compile(r"test (\S+|\S.* \(line \d+\))(?: - [a-z_ ]+)? \.\.\.(?: |$)(ok$|FAILED$|ignored)?")
_PANIC = re.compile(r"thread '(.+?)'(?: \(\d+\))? panicked at (.+):(\d{1,9}):(\d{1,9}):$")
_DOCTEST = re.compile(r".*? - (.*?) ?\(line (\d+)\)")


def main(args: list[str]) -> int:
    at = next((index for index, word in enumerate(args) if not word.startswith(("+", "-"))), 0)
    if args[at] not in ("test", "t") or _NO_RESULTS & {word.partition("=")[0] for word in args}:
        os.execvp("cargo", ["cargo", *args])

    writer = Writer("cargo test", ["cargo", *args], in_turn=True)
    # Quiet output names no tests. The JSON messages tell which source file each test binary has.
    before, after = (
        [word for word in words if word not in ("-q", "--quiet", "--no-fail-fast")]
        for words in (args[: at + 1], args[at + 1 :])
    )
    with subprocess.Popen(
        ["cargo", *before, "--no-fail-fast", "--message-format=json-render-diagnostics", *after],
        env={**os.environ, "CARGO_TERM_QUIET": "false"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,  # a binary is announced on one stream and reports on the other
    ) as cargo:
        assert cargo.stdout
        for outcome in read_output(cargo.stdout, forward):
            writer.case(outcome)
    if cargo.returncode >= 0:
        writer.finish()
    return exit_code(cargo.returncode)


@dataclass
class _Binary:
    source: str
    executable: str | None  # None for a crate's documentation tests
    marks: dict[str, str] = field(default_factory=dict)
    announced: list[int] = field(default_factory=list)
    results: int = 0
    failures: set[str] = field(default_factory=set)
    listing_failures: bool = False
    causes: dict[str, str] = field(default_factory=dict)
    speaker: str = ""  # the test whose output this is
    panic: re.Match[str] | None = None  # if the line before announced one

    def read(self, line: str) -> None:
        self._read_cause(line)
        if self.listing_failures and line.startswith("    "):
            self.failures.add(line.strip())
            return
        self.listing_failures = line == "failures:"
        if self.listing_failures:
            self.failures = set()  # the last list is the harness's own
        elif count := re.fullmatch(r"running (\d{1,9}) tests?", line):
            self.announced.append(int(count[1]))
        elif line.startswith("test result: "):
            self.results += 1
            if line.startswith("test result: ok"):
                self.failures = set()
        elif (test := _TEST.search(line)) and self.marks.get(test[1]) != "FAILED":
            self.marks[test[1]] = test[2] or ""

    def _read_cause(self, line: str) -> None:
        if heading := re.fullmatch(r"---- (.+) stdout ----", line) or _TEST.search(line):
            self.speaker = heading[1]
        if self.panic:
            thread, file, row, column = self.panic.groups()
            # An assertion with a message of its own prints only that, so the source must tell.
            words = (line, linecache.getline(file, int(row))[int(column) - 1 :])
            is_assertion = any(each.startswith("assert") for each in words)
            test = thread if thread in self.marks else self.speaker
            self.causes[test] = "assertion" if is_assertion else "panic"
        elif line.startswith("note: test did not panic as expected"):
            self.causes[self.speaker] = "assertion"
        elif line.startswith("Error: "):
            self.causes.setdefault(self.speaker, "error")
        self.panic = _PANIC.search(line)

    def outcomes(self) -> Iterator[Outcome]:
        finished = self.results >= len(self.announced)
        names = list(self.marks)
        if self.executable and self.announced and len(names) > self.announced[0]:
            names = _own_tests(self.executable, names)
        for name in sorted(names if self.announced else [], key=_source_order):
            # With --nocapture, a test's output comes between its name and its mark.
            mark = self.marks[name] or ("ok" if finished else "")
            if mark == "FAILED" or name in self.failures:
                yield Outcome(self.source, _parts(name), "failed", self.causes.get(name, ""))
            elif mark:
                yield Outcome(self.source, _parts(name), "passed" if mark == "ok" else "skipped")
        if not finished:
            yield Outcome(self.source, [], "broken")


def _own_tests(executable: str, names: list[str]) -> list[str]:
    """Some lines came from a test or from a runner that it started. The binary knows its real tests."""
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.run([executable, "--list"], capture_output=True, check=True, timeout=30)
        own = set(listing.stdout.decode(errors="replace").splitlines())
        return [name for name in names if f"{name}: test" in own]
    return names


def _parts(name: str) -> list[str]:
    doctest = _DOCTEST.fullmatch(name)  # its line number would change with every edit above it
    return ["(doc)", *doctest[1].split("::")] if doctest else name.split("::")


def _source_order(name: str) -> tuple[list[str], int, str]:
    return _parts(name), len(name), name  # line 9 comes before line 10


def read_output(lines: Iterable[bytes], show: Callable[[bytes], object]) -> Iterator[Outcome]:
    waiting: dict[str, _Binary] = {}  # by the word with which cargo announces them
    binary, built = None, False
    for raw in lines:
        if not built and raw.startswith(b'{"reason":'):
            with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
                message = json.loads(raw)
                if message["reason"] == "compiler-artifact":
                    _note_artifact(message, waiting)
                built = message["reason"] == "build-finished"
                if built and not message["success"]:
                    yield Outcome(os.getcwd(), ["cargo test", "(did not compile)"], "broken")
            continue
        show(raw)
        line = _COLOUR.sub("", raw.decode(errors="replace")).rstrip()
        # After a binary that exited in the middle of a line, the next heading is on that line.
        heading = re.search(r" ((?:Running|Doc-tests) .*)", line)
        words = re.findall(r"[\w.-]+", heading[1]) if heading else []
        key = f"doc {words[-1]}" if words[:1] == ["Doc-tests"] else next(filter(waiting.get, words), "")
        if key in waiting:
            yield from binary.outcomes() if binary else []
            binary = waiting.pop(key)
        elif binary:
            binary.read(line)
    yield from binary.outcomes() if binary else []


def _note_artifact(message: dict[str, Any], waiting: dict[str, _Binary]) -> None:
    target, executable = message["target"], message["executable"]
    if message["profile"]["test"] and executable:
        waiting[os.path.basename(executable)] = _Binary(target["src_path"], executable)
    elif target["doctest"]:
        waiting[f"doc {target['name'].replace('-', '_')}"] = _Binary(target["src_path"], None)
