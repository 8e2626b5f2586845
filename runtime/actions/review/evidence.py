"""The evidence, on the lines that it is about."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from runtime.actions.review.values import File, Note, Place
from runtime.git.repo import Repo
from runtime.trace import queries
from runtime.trace.evidence import Evidence, matters
from runtime.trace.reader import read

_WORST_LAST = ("proven", "untried", "unproven")


class Outdated(Evidence):
    """What is left of the evidence on another version of the work."""


def of_run(repo: Repo, run_id: str, shown: str, landing: str) -> Evidence | None:
    """The last that was found, on the lines of `shown`. That tree without what is dropped is `landing`."""
    events = read(repo.project.db, queries.events_of_type([run_id], "evidence"))
    if not (events and repo.trees.has(then := events[-1]["payload"]["tree"])):
        return None
    found = Evidence.model_validate(events[-1]["payload"]).carried(repo, then, shown)
    if not any(matters(repo, path) for path in repo.trees.changes(then, landing)):
        return found
    # The very test that proved a line may be gone.
    return Outdated(verdict="unproven", places=found.having("unproven"))


def marked(repo: Repo, files: Sequence[File], found: Evidence | None) -> list[File]:
    states: dict[str, dict[int, str]] = {}
    for place in sorted(found.places if found else (), key=lambda place: _WORST_LAST.index(place.state)):
        states.setdefault(repo.tree_path(place.path), {}).update(dict.fromkeys(place.lines, place.state))
    return [replace(file, evidence=states[file.path]) if file.path in states else file for file in files]


def notes(repo: Repo, found: Evidence | None) -> list[Note]:
    if isinstance(found, Outdated):
        said = "The tests were tried on another version of this work, so no line is marked as proven."
    elif found and found.places:
        said = found.summary[0]
    else:
        return []
    listed = [Note("praise" if found.verdict == "proven" else "concern", "evidence", said)]
    listed += [Note("concern", "evidence", each) for each in found.notes]
    for place in found.having("unproven"):
        first = place.lines[0]
        *_, (last, _) = takewhile(lambda each: each[0] == each[1], enumerate(place.lines, first))
        where = Place(repo.tree_path(place.path), first, last if last > first else 0)
        listed.append(Note("unproven", "unproven", place.note, where))
    return list(dict.fromkeys(listed))
