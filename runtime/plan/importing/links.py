"""Which item waits for which: what the file says outright, and what its order implies."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from runtime.base import text
from runtime.plan import graph
from runtime.plan.importing.items import Item, Listing, Unreadable

MOST_LINKS = 100_000


def blockers(listing: Listing, in_order: bool) -> dict[Item, list[Item]]:
    """For each task, in the file's order. Subtasks hand their dependencies to their task."""
    items = listing.items
    stated = _stated(items)
    if cycles := graph.cycles(stated):
        way = graph.way_round(stated, cycles[0][0], lambda at: items[at].id)
        raise Unreadable(items[cycles[0][0]].place, f"Dependencies form a cycle: {way}. Remove one.")
    position = {item: at for at, item in enumerate(items)}
    owner = [position[item.parent or item] for item in items]
    found: dict[int, list[int]] = {at: [] for at in owner}
    for at, needs in stated.items():
        found[owner[at]] += [owner[each] for each in needs if owner[each] != owner[at]]
    for group in map(set, graph.cycles(found)):  # only by way of subtasks, which take turns
        for at in group:
            found[at] = [each for each in found[at] if each < at or each not in group]
        names = text.listing([items[at].id for at in sorted(group)])
        listing.notes.append(f"The subtasks of {names} wait for each other, so those go in the file's order.")
    implied = _implied(items, found) if in_order else {}
    if sum(map(len, [*found.values(), *implied.values()])) > MOST_LINKS:
        raise Unreadable("", f"Its tasks have over {MOST_LINKS:,} blockers in all, the limit. Split it.")
    for at, before in implied.items():
        found[at] += before
    return {items[at]: [items[each] for each in sorted(set(needs))] for at, needs in found.items()}


def _stated(items: Sequence[Item]) -> dict[int, list[int]]:
    by_id: dict[str, int] = {}
    for at, item in enumerate(items):
        if item.id and (first := by_id.setdefault(item.id.casefold(), at)) != at:
            where = f", as in {items[first].place}" * (items[first].place != item.place)
            raise Unreadable(item.place, f"The id {item.id} is used twice{where}. Change one.")
    for item in items:
        if unknown := [text.headline(each, 40) for each in item.needs if each.casefold() not in by_id]:
            problem = (
                f"It depends on {text.listing(unknown)}, which the file does not have. Mend or remove that."
            )
            raise Unreadable(item.place, problem)
    return {at: [by_id[each.casefold()] for each in item.needs] for at, item in enumerate(items)}


def _implied(items: Sequence[Item], stated: Mapping[int, Sequence[int]]) -> dict[int, list[int]]:
    """Each wave waits for the one before. A task that depends on a later one moves behind it."""
    found: dict[int, list[int]] = {}
    last: list[int] = []
    ordered = (at for at in graph.order(stated) if items[at].wave is not None)
    for _, group in groupby(ordered, key=lambda at: items[at].wave):
        wave = list(group)
        found |= dict.fromkeys(wave, last)
        kept = [at for at in wave if items[at].status != "deferred"]
        # A wave that is done holds nothing up, so it must not hide an open task before it.
        is_over = all(items[at].status == "done" for at in kept)
        last = kept + [at for at in last if is_over and items[at].status != "done"]
    return found
