"""Stands in for `go test`: asks for JSON events, reports them, and prints what plain `go test` would."""

import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from runtime.verify.runners.reporters.writer import Outcome, Writer, exit_code, forward

_STATUSES = {"pass": "passed", "fail": "failed", "skip": "skipped"}


def main(args: list[str]) -> int:
    start = _after_folder_flag(args, 0)
    own = args[: args.index("-args")] if "-args" in args else args
    flags = {
        word.lstrip("-").removeprefix("test.").partition("=")[0]
        for word in [*own, *os.environ.get("GOFLAGS", "").split()]
        if word.startswith("-") and not word.endswith("=false")
    }
    if args[start : start + 1] != ["test"] or flags & {"c", "n", "list", "h", "help"}:
        os.execvp("go", ["go", *args])

    writer = Writer("go test", ["go", *args])
    at = _after_folder_flag(args, start + 1)
    # A count turns the test cache off. The command's own flags come later, and win.
    added = ["-json"] if "count" in flags else ["-json", "-count=1"]
    with subprocess.Popen(["go", *args[:at], *added, *args[at:]], stdout=subprocess.PIPE) as go:
        assert go.stdout
        if "json" in flags:  # the caller reads the events too
            outcomes = read_events(_forwarded(go.stdout), lambda _: None, verbose=True)
        else:
            outcomes = read_events(go.stdout, forward, verbose=bool(flags & {"v", "bench", "fuzz"}))
        for outcome in outcomes:
            writer.case(outcome)
    if go.returncode >= 0:
        writer.finish()
    return exit_code(go.returncode)


def _after_folder_flag(args: list[str], at: int) -> int:
    """`-C DIR` must stay the first flag."""
    flag = args[at] if at < len(args) else ""
    return at + 2 if flag in ("-C", "--C") else at + flag.startswith(("-C=", "--C="))


def _forwarded(lines: Iterable[bytes]) -> Iterator[bytes]:
    for line in lines:
        forward(line)
        yield line


class _Package:
    def __init__(self) -> None:
        self.running: set[str] = set()
        self.output: list[tuple[str, str]] = []  # test, text
        self.quiet: set[str] = set()  # tests that passed or were skipped
        self.failed = False

    def readable(self) -> bytes:
        kept = [text for test, text in self.output if test not in self.quiet and not text.startswith("=== ")]
        return "".join(text for text in kept if text != "PASS\n").encode(errors="replace")

    def cause(self, test: str) -> str:
        """go prints a subtest's panic under the name of its parent."""
        family = test.partition("/")[0]
        said = (text for name, text in self.output if name.partition("/")[0] == family)
        return "panic" if any(text.startswith("panic: ") for text in said) else "assertion"

    def cut_short(self) -> bool:
        """go also says "ok" of a binary that exits with 0 before it has come to its own "PASS"."""
        said_ok = any(text.startswith("ok  \t") for _, text in self.output)
        return said_ok and not any(text.endswith("PASS\n") for _, text in self.output)


def read_events(lines: Iterable[bytes], show: Callable[[bytes], object], verbose: bool) -> Iterator[Outcome]:
    packages: defaultdict[str, _Package] = defaultdict(_Package)
    for line in lines:
        try:
            event = json.loads(line)
            action, name, test, text = (
                str(event.get(key, "")) for key in ("Action", "Package", "Test", "Output")
            )
        except (ValueError, AttributeError, RecursionError):
            show(line)
            if unbuilt := re.match(rb"FAIL\s+(\S+) \[\w+ failed\]", line):  # plain text before Go 1.24
                yield Outcome(unbuilt[1].decode(errors="replace"), [], "broken")
            continue
        if verbose or not name:
            show(text.encode(errors="replace"))
        if not name:
            continue
        package = packages[name]
        if action == "output":
            package.output.append((test, text))
        elif action == "run" and not test.startswith("Benchmark"):
            package.running.add(test)
        elif action in _STATUSES and test:
            package.running.discard(test)
            if action == "fail":
                package.failed = True
            else:
                package.quiet.add(test)
            cause = package.cause(test) if action == "fail" else ""
            yield Outcome(name, test.split("/"), _STATUSES[action], cause)
        elif action in _STATUSES:
            del packages[name]
            if not verbose:
                show(package.readable())
            if (
                package.running
                or (action == "pass" and package.cut_short())
                or (action == "fail" and not package.failed)
            ):
                yield Outcome(name, [], "broken")
