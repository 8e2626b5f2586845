"""Spend by model and by day, kept up to date by reading only the events that are new."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from runtime.trace import queries
from runtime.trace.queries import Query
from runtime.trace.rows import LedgerRow
from runtime.trace.spending import SUMS, prompts
from runtime.trace.spent import Spent, total

MOST_DAYS = 366

_NEW = f"""SELECT engine, model, date(started_at, 'localtime') AS day, {SUMS},
    group_concat(DISTINCT fda_id) AS runs FROM {{}} GROUP BY engine, model, day"""


class Day(NamedTuple):
    day: date  # in the user's time zone
    spent: Spent


@dataclass
class _Sum:
    spent: Spent = field(default_factory=Spent)
    last_used: str = ""
    runs: set[str] = field(default_factory=set)


class Tally:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._position = 0
        self._last_event: str | None = None
        self._models: defaultdict[tuple[str, str], _Sum] = defaultdict(_Sum)
        self._days: dict[date, Spent] = {}

    def models(self) -> list[LedgerRow]:
        """The same rows as `imp models`."""
        rows = [
            LedgerRow(
                engine=engine,
                model=model,
                runs=len(each.runs),
                tokens=each.spent.tokens,
                cost=round(each.spent.cost, 6),
                estimated_cost=round(each.spent.estimated_cost, 6),
                uncounted=each.spent.uncounted,
                unpriced=each.spent.unpriced,
                last_used=each.last_used,
            )
            for (engine, model), each in self._models.items()
        ]
        return sorted(rows, key=lambda row: -row["tokens"])

    def days(self) -> list[Day]:
        """From the last day with any spend back to the first, idle days included."""
        if not self._days:
            return []
        last = max(self._days)
        days = (last - timedelta(back) for back in range(min((last - min(self._days)).days + 1, MOST_DAYS)))
        return [Day(day, self._days.get(day, Spent())) for day in days]

    def catch_up(self) -> Query[bool]:
        """Returns whether any figure may have changed."""
        is_another_trace = self._last_event != (yield from _event_at(self._position))
        if is_another_trace:
            self.forget()
        end = yield from queries.last_position()
        spend = yield from prompts("e.rowid BETWEEN ? AND ?", by_index=not self._position)
        rows = yield _NEW.format(spend), (self._position + 1, end)
        self._position, self._last_event = end, (yield from _event_at(end))
        for row in rows:
            each, spent = self._models[row["engine"], row["model"]], Spent.of(row)
            each.spent = total([each.spent, spent])
            each.last_used = max(each.last_used, row["last_used"] or "")
            each.runs.update((row["runs"] or "").split(","))
            if row["day"]:
                day = date.fromisoformat(row["day"])
                self._days[day] = total([self._days.get(day, Spent()), spent])
        return is_another_trace or bool(rows)


def _event_at(position: int) -> Query[str | None]:
    rows = yield "SELECT event_id FROM events WHERE rowid = ?", (position,)
    return rows[0]["event_id"] if rows else None
