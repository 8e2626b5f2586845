"""A check's report as text, Markdown and SARIF."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from runtime.actions.check.values import Finding, GateResult, Report
from runtime.audits import sarif
from runtime.base import text
from runtime.trace.describe import MARKS, Tone
from runtime.trace.words import of_gate

MOST_LISTED = 50  # of one gate; JSON and SARIF have all
_OUTPUT = 3000  # characters


def lines(report: Report) -> Iterator[tuple[str, Tone]]:
    width = max(map(len, [*(gate.name for gate in report.gates), *report.not_run]), default=0)
    yield report.title, "phase"
    for gate in report.gates:
        yield f"{MARKS[gate.tone]} {gate.name:{width}}  {gate.summary}", gate.tone
        yield from ((f"    {_one_line(each)}", "plain") for each in _listed(report, gate))
        yield from ((f"    │ {line}".rstrip(), "quiet") for line in _output(gate).splitlines())
    yield from ((f"· {name:{width}}  not run: {why}", "quiet") for name, why in report.not_run.items())
    yield from ((f"! {warning}", "warn") for warning in report.warnings)
    yield report.verdict[1], report.verdict[0]


def markdown(report: Report) -> str:
    tone, verdict = report.verdict
    rows = [(MARKS[gate.tone], gate.name, gate.summary) for gate in report.gates]
    rows += [("·", name, f"not run: {why}") for name, why in report.not_run.items()]
    table = [f"| {mark} | {name} | " + _code(said).replace("|", "│") + " |" for mark, name, said in rows]
    parts = [f"## {MARKS[tone]} imp check: {verdict}", _code(report.title)]
    parts += ["\n".join(["| | Gate | Result |", "|---|---|---|", *table])] * bool(table)
    for gate in report.gates:
        listed, output = _listed(report, gate), _output(gate)
        body = [text.bullets(map(_code, listed)), output and text.fenced(output, "text")]
        parts += [f"### {gate.name}", *filter(None, body)] if any(body) else []
    if warnings := report.warnings:
        parts += ["### Warnings", text.bullets(map(_code, warnings))]
    return "\n\n".join(parts)


def as_sarif(report: Report) -> dict[str, Any]:
    def result(rule: str, level: str, said: str, path: str, line: int, last: int = 0) -> sarif.Result:
        """Code scanning refuses a result without a place, so such a one goes to the first changed file."""
        path = posixpath.normpath(report.prefix + (path or report.files[0]))
        return sarif.Result(rule, level, said, path, line or 1, last)

    results = []
    for gate in report.gates:
        if gate.name == "evidence" and report.evidence.places:
            for place in report.evidence.places:
                level = "note" if place.state == "untried" else "warning" if gate.ok else "error"
                if place.state != "proven":
                    said = text.sentence(f"{place.state}: {place.note}")
                    results.append(
                        result(gate.name, level, said, place.path, place.lines[0], place.lines[-1])
                    )
        elif gate.tone != "good":
            level = "warning" if gate.ok else "error"
            for each in gate.findings or [Finding(message=gate.summary)]:
                results.append(result(gate.name, level, each.message, each.path, each.line))
    help_ = "Run `imp check` to see the whole report."
    rules = [
        sarif.Rule(gate.name, f"imp's gate on {of_gate(gate.name)}", help_, "error") for gate in report.gates
    ]
    return sarif.document("imp check", rules, results)


def _listed(report: Report, gate: GateResult) -> list[str]:
    found = [*map(str, gate.findings)] if gate.name == "test" or not _output(gate) else []
    if gate.name == "evidence":
        found += [*map(str, report.evidence.having("unproven")), *report.evidence.notes]
        found += [f"{place.where}: not tried; {place.note}" for place in report.evidence.having("untried")]
    rest = len(found) - MOST_LISTED
    return found[:MOST_LISTED] + [f"and {rest} more, which --json lists"] * (rest > 0)


def _output(gate: GateResult) -> str:
    """A tool's own words say more than its findings do, unless they would be cut."""
    is_needed = gate.name == "test" or not gate.findings or len(gate.output) <= _OUTPUT
    return text.printable(text.shorten(gate.output.strip(), _OUTPUT)) * is_needed


def _one_line(words: str) -> str:
    return " ".join(text.printable(words).split())


def _code(words: str) -> str:
    """Only in a code span do forges leave links, mentions and issue numbers alone."""
    words = _one_line(words)
    ticks = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    return f"{ticks} {words} {ticks}" if "`" in words else f"`{words}`"
