"""The views of one run. Each turns the run's detail into lines for a pager."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from runtime.base import text
from runtime.trace import times
from runtime.trace.spent import Spent
from runtime.trace.words import of_gate, of_state
from widgets.report_views import reports, review
from widgets.run_lines import INDENT, verdict_line
from widgets.runs import engine, gauge
from widgets.spans import Line, Row, column, paragraphs
from widgets.stages import PHASE_MARKS
from widgets.timeline import lanes
from widgets.values import Detail


def phases(detail: Detail, now: str) -> list[Line]:
    rows = detail.progress.phases
    name_width = min(max((len(phase["name"]) for phase in rows), default=0), 18)
    lines = []
    for phase in rows:
        sign, tone = PHASE_MARKS.get(phase["state"], PHASE_MARKS["fail"])
        took = "" if (span := times.of_phase(phase, now)) is None else text.duration(span)
        used = detail.spend.get(phase["phase_id"], Spent())
        spent = f"{used.tokens_text:>7} {used.cost_text:>7}" if any(used) else ""
        lead: Row = [
            (f"{sign} ", tone),
            *column(phase["name"], name_width, "strong"),
            *column(of_state(phase["state"]), 7, tone),
            *column(phase["owner"] or "", 10, "quiet"),
            (f"{took:>6} {spent:15}  ", "plain"),
        ]
        note = text.headline(phase["error"] or phase["description"] or "", 300)
        lines.append(Line(note, tone if phase["error"] else "quiet", lead, wraps=False))
    return lines


def checks(detail: Detail) -> list[Line]:
    """The latest round first and its failures first, since those are what one comes to read."""
    lines = []
    rounds = [list(found) for _, found in groupby(detail.checks, lambda check: check.phase_id)]
    for found in reversed(rounds):
        for check in sorted(found, key=lambda check: bool(check.result.get("passed"))):
            get = check.result.get
            result = get("summary") or f"exit {get('returncode')}"
            lines.append(
                verdict_line(bool(get("passed")), f"{result} · {get('command')}", detail, check.phase_id)
            )
            if failed := get("failed"):
                lines += paragraphs(f"failed: {text.listing(list(map(str, failed)), 10)}", "bad", INDENT)
            lines += [*paragraphs(check.output or "(no output)", "plain", INDENT), Line()]
    return lines[:-1]


def gates(detail: Detail) -> list[Line]:
    lines = []
    for gate in detail.gates:
        again = f", attempt {gate['attempt']}" if (gate["attempt"] or 1) > 1 else ""
        lines.append(
            verdict_line(gate["passed"], f"{of_gate(gate['gate'])}{again}", detail, gate["phase_id"])
        )
        for violation in gate["violations"]:
            lines += paragraphs(str(violation), "bad", INDENT)
        for seen in gate["checks"]:
            if isinstance(seen, dict) and seen.get("item") != gate["gate"]:  # else it is a violation again
                said = f"{'✓' if seen.get('ok') else '✗'} {seen.get('item')}  {seen.get('note') or ''}"
                lines += paragraphs(said, "quiet", INDENT)
    return lines


def timeline(detail: Detail, now: str, width: int) -> list[Line]:
    """Who worked when, at what cost, and on which engine."""
    engines = [
        Line(lead=[*column(agent["agent"], 10, "strong"), (f"{engine(agent)}  ", "plain"), *gauge(agent)])
        for agent in detail.progress.agents
    ]
    parts = lanes(detail.progress.phases, now, width), phases(detail, now), engines, detail.switches
    return [line for part in parts if part for line in (*part, Line())][:-1]


def rounds(detail: Detail, width: int) -> list[Line]:
    if not (ledger := detail.ledger):
        return []
    head = [Line(ledger.title, "quiet", [(f"{ledger.summary} ", "strong")], wraps=False)]
    plot = [Line(row, wraps=False) for row in ledger.plot(width)]
    return [
        *head,
        *plot,
        Line(),
        *(Line(words, tone, [(lead, tone)]) for lead, words, tone in ledger.table()),
    ]


def request(detail: Detail) -> list[Line]:
    run = detail.progress.run
    lines = paragraphs(run["request"])
    if run["outcome_reason"]:
        heading = "The agent asks" if run["outcome"] == "blocked" else "Why it ended"
        lines += [Line(), Line(heading, "phase"), *paragraphs(run["outcome_reason"])]
    return lines


class View(NamedTuple):
    lines: Callable[[Detail], list[Line]] | None  # None: it needs more than the trace's rows
    empty: str
    tail: bool = False


VIEWS = {
    "Conversation": View(None, ""),
    "Rounds": View(None, "This run has measured nothing."),
    "Diff": View(None, "Nothing was changed."),
    "Checks": View(checks, "No check has run."),
    "PR": View(None, "This run has no pull request."),
    "Timeline": View(None, "No phase has started."),
    "Gates": View(gates, "No gate has judged this run."),
    "Review": View(review, "No reviewer has looked at this run."),
    "Reports": View(reports, "No agent has reported."),
    "Prompts": View(None, "No prompt was kept."),
    "Request": View(request, "The request is empty."),
    "Events": View(lambda detail: detail.events, "No events.", tail=True),
}
# The rest are details.
MAIN_VIEWS = {
    "Conversation": "Conversation",
    "Rounds": "Rounds",
    "Diff": "Changes",
    "Checks": "Checks",
    "PR": "PR",
}
