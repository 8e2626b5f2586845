"""The final report of a goal."""

from typing import TYPE_CHECKING

from runtime.base import text
from widgets.plan.reader import Sheet
from widgets.plan.sheets import fact
from widgets.spans import Line, Span

if TYPE_CHECKING:
    from runtime.goal.report import Item, Report

MOST_ITEMS = 200  # of one kind: all are wrapped whenever the sheet is shown


def verdict(state: str, report: "Report") -> Span:
    if report.ok:
        return "✓ all built" if report.in_review else "✓ all done", "good"
    return ("✗ not all done", "bad") if state == "finished" else (f"■ {state}", "warn")


def report_sheet(state: str, report: "Report") -> Sheet:
    said, tone = verdict(state, report)
    head = [
        *fact("Result", f"{said} · {report.counts}", tone),
        *fact("Spend", report.spent.words(" · ") or "nothing"),
    ]
    blocked = [each for each in report.blocked if each.key not in report.pending]
    pending = [each for each in report.blocked if each.key in report.pending]
    head += _items("Failed", report.failed, ("✗ ", "bad")) + _items("Blocked", blocked, ("! ", "warn"))
    head += _items("To go", pending, ("○ ", "quiet"))
    head += _items("In review", report.in_review, ("◇ ", "plain"))
    for place, line in enumerate(report.how_to_try):
        head += fact("" if place else "To try it", line)
    return Sheet("The last goal", head + _items("Done", report.done, ("✓ ", "good")))


def _items(label: str, items: "list[Item]", mark: Span) -> list[Line]:
    lines = []
    for place, item in enumerate(items[:MOST_ITEMS]):
        reason = f" — {text.headline(item.reason, 400)}" * bool(item.reason)
        lines += fact("" if place else label, f"{item.key} {item.title}{reason}", "plain", mark)
    return lines + fact("", f"and {len(items) - MOST_ITEMS} more" * (len(items) > MOST_ITEMS), "quiet")
