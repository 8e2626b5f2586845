"""Single lines that several views of a run share."""

from runtime.base import text
from runtime.trace import times
from runtime.trace.describe import MARKS, describe
from runtime.trace.rows import EventRow
from widgets.spans import Line, Row, Span
from widgets.stages import PHASE_MARKS
from widgets.values import Detail

INDENT: Row = [("  ", "plain")]


def event_line(event: EventRow) -> Line | None:
    try:
        said = describe(event)
    except (AttributeError, KeyError, TypeError, ValueError):
        # One odd event must not hide the rest of a run.
        return Line(f"? unreadable {event['type']} event", "warn")
    if said is None:
        return None
    time: Span = (f"{times.local(event['started_at'], '%H:%M:%S')} ", "quiet")
    gap = "" if said.tone == "phase" else "  "
    return Line(said.text, said.tone, (time, (f"{gap}{MARKS[said.tone]} ", said.tone)), said.tone != "quiet")


def verdict_line(passed: bool, words: str, detail: Detail, phase_id: str) -> Line:
    sign, tone = PHASE_MARKS["success" if passed else "fail"]
    phase = next((phase["name"] for phase in detail.progress.phases if phase["phase_id"] == phase_id), "")
    return Line(text.headline(words, 400), tone, [(f"{sign} ", tone), (f"{phase}  ", "strong")])
