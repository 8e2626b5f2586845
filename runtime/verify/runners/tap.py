"""Reading the Test Anything Protocol, with the subtests of its version 14."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from runtime.verify.runners.results import ASSERTION, Status

Found = tuple[tuple[str, ...], Status, str]  # names, status and cause

_POINT = re.compile(r"(not )?ok(?: +\d+)?(?: +-)?(?: +((?:\\.|[^\\#])*?))?(?:\s*#\s*(.*?))?( \{)?\s*")
_PLAN = re.compile(r"1\.\.(\d+)\s*(?:#.*)?")
_ERROR = re.compile(r"type: (\w*Error)")
_PROVED = re.compile(r"^ok(?: +[\d.<]+ m?s\b.*)?\r?$", re.M)
_DEEPEST = 200  # spaces


@dataclass
class _Point:
    name: str
    status: Status
    children: "list[_Point] | None" = None  # None: an assertion, and no subtest
    error: str = ""


@dataclass
class _Level:
    points: list[_Point] = field(default_factory=list)
    planned: int = 0


def is_tap(text: str) -> bool:
    """A line that starts with `ok` is not enough."""
    announced = re.search(r"^(?:TAP version \d+|1\.\.\d+)\s*$", text, re.M)
    return bool(announced and re.search(r"^(?:not )?ok \d+\b", text, re.M))


def parse(text: str) -> tuple[list[Found], bool]:
    """The tests, and whether there are as many as were planned."""
    levels: dict[int, _Level] = defaultdict(_Level)  # by indent
    last = _Point("", "passed")
    yaml_indent, has_plan, bailed, after_point = None, False, False, False
    for line in text.removeprefix("\ufeff").split("\n"):
        body = line.strip()
        indent = len(line) - len(line.lstrip(" "))
        if not body or indent > _DEEPEST:
            continue
        was_after_point, after_point = after_point, False
        if yaml_indent is not None and indent >= yaml_indent:
            if indent == yaml_indent and (error := _ERROR.fullmatch(body)):
                last.error = error[1]
            yaml_indent = None if (indent, body) == (yaml_indent, "...") else yaml_indent
            continue
        yaml_indent = indent if body == "---" and indent and was_after_point else None
        if indent % 4:
            continue
        if body == "}" and levels[indent].points:  # ends a subtest whose result came first
            levels[indent].points[-1].children = levels.pop(indent + 4, _Level()).points
        elif plan := _PLAN.fullmatch(body):
            levels[indent].planned += int(plan[1])  # a command may print several streams
            has_plan |= not indent
        elif match := _POINT.fullmatch(body):
            inner = levels.pop(indent + 4, None)
            name = re.sub(r"\\([\\#])", r"\1", match[2] or "") or "(unnamed)"
            is_idle = re.match("skip|todo", match[3] or "", re.I)
            status: Status = "skipped" if is_idle else "failed" if match[1] else "passed"
            last, after_point = _Point(name, status, inner.points if inner else None), True
            levels[indent].points.append(last)
        bailed |= body.startswith("Bail out!")
    top = levels[0]
    found = [each for point in top.points for each in _tests(point, ())]
    return found, has_plan and not bailed and len(top.points) == top.planned


def of_prove(text: str) -> list[Found]:
    """What Perl's prove printed. Without `-v` it names only files, and each then counts as a test."""
    if not re.search(r"^Files=\d+, Tests=\d+", text, re.M):
        return []
    found: list[Found] = []
    _, *parts = re.split(r"^(?:\[[\d:]+\] )?([^\s#]\S*) \.{2,} ", text, flags=re.M)
    for file, printed in zip(parts[::2], parts[1::2], strict=True):
        lines, verdicts = _PROVED.subn("", printed)
        status: Status = "skipped" if printed.startswith("skipped:") else "passed" if verdicts else "failed"
        tests = [((file, *names), each, cause) for names, each, cause in parse(lines)[0]]
        found += tests or [((file,), status, "")]
        if tests and status == "failed" and all(each != "failed" for _, each, _ in tests):
            found.append(((file,), "broken", ""))
    return found


def _tests(point: _Point, parents: tuple[str, ...]) -> list[Found]:
    """Within a subtest, a plain point is one of its assertions. A skipped one may stand for a test."""
    names, children = (*parents, point.name), point.children or []
    inner = [each for each in children if each.children is not None or each.status == "skipped"]
    failed = [each for each in children if each.children is None and each.status == "failed"]
    cause = (failed or [point])[0].error if point.status == "failed" else ""
    cause = ASSERTION if "Assertion" in cause or (failed and not cause) else cause
    return [*(each for child in inner for each in _tests(child, names)), (names, point.status, cause)]
