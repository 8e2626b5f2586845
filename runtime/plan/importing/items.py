"""What each format is read into."""

from dataclasses import dataclass, field

from runtime.base.errors import ImpError
from runtime.plan.values import Criterion, Status


@dataclass(eq=False)
class Phase:
    name: str
    goal: str = ""
    done_when: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Item:
    id: str  # as the file has it; empty if it has none
    place: str  # such as `line 12`
    title: str
    status: Status = "pending"
    details: list[str] = field(default_factory=list)  # paragraphs
    criteria: list[Criterion] = field(default_factory=list)
    proof: str = ""
    priority: str = ""
    complexity: str = ""
    budget: float | None = None
    retries: int | None = None
    needs: list[str] = field(default_factory=list)  # the ids that it says it depends on
    wave: int | None = None  # neighbours in one wave run side by side, after all before them. None: no order.
    phase: Phase | None = None
    url: str = ""  # of an issue
    parent: "Item | None" = None  # a subtask is no task here, but its dependencies count


@dataclass
class Listing:
    format: str
    items: list[Item]
    scope: str = ""  # tells apart the plans that one path holds, at once or over time
    notes: list[str] = field(default_factory=list)
    design: str = ""  # the text of a document on which all its tasks rest


class Unreadable(ImpError):
    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}" if place else problem)
        self.place, self.problem = place, problem


def line_at(text: str, offset: int) -> str:
    return f"line {text.count(chr(10), 0, offset) + 1}"
