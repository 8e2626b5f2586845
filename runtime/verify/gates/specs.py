"""A brief's promise to a spec: tests that cover its ids, and closing the spec with its last task."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from runtime.base.markdown import label
from runtime.plan import rewrite
from runtime.plan.page import Page
from runtime.plan.plan import Plan
from runtime.plan.values import Spec, numbers

_ID = re.compile(r"\b[A-Z]{1,4}-\d+\b", re.IGNORECASE)
_MARKER = re.compile(r"spec:\s*(\d{1,4})\s+covers:([^\r\n]*)", re.IGNORECASE)


class Promise(NamedTuple):
    spec: int
    ids: list[str]


def promise(brief: str) -> Promise | None:
    match = re.match(r"(\d{1,4})\b(.*)", label(brief, "Spec") or "")
    return Promise(int(match[1]), _ID.findall(match[2].upper())) if match else None


def uncovered(promised: Promise, tests: Iterable[str]) -> list[str]:
    markers = (
        marker for test in tests for marker in _MARKER.findall(test) if int(marker[0]) == promised.spec
    )
    covered = {name for _, names in markers for name in _ID.findall(names.upper())}
    return [
        f"no test carries the marker `spec:{promised.spec:04} covers:{name}`"
        for name in promised.ids
        if name not in covered
    ]


def still_open(spec: Spec, delivered: int | None, plan: Plan) -> str | None:
    """Why the spec cannot close yet."""
    if not spec.tasks:
        return "it lists no tasks"
    waiting = [number for number in spec.tasks if number != delivered and not plan.done_of((number,))]
    return f"it waits for {numbers(waiting)}" if waiting else None


def closed(spec: str, today: str, run_id: str) -> str:
    entry = f"- Delivery Gate: passed — {today} — FDA {run_id}: its last task is delivered"
    page = Page(re.sub(r"(\bUpdated:\s*)\d{4}-\d\d-\d\d", rf"\g<1>{today}", spec, count=1))
    title = next((heading.last for heading in page.headings), -1)
    page = Page(rewrite.with_label(page, page.fields(page.whole), "status", "done", title))
    if (log := page.section("Gate log")) is None:
        return page.appended(["## Gate log", "", entry])
    last = page.trimmed(log).stop - 1
    return page.edited({last: [page.lines[last], entry]})
