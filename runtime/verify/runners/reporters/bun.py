"""Runs `bun test` with its JUnit reporter, which leaves its usual output as it is."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from xml.etree import ElementTree

from runtime.verify.runners.reporters.writer import Outcome, Writer, exit_code

_OUTFILE = "--reporter-outfile"


def main(args: list[str]) -> int:
    usage = subprocess.run(["bun", "test", "--help"], capture_output=True, check=False)
    if _OUTFILE.encode() not in usage.stdout + usage.stderr or {"-h", "--help"} & set(args):
        os.execvp("bun", ["bun", *args])
    writer = Writer("bun", ["bun", *args])
    words = [part for word in args for part in word.split("=", 1)]
    with tempfile.TemporaryDirectory() as scratch:
        if not (file := dict(pairwise(words)).get(_OUTFILE)):
            file, at = os.path.join(scratch, "junit.xml"), args.index("test") + 1
            args = [*args[:at], "--reporter=junit", f"{_OUTFILE}={file}", *args[at:]]
        elif os.path.isfile(file):
            os.unlink(file)  # an older run's
        code = exit_code(subprocess.call(["bun", *args]))
        try:
            suites = ElementTree.parse(file).getroot()
        except (OSError, ElementTree.ParseError):  # a test has ended the process
            return code
    for suite in suites:
        for outcome in _outcomes(suite, []):
            writer.case(outcome)
        if code and not len(suite):  # a file that did not load looks like one without tests
            writer.case(Outcome(os.path.abspath(suite.get("name", "")), [], "broken"))
    writer.finish()
    return code


def _outcomes(suite: ElementTree.Element, names: list[str]) -> Iterator[Outcome]:
    """The outermost suite is the file, and those within it are `describe` blocks."""
    for child in suite:
        name = child.get("name", "")
        if child.tag == "testsuite":
            yield from _outcomes(child, [*names, name])
        elif child.tag == "testcase":
            path = os.path.abspath(child.get("file") or suite.get("name", ""))
            if (failure := child.find("failure")) is not None:
                kind = failure.get("type", "")
                yield Outcome(path, [*names, name], "failed", "assertion" if "Assertion" in kind else kind)
            else:
                yield Outcome(path, [*names, name], "passed" if child.find("skipped") is None else "skipped")
