"""What the tests show of a change, and the words for it."""

from typing import Literal

from pydantic import BaseModel

from runtime.base import text
from runtime.git import hunks
from runtime.git.repo import Repo
from runtime.suite.paths import is_test_code

State = Literal["proven", "unproven", "untried"]
_LABEL_WIDTH = 72 - len("Imp-Evidence: ")  # hooks limit a message's lines, and no agent can shorten this one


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
    whole_runs: int = 0  # those of them that were given all the tests
    seconds: float = 0

    def having(self, state: State) -> list[Place]:
        return [place for place in self.places if place.state == state]

    def carried(self, repo: Repo, old: str, new: str) -> "Evidence":
        """With the lines of the tree `old` numbered as in `new`."""
        changes = repo.trees.changes(old, new)
        edits = {
            path: hunks.edits(repo.trees, *changes[repo.tree_path(path)]) or set()
            for path in {place.path for place in self.places}
            if repo.tree_path(path) in changes
        }
        places = [
            place.model_copy(update={"lines": sorted({hunks.line_after(each, n) for n in place.lines})})
            for place in self.places
            for each in [edits.get(place.path, set())]
        ]
        return self.model_copy(update={"places": places})

    @property
    def label(self) -> str:
        """The verdict with as many places as fit the commit's trailer."""
        unproven, untried = _outermost(self.having("unproven")), self.having("untried")
        names = [*(text.listing(unproven, most) for most in (3, 2, 1)), text.count(len(unproven), "place")]
        for named in names:
            details = [named] * bool(unproven) + [f"{text.count(len(untried), 'place')} not tried"] * bool(
                untried
            )
            label = self.verdict.replace("_", " ") + f" ({'; '.join(details)})" * bool(details)
            if len(label) <= _LABEL_WIDTH and label.isprintable():
                break
        return label

    @property
    def summary(self) -> list[str]:
        """Two lines at most: what is shown, and what is not."""
        if self.verdict == "not_needed":
            return ["No evidence is needed, since no source changed in what it does."]
        shown = (
            f"Tests notice {len(self.having('proven'))} of {text.count(len(self.places), 'changed place')}"
        )
        if self.tests and self.places != self.having("unproven"):  # or they only need a name to exist
            shown += f"; {text.count(len(self.tests), 'test')} would fail without the change"
        rest = [
            f"{lead}: {_with_cause(places)}."
            for lead, places in (("Unproven", self.having("unproven")), ("Not tried", self.having("untried")))
            if places
        ]
        return [f"{shown}.", " ".join(rest) or "All of it is proven."]


def _with_cause(places: list[Place]) -> str:
    """A cause is given only for the places that have it."""
    note = places[0].note
    alike, others = (
        _outermost([each for each in places if (each.note == note) is same]) for same in (True, False)
    )
    return f"{text.listing(alike, 3)} ({note})" + f", and {text.listing(others, 3)}" * bool(others)


def _outermost(places: list[Place]) -> list[str]:
    """Where they are. A branch is not named beside the function that holds it."""
    found, reach = [], dict[str, int]()
    for place in sorted(places, key=lambda place: (place.path, place.lines[0], -place.lines[-1])):
        if place.lines[-1] > reach.get(place.path, -1):
            reach[place.path] = place.lines[-1]
            found.append(place.where)
    return found


def matters(repo: Repo, path: str) -> bool:
    """Whether a change to this file outdates the evidence."""
    return not path.lower().endswith((".md", ".rst")) or is_test_code(repo.in_project(path))
