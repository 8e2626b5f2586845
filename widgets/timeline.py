"""A run's phases as bars, in a lane for each agent."""

from runtime.base import text
from runtime.trace import times
from runtime.trace.rows import PhaseRow
from widgets.spans import Line, Span, column, cut, width_of
from widgets.stages import PHASE_MARKS

_NAME, _TOTAL = 10, 8


def lanes(phases: list[PhaseRow], now: str, width: int) -> list[Line]:
    """Phases stand end to end, so the hours before a resume take no room. Each gets at least its mark."""
    room = max(width - _NAME - 2 - _TOTAL, 1)
    phases = [phase for phase in phases if phase["kind"] != "engineer"][-room:]
    spans = [times.of_phase(phase, now) or 0 for phase in phases]
    spare, total = room - len(phases), sum(spans) or 1
    bars: dict[str, list[Span]] = {}
    spent: dict[str, float] = {}
    start, elapsed = 0, 0.0
    for number, (phase, span) in enumerate(zip(phases, spans, strict=True), 1):
        elapsed += span
        end, owner = number + round(spare * elapsed / total), phase["owner"] or ""
        sign, tone = PHASE_MARKS.get(phase["state"], PHASE_MARKS["fail"])
        label = cut([(f"{sign} {phase['name']} ", tone)], width)
        label = label if width_of(label) <= end - start else [(sign, tone)]
        bar = bars.setdefault(owner, [])
        bar += [
            ("·" * (start - width_of(bar)), "quiet"),
            *label,
            ("━" * (end - start - width_of(label)), tone),
        ]
        start, spent[owner] = end, spent.get(owner, 0) + span
    return [
        Line(
            f"{text.duration(spent[owner]):>{_TOTAL}}",
            lead=[*column(owner, _NAME, "strong"), *bar, ("·" * (room - width_of(bar)), "quiet")],
            wraps=False,
        )
        for owner, bar in bars.items()
    ]
