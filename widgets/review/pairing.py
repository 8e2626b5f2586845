"""Which removed line became which added one, and which of their words changed."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, groupby

from widgets.patch import DiffLine

MOST_COMPARED = 400  # pairs of lines in one hunk; in a larger one, lines pair by position
MOST_WORDS = 200  # of a line
_WORD = re.compile(r"\w+|\s+|.")
_IN_HUNK = {"+", "-", "!", "remark"}

Stretch = tuple[int, int]


def arrange(lines: Sequence[DiffLine], is_split: bool) -> tuple[Sequence[int], dict[int, int]]:
    """The lines in the order shown, and each one's twin. Side by side, an added line stands for both."""
    order: list[int] = []
    twins: dict[int, int] = {}
    inside = [line.kind in _IN_HUNK or (line.kind == "note" and line.text[:1] == "\\") for line in lines]
    for is_hunk, group in groupby(range(len(lines)), inside.__getitem__):
        indexes = list(group)
        old, new = ([at for at in indexes if lines[at].kind == sign] if is_hunk else [] for sign in "-+")
        if not (old and new):
            order += indexes
            continue
        pairs = _pairs(tuple(lines[at].text for at in old), tuple(lines[at].text for at in new))
        for left, right in pairs:
            twins[old[left]], twins[new[right]] = new[right], old[left]
        if is_split:
            order += _side_by_side(lines, indexes, old, new, pairs)
    return order if is_split else range(len(lines)), twins


def _side_by_side(
    lines: Sequence[DiffLine], indexes: list[int], old: list[int], new: list[int], pairs: Sequence[Stretch]
) -> list[int]:
    def remarks(at: int) -> range:
        end = at + 1
        while end <= indexes[-1] and lines[end].kind not in ("+", "-"):
            end += 1
        return range(at + 1, end)

    order, done = list(range(indexes[0], min(old[0], new[0]))), (0, 0)
    for left, right in (*pairs, (len(old), len(new))):
        for at in (*old[done[0] : left], *new[done[1] : right]):
            order += [at, *remarks(at)]
        if left < len(old):
            order += [new[right], *remarks(old[left]), *remarks(new[right])]
        done = left + 1, right + 1
    return order


@lru_cache(4096)
def _pairs(old: tuple[str, ...], new: tuple[str, ...]) -> list[Stretch]:
    """Each line of the shorter side takes the one most like it, in order."""
    if len(old) == len(new) or len(old) * len(new) > MOST_COMPARED:
        return [(at, at) for at in range(min(len(old), len(new)))]
    if len(old) > len(new):
        return [(left, right) for right, left in _pairs(new, old)]
    found, start, others = [], 0, [set(re.findall(r"\w+", line)) for line in new]
    for at, line in enumerate(old):
        words, choices = set(re.findall(r"\w+", line)), others[start : len(new) - len(old) + at + 1]
        likeness = [len(words & other) / (len(words | other) or 1) for other in choices]
        start += likeness.index(max(likeness)) + 1
        found.append((at, start - 1))
    return found


@lru_cache(512)
def changed_words(old: str, new: str) -> tuple[list[Stretch], list[Stretch]]:
    """On each side. None where the lines have so little in common that marks would only be noise."""
    sides = _WORD.findall(old), _WORD.findall(new)
    if max(map(len, sides)) > MOST_WORDS:
        return [], []
    at_old, at_new = ([0, *accumulate(map(len, words))] for words in sides)
    steps = SequenceMatcher(None, *sides, autojunk=False).get_opcodes()
    same = sum(len(old[at_old[a] : at_old[b]].strip()) for step, a, b, *_ in steps if step == "equal")
    if same < 0.4 * min(len(old.strip()), len(new.strip())):
        return [], []
    changes = [step for step in steps if step[0] != "equal"]
    return (
        _joined(old, [(at_old[a], at_old[b]) for _, a, b, _, _ in changes if a < b]),
        _joined(new, [(at_new[c], at_new[d]) for _, _, _, c, d in changes if c < d]),
    )


def _joined(line: str, stretches: list[Stretch]) -> list[Stretch]:
    """A space between two changed words is marked with them."""
    joined: list[Stretch] = []
    for start, end in stretches:
        if joined and not line[joined[-1][1] : start].strip():
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
