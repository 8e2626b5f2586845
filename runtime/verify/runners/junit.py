"""Results from the JUnit XML files that a command writes."""

import glob
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from runtime.verify.runners.reports import UNFINISHED, Case, Report, relative
from runtime.verify.runners.results import ASSERTION, Status

_USUAL = {
    "test-results": "**/*.xml",
    "test-reports": "**/*.xml",
    "reports": "**/*.xml",
    "target": "*-reports/*.xml",  # surefire and failsafe
    "build": "test-results/**/*.xml",
}
_MODULE_DEPTH = 2
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")
_WHOLE_CLASS = ("", "classMethod", "initializationError")
_CLASS = re.compile(r"(?:\w+\.)*[A-Z][\w$]*")
_SUITES = ("testsuites", "testsuite")


class JunitWatch:
    """Made before the command runs, so that the files it writes can be told from older ones."""

    def __init__(self, cwd: Path, seen_cwd: Path, command: str, pattern: str | None) -> None:
        self._cwd, self._seen_cwd = cwd, seen_cwd
        named = [word for word in re.split(r"""[\s=:,;&|<>()'"]""", command) if word.endswith(".xml")]
        quoted = re.findall(r"""['"]([^'"=]+\.xml)['"]""", command)
        self._patterns = [*named, *quoted, *([pattern, f"{pattern}/**/*.xml"] if pattern else [])]
        self._before = self._stamps()

    def fresh_reports(self, known: list[Report]) -> list[Report]:
        """The new files, without those that repeat what a runner has reported directly."""
        names = {_last_word(case.parts[-1]) for report in known for case in report.cases}
        reports = []
        for path, stamp in sorted(self._stamps().items()):
            if stamp == self._before.get(path):
                continue
            try:
                report = parse_junit(path.read_bytes(), relative(str(path), self._cwd), self._seen_cwd)
            except OSError:
                continue
            if report is None:
                continue
            repeated = sum(_last_word(case.parts[-1]) in names for case in report.cases)
            if not known or repeated * 2 < len(report.cases):
                reports.append(report)
        return reports

    def _stamps(self) -> dict[Path, tuple[int, int, int]]:
        paths = list(_usual_files(self._cwd, _MODULE_DEPTH))
        for pattern in self._patterns:
            paths += [self._cwd / name for name in glob.glob(pattern, root_dir=self._cwd, recursive=True)]
        stats = {path.resolve(): path.stat() for path in paths if os.path.isfile(path)}
        return {path: (stat.st_mtime_ns, stat.st_size, stat.st_ino) for path, stat in stats.items()}


def _usual_files(folder: Path, depth: int) -> Iterator[Path]:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    if any(entry.name in _BUILD_FILES for entry in entries):  # its modules may have modules
        depth = _MODULE_DEPTH
    for entry in entries:
        if entry.name.endswith(".xml"):
            yield Path(entry)
        elif entry.name in _USUAL:
            yield from Path(entry).glob(_USUAL[entry.name])
        elif (
            depth and entry.is_dir(follow_symlinks=False) and not entry.name.startswith((".", "node_modules"))
        ):
            yield from _usual_files(Path(entry), depth - 1)


def _last_word(name: str) -> str:
    # JUnit reporters put a test's suites before its name, each with a separator of its own.
    return re.split(r"[\s/]|::", name.strip())[-1]


def parse_junit(data: bytes, label: str, cwd: Path) -> Report | None:
    """None for XML of another kind. A report that breaks off keeps its cases and gains a broken one."""
    report = None
    suites: list[str] = []
    try:
        for event, element in ElementTree.iterparse(io.BytesIO(data), ("start", "end")):
            tag = _tag(element)
            if report is None:
                if tag not in _SUITES:
                    return None
                report = Report("junit")
            if tag == "testsuite":
                suites = [*suites, element.get("name", "")] if event == "start" else suites[:-1]
            elif tag == "testcase" and event == "end":
                if case := _case(element, suites, cwd):
                    report.cases.append(case)
                element.clear()
    except (ElementTree.ParseError, ValueError, LookupError):  # the last two: an unknown encoding
        if report:
            report.cases.append(Case((label, "junit", UNFINISHED), "broken"))
    return report


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _case(element: ElementTree.Element, suites: list[str], cwd: Path) -> Case | None:
    name = element.get("name", "")
    marks = {_tag(child) for child in element}
    status: Status = "passed"
    if marks & {"failure", "error"}:
        status = "failed"
    elif "skipped" in marks or element.get("status") in ("notrun", "disabled", "skipped"):
        status = "skipped"
    # node:test lists a file in which no test ran as if it were a test.
    if re.search(r"\.[cm]?[jt]s$", name) and os.path.isfile(cwd / name):
        return Case((relative(name, cwd),), "broken") if status == "failed" else None
    # Maven and Gradle do the same with a class whose set-up failed.
    owner = element.get("classname", "")
    if status == "failed" and _CLASS.fullmatch(owner) and name in (*_WHOLE_CLASS, owner):
        return Case((owner,), "broken")
    if not name:
        return None
    places = [
        relative(place, cwd) for place in (element.get("file", ""), *suites, element.get("classname", ""))
    ]
    return Case((*dict.fromkeys(filter(None, places)), name), status, _cause(element))


def _cause(case: ElementTree.Element) -> str:
    """Maven keeps `failure` for assertions. Gradle and others use it for any exception, and name the type."""
    for child in case:
        if _tag(child) in ("failure", "error"):
            kind, opening = child.get("type", ""), child.get("message", "")[:20]
            if _tag(child) == "failure" and re.search(r"assert|\bexpect|comparison", kind or opening, re.I):
                return ASSERTION
            return kind or ("error" if _tag(child) == "error" else "")
    return ""
