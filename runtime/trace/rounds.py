"""The ledger of an `improve` run, and its words and its plot, for the terminal and the cockpit alike."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from runtime.base import text
from runtime.trace import queries
from runtime.trace.describe import Tone
from runtime.trace.queries import Query
from runtime.trace.rows import EventRow

Standing = Literal["start", "kept", "no_gain", "refused", "unmeasured", "unchanged"]

_LOOKS: dict[Standing, tuple[str, str, Tone]] = {
    "start": ("●", "start", "plain"),
    "kept": ("●", "kept", "good"),
    "no_gain": ("○", "no gain", "plain"),
    "refused": ("✗", "refused", "warn"),
    "unmeasured": ("✗", "no number", "warn"),
    "unchanged": ("·", "no change", "quiet"),
}
_HEIGHT = 7
_LEGEND = "● kept  ○ no gain  ✗ refused or no number  ─ best so far"


@dataclass(frozen=True)
class Round:
    number: int  # 0 is the project as it was
    standing: Standing
    value: float | None = None  # the median of its readings
    against: float | None = None  # that of the best so far, measured in turns with it
    readings: list[float] = field(default_factory=list)
    idea: str = ""
    why: str = ""  # it was refused, or has no number
    files: list[str] = field(default_factory=list)

    @property
    def is_kept(self) -> bool:
        return self.standing in ("start", "kept")

    @property
    def tone(self) -> Tone:
        return _LOOKS[self.standing][2]

    @property
    def verdict(self) -> str:
        is_apart = self.standing == "no_gain" and self.value != self.against and len({*self.readings}) > 1
        return "no clear gain" if is_apart else _LOOKS[self.standing][1]

    @property
    def words(self) -> str:
        return " ".join(" — ".join(filter(None, [self.idea, self.why])).split())


def figure(value: float | None, unit: str = "") -> str:
    if value is None:
        return "-"
    digits = f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    return digits + " " * (unit not in ("", "%")) + unit


def change(old: float | None, new: float | None) -> str:
    return f"{(new - old) / abs(old):+.1%}" if old and new is not None else ""


def line(entry: Round, unit: str) -> str:
    if not entry.number:
        return f"At the start, the measure is {figure(entry.value, unit)}."
    against = f", {figure(entry.value, unit)} against {figure(entry.against)}" * (entry.value is not None)
    return f"Round {entry.number}: {entry.verdict}{against}. {entry.words}".strip()


class Ledger(NamedTuple):
    command: str
    better: str
    unit: str
    rounds: list[Round]

    @classmethod
    def of(cls, events: Iterable[EventRow]) -> "Ledger | None":
        """A round that a kill made the run play twice counts as it ended last."""
        if not (told := [event["payload"] for event in events]):
            return None
        rounds = {each["round"]["number"]: Round(**each["round"]) for each in told}
        return cls(told[-1]["command"], told[-1]["better"], told[-1]["unit"], [*rounds.values()])

    @property
    def best(self) -> Round:
        return next((each for each in reversed(self.rounds) if each.is_kept), self.rounds[0])

    @property
    def title(self) -> str:
        return f"{text.headline(self.command, 200)} ({self.better} is better)"

    @property
    def summary(self) -> str:
        first, best = self.rounds[0].value, self.best.value
        kept = sum(each.standing == "kept" for each in self.rounds)
        tally = f"{kept} of {text.count(len(self.rounds) - 1, 'round')} kept"
        gain = f" ({change(first, best)})" if first else ""
        return f"{tally}: {figure(first)} → {figure(best, self.unit)}{gain}." if kept else f"{tally}."

    def table(self) -> list[tuple[str, str, Tone]]:
        """For each round, its aligned columns, its words and its tone. The heading comes first."""
        cells = [("#", "VERDICT", "NUMBER", "CHANGE")]
        cells += [
            (str(each.number), each.verdict, figure(each.value), change(each.against, each.value))
            for each in self.rounds
        ]
        a, b, c, d = (max(map(len, column)) for column in zip(*cells, strict=True))
        heads = [f"{row[0]:>{a}}  {row[1]:{b}}  {row[2]:>{c}}  {row[3]:>{d}}  " for row in cells]
        rest = zip(heads[1:], self.rounds, strict=True)
        return [(heads[0], "IDEA", "quiet"), *((head, each.words, each.tone) for head, each in rest)]

    def plot(self, width: int) -> list[str]:
        """The latest rounds that fit. A refused number means nothing, so its round is marked on the axis."""
        points = [None if each.standing == "refused" else each.value for each in self.rounds]
        values = [point for point in points if point is not None]
        low, high = min(values, default=0), max(values, default=0)
        height, labels = _HEIGHT if high > low else 1, (figure(high), figure(low))
        margin = max(map(len, labels))
        room = max(width - margin - 3, 1)
        step = max(min(room // len(self.rounds), 6), 1)
        grid = [[" "] * (len(self.rounds) * step) for _ in range(height)]
        axis, numbers = ["─"] * len(grid[0]), ""

        def row(value: float) -> list[str]:
            return grid[round((high / 2 - value / 2) / (high / 2 - low / 2 or 1) * (height - 1))]

        best = None
        for index, (each, point) in enumerate(zip(self.rounds, points, strict=True)):
            best, at = each.value if each.is_kept else best, index * step
            if best is not None:
                row(best)[at : at + step] = "─" * step
            (axis if point is None else row(point))[at] = _LOOKS[each.standing][0]
            if len(numbers) < at or not at:
                numbers = numbers.ljust(at) + str(each.number)
        shown = slice(max(len(axis) - room, 0), None)
        sides = [labels[0], *[""] * (height - 2), labels[1]][:height]
        lines = [
            f"{side:>{margin}} {'┤' if side else '│'} {''.join(cells[shown])}"
            for side, cells in zip(sides, grid, strict=True)
        ]
        lines += [f"{'':{margin}} └─{''.join(axis[shown])}", f"{'':{margin}}   {numbers[shown]}"]
        return [*(each.rstrip() for each in lines), _LEGEND]

    def as_json(self) -> dict[str, Any]:
        ends = {"start": self.rounds[0].value, "best": self.best.value}
        return {**self._asdict(), **ends, "rounds": [asdict(each) for each in self.rounds]}


def ledger_of(run_id: str) -> Query[Ledger | None]:
    return Ledger.of((yield from queries.events_of_type([run_id], "round")))
