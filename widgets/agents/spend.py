"""The ledger's rows: one for each model, and a bar for each day."""

from runtime.base import text
from runtime.trace import times
from runtime.trace.ledger import Day
from runtime.trace.rows import LedgerRow
from runtime.trace.spent import Spent
from widgets.spans import Row, Span, spread

WIDE = 66  # columns from which a model has its runs and last use, and a day both bars


def model_row(row: LedgerRow, width: int) -> list[Row]:
    figures: list[Span] = [
        (f"{Spent.of(row).tokens_text:>8}", "plain"),
        (f"{Spent.of(row).cost_text:>9}", "strong"),
    ]
    if width >= WIDE:
        used = times.local(row["last_used"], "%m-%d") if row["last_used"] else ""
        figures = [(f"{text.count(row['runs'], 'run'):>10}", "quiet"), *figures, (f"{used:>7}", "quiet")]
    return [
        spread([(f"{row['engine']} ", "quiet"), (str(row["model"]) or "(default)", "plain")], figures, width)
    ]


def day_row(day: Day, most_tokens: int, most_cost: float, width: int) -> list[Row]:
    """Some engines report no cost. So tokens have a bar too, or the only one if nothing has a cost."""
    series = [
        (day.spent.cost, most_cost, day.spent.cost_text),
        (day.spent.tokens, most_tokens, day.spent.tokens_text),
    ]
    if width < WIDE:
        series = [series[0 if most_cost else 1]]
    label = day.day.strftime("%a %m-%d" if width > 40 else "%m-%d")
    room = (width - len(label)) // len(series) - 10
    row: list[Span] = [(label, "quiet")]
    for value, most, figure in series:
        row += [
            (f"{figure:>9} ", "plain" if value else "quiet"),
            (bar(value, most, room).ljust(room), "phase"),
        ]
    return [row]


def bar(value: float, most: float, cells: int) -> str:
    """Anything above zero shows."""
    return "▆" * round(value / most * cells) or "▖" if value > 0 else ""
