"""The documents of `super_dev`, and what each must hold before the next specialist builds on it."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from runtime.base.markdown import Document, code_spans, label
from runtime.plan.words import key

MOST_PHASES = 12

SECTIONS = {
    "requirements": ("Goal", "Acceptance criteria", "Out of scope"),
    "bdd": (),
    "research": ("Findings", "Sources"),
    "debug": ("Symptom", "Root cause", "Evidence"),
    "assessment": ("Relevant code", "Conventions", "Risks"),
    "design": ("Approach", "Interfaces", "Alternatives"),
    "prototype": ("Question", "Experiment", "Result"),
    "spec": ("Summary",),
}

_DELIVERABLE = re.compile(r"`([^`]+)`(?:[ *]*:[ *]*`([^`]+)`)?")
_SCENARIO = re.compile(r"\W*(?:scenario\W*)?SC\W?\d", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\W*(?:tbd|todo|\{\{.*\}\})?\W*", re.IGNORECASE)

Exists = Callable[[str], bool]


class Phase(NamedTuple):
    title: str
    scenarios: list[str]
    deliverables: list[tuple[str, str]]  # a path, and a text that the file must hold


def ids(prefix: str, text: str) -> list[str]:
    """`SC-1`, also as a test's name has it: `test_sc_01`."""
    numbers = re.findall(rf"(?<![a-z]){prefix}[-_‑]?(\d{{1,4}})(?!\d)", text, re.IGNORECASE)
    return [f"{prefix}-{int(number)}" for number in numbers]


def phases(spec: str) -> list[Phase]:
    found = []
    for title, body in _sections(spec):
        if re.match(r"\W*phase \d", title, re.IGNORECASE):
            listed = re.split(r"deliverables\W*$", body, maxsplit=1, flags=re.IGNORECASE | re.MULTILINE)[1:]
            items = filter(None, map(_DELIVERABLE.match, _items("".join(listed))))
            files = [(posixpath.normpath(item[1].strip()), item[2] or "") for item in items]
            found.append(Phase(title, ids("SC", label(body, "Scenarios") or ""), files))
    return found


def faults(name: str, document: str, earlier: Mapping[str, str], exists: Exists) -> list[str]:
    """`earlier` lacks the documents whose stages were skipped."""
    bodies = {key(title): body for title, body in reversed(_sections(document, code="(code)"))}
    found = [
        f"it needs a section `## {title}` with content"
        for title in SECTIONS[name]
        if _PLACEHOLDER.fullmatch(bodies.get(key(title), ""))
    ]
    if name == "requirements":
        found += _numbered(_criteria(document), "criterion, such as `- AC-1: …`")
    elif name == "bdd":
        found += _scenario_faults(document, _criteria(earlier.get("requirements", "")))
    elif name == "spec":
        found += _phase_faults(phases(document), [each for each, _ in _scenarios(earlier.get("bdd", ""))])
    elif name == "debug" and not any(map(exists, _paths(bodies.get("rootcause", "")))):
        found.append("the root cause names no file of the project, as `path:line` in backticks")
    elif name == "assessment":
        named = [
            path
            for item in _items(bodies.get("relevantcode", ""))
            if item[:1] == "`"
            for path in _paths(item)[:1]
        ]
        found += [
            f"`{path}` is listed as relevant code, but does not exist" for path in named if not exists(path)
        ]
    return [f"{name}.md: {fault}" for fault in found]


def _sections(document: str, code: str = "") -> list[tuple[str, str]]:
    """Each heading, less its number, with all that is under it. `code` stands for each line of code."""
    page = Document(document)
    lines = [code if at in page.code else line for at, line in enumerate(page.prose)]
    return [
        (re.sub(r"^\d+[.)]\s*", "", each.text).strip("* "), "\n".join(lines[at] for at in page.body(each)))
        for each in page.headings
    ]


def _items(text: str) -> list[str]:
    return [item.text.lstrip("*_") for item in Document(text).items()]


def _paths(text: str) -> list[str]:
    return [path for span in code_spans(text) if (path := span.partition(":")[0])]


def _criteria(requirements: str) -> list[str]:
    firsts = (item.partition(" ")[0] for item in _items(requirements))
    return ids("AC", " ".join(word for word in firsts if word.upper().startswith("AC")))


def _scenarios(bdd: str) -> list[tuple[str, str]]:
    """Steps are often in a fence, so here code is read."""
    page = Document(bdd)
    names = {each.line: ids("SC", each.text) for each in page.headings if _SCENARIO.match(each.text)}
    spans = pairwise([*names, len(page.lines)])
    return [(name, page.raw(range(start, stop))) for start, stop in spans for name in names[start][:1]]


def _numbered(found: list[str], what: str) -> list[str]:
    twice = [f"{name} is defined twice" for name, count in Counter(found).items() if count > 1]
    return twice if found else [f"it has no {what}"]


def _scenario_faults(bdd: str, criteria: list[str]) -> Iterator[str]:
    scenarios, covered = _scenarios(bdd), set[str]()
    yield from _numbered([name for name, _ in scenarios], "scenario, such as `## SC-1 — …`")
    for name, body in scenarios:
        for step in ("Given", "When", "Then"):
            if not re.search(rf"^\W*{step}\b.*\w", body, re.IGNORECASE | re.MULTILINE):
                yield f"{name} has no `{step}` step"
        covered.update(ids("AC", label(body, "Covers") or ""))
    yield from _coverage(criteria, covered, "no scenario's `Covers:` line")


def _phase_faults(found: list[Phase], scenarios: list[str]) -> Iterator[str]:
    if not 1 <= len(found) <= MOST_PHASES:
        yield f"it needs 1 to {MOST_PHASES} phases, such as `## Phase 1 — …`, and has {len(found)}"
    for phase in found:
        if not phase.deliverables:
            yield f"{phase.title} lists no path in backticks under `Deliverables:`"
        for path, _ in phase.deliverables:
            if path.partition("/")[0] in ("", ".", ".."):
                yield f"the deliverable `{path}` is no path from the project's root"
    covered = {name for phase in found for name in phase.scenarios}
    yield from _coverage(scenarios, covered, "no phase's `Scenarios:` line")


def _coverage(defined: list[str], covered: set[str], place: str) -> list[str]:
    unknown = sorted(covered.difference(defined)) if defined else []
    missing = (f"{name} is in {place}" for name in defined if name not in covered)
    return [*missing, *(f"{name} is named, but was never defined" for name in unknown)]
