"""How much of an engine's plan is used, and when it resets."""

from collections.abc import Sequence

from runtime.base import clock
from runtime.engines.plan_window import PlanWindow
from runtime.engines.plans import NEARLY_FULL
from runtime.trace import times
from widgets.spans import Span, Tone, width_of

_CELLS = 10
_GAP: Span = ("   ", "plain")
_DAY = 20 * 3600  # from here on, the time of day alone would be unclear


def meters(windows: Sequence[PlanWindow], room: int) -> list[Span]:
    """Side by side. Where the room is short the bars go, and then all but the fullest window."""
    fullest = [max(windows, key=lambda window: window.used or 0)]
    for shown, cells in ((windows, _CELLS), (windows, _CELLS // 2), (windows, 0), (fullest, 0)):
        row = [span for window in shown for span in (_GAP, *_meter(window, cells))][1:]
        if width_of(row) <= room:
            break
    return row


def _meter(window: PlanWindow, cells: int) -> list[Span]:
    row: list[Span] = [(window.name, "quiet")]
    if window.used is not None:
        tone: Tone = "warn" if window.used >= NEARLY_FULL else "phase"
        full = round(window.used * cells)
        row += [(" " * bool(cells) + "━" * full, tone), ("─" * (cells - full), "quiet")]
        row.append((f" {window.used:.0%}", "warn" if tone == "warn" else "plain"))
    if window.resets_at:
        is_soon = window.resets_at - clock.epoch(clock.stamp()) < _DAY
        when = times.local(clock.stamp(window.resets_at), "%H:%M" if is_soon else "%a %H:%M")
        row.append((f" resets {when}", "quiet"))
    return row
