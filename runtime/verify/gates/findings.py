"""What a linter or a type checker finds now that it did not find at the start."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from runtime.base import text
from runtime.verify.runners.results import CheckResult

_PLACE = re.compile(r"\w:\d+\b|\(\d+,\d+\)")
_QUOTED_SOURCE = re.compile(r"[\s>]*\d*\s*[|│]")


def added(start: CheckResult, now: CheckResult, changed: Sequence[str]) -> list[str]:
    """Numbers are left out of the comparison, since an edit moves the findings below it."""
    known = Counter(re.sub(r"\d+", "", line) for line in named(start, changed))
    found = []
    for line in named(now, changed):
        known[key := re.sub(r"\d+", "", line)] -= 1
        if known[key] < 0:
            found.append(line)
    return found


def named(result: CheckResult, changed: Sequence[str]) -> Iterator[str]:
    lines = text.printable(f"{result.stdout}\n{result.stderr}").split("\n")
    for before, line in zip(["", *lines], lines, strict=False):
        if not _QUOTED_SOURCE.match(line) and (_PLACE.search(line) or any(path in line for path in changed)):
            # ruff and cargo give the place on a line of its own, below the message.
            yield " ".join(f"{before if line.lstrip().startswith('-->') else ''} {line}".split())
