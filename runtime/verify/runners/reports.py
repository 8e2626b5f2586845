"""Reading what the reporters wrote, and giving each case an id. `reporters/__init__.py` has the format."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

from runtime.base.text import printable
from runtime.verify.runners import tap
from runtime.verify.runners.results import Status

UNFINISHED = "(did not finish)"


class Case(NamedTuple):
    parts: tuple[str, ...]  # file or package, suites, name
    status: Status
    cause: str = ""


@dataclass
class Report:
    """What one process of one runner said."""

    runner: str
    cases: list[Case] = field(default_factory=list)
    argv: list[str] = field(default_factory=list)  # with the next two, how it was started
    cwd: str = ""
    env: dict[str, str] = field(default_factory=dict)
    is_in_turn: bool = False  # one file of tests at a time, so the order of the cases means something


def read_reports(folder: Path, cwd: Path) -> list[Report]:
    # A report's name starts with its time, so chained commands keep their order.
    found = (parse_report(path.read_bytes(), cwd) for path in sorted(folder.glob("*.jsonl")))
    return [report for report in found if report]


def parse_report(data: bytes, cwd: Path) -> Report | None:
    place = cache(lambda path: relative(path, cwd))
    root = f"{cwd.resolve()}/"
    report, origin, finished = None, "", False
    pieces = []
    for line in data.split(b"\n"):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):  # a runner can die in the middle of a line
            continue
        match record:
            case {"runner": str(runner), "path": str(path)} if report is None:
                report, origin = Report(runner), place(path)
            case {"argv": list(argv), "cwd": str(folder), "env": dict(env)} if report:
                report.argv, report.cwd = list(map(str, argv)), folder
                report.env = {name: str(value) for name, value in env.items()}
            case {"in_turn": bool(value)} if report:
                report.is_in_turn = value
            case {"finished": bool(value)}:
                finished = value
            case {"tap": str(piece)}:
                pieces.append(piece)
            case {"path": str(path), "names": list(names), "status": status} if report:
                if status in get_args(Status):
                    # A parametrised test can have the project's own path in its name.
                    names = [str(name).replace(root, "") for name in names]
                    report.cases.append(Case((place(path), *names), status, str(record.get("cause", ""))))
    if report and pieces:
        points, finished = tap.parse("".join(pieces).replace(root, ""))
        report.cases += [Case((origin, *names), status, cause) for names, status, cause in points]
    if report and not finished:
        report.cases.append(Case((origin, report.runner, UNFINISHED), "broken"))
    return report


def printed_tap(output: str) -> list[Report]:
    """The TAP that a runner without a reporter, such as bats, has printed."""
    if points := tap.of_prove(output):
        return [Report("tap", [Case(*point) for point in points])]
    if not tap.is_tap(output):
        return []
    points, finished = tap.parse(output)
    cases = [Case(*point) for point in points]
    return [Report("tap", cases + [Case((".", "tap", UNFINISHED), "broken")] * (not finished))]


def relative(path: str, cwd: Path) -> str:
    """An absolute path as seen from `cwd`. Anything else, such as a package's name, stays as it is."""
    path = printable(path)
    if not os.path.isabs(path):
        return path
    for root in (cwd.resolve(), cwd.absolute()):
        if Path(os.path.normpath(path)).is_relative_to(root):
            return os.path.relpath(path, root)
    return os.path.relpath(path, cwd.resolve())


def merge(reports: Iterable[Report]) -> dict[str, Case]:
    """All cases by id. The second case of the same name ends in ` #2`."""
    merged: dict[str, Case] = {}
    seen: Counter[str] = Counter()
    for report in reports:
        for found in report.cases:
            case = name = printable("::".join(filter(None, found.parts))).replace("\n", " ")
            while case in merged:
                seen[name] += 1
                case = f"{name} #{seen[name] + 1}"
            merged[case] = found
    return dict(sorted(merged.items()))
