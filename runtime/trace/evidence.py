"""What the tests show of a change, and the words for it."""

from typing import Literal

from pydantic import BaseModel

from runtime.base import text

State = Literal["proven", "unproven", "untried"]


class Place(BaseModel):
    path: str  # from the project's root
    lines: list[int]  # in the new file
    state: State
    note: str = ""

    @property
    def where(self) -> str:
        first, last = self.lines[0], self.lines[-1]
        return f"{self.path}:{first}" + f"-{last}" * (last > first)

    def __str__(self) -> str:
        return f"{self.where}: {self.note}"


class Evidence(BaseModel):
    verdict: Literal["proven", "unproven", "not_needed"]
    places: list[Place] = []
    tests: list[str] = []  # that fail on the source of the start, and pass now
    notes: list[str] = []  # on new tests that show nothing
    runs: int = 0  # of tests, that it took
    seconds: float = 0

    def having(self, state: State) -> list[Place]:
        return [place for place in self.places if place.state == state]

    @property
    def label(self) -> str:
        """The verdict in a few words, as the commit's trailer has it."""
        unproven, untried = self.having("unproven"), self.having("untried")
        details = [_listing(unproven)] * bool(unproven)
        details += [f"{text.count(len(untried), 'place')} not tried"] * bool(untried)
        return self.verdict.replace("_", " ") + f" ({'; '.join(details)})" * bool(details)

    @property
    def summary(self) -> list[str]:
        """Two lines at most: what is shown, and what is not."""
        if self.verdict == "not_needed":
            return ["No evidence is needed, since no source changed in what it does."]
        shown = (
            f"Tests notice {len(self.having('proven'))} of {text.count(len(self.places), 'changed place')}"
        )
        if self.tests:
            shown += f"; {text.count(len(self.tests), 'test')} would fail without the change"
        rest = [
            f"{lead}: {_listing(places)} ({places[0].note})."
            for lead, places in (("Unproven", self.having("unproven")), ("Not tried", self.having("untried")))
            if places
        ]
        return [f"{shown}.", " ".join(rest) or "All of it is proven."]


def _listing(places: list[Place]) -> str:
    return text.listing(list(dict.fromkeys(place.where for place in places)), 3)
