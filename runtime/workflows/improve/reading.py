"""Reading the number that a command prints, and telling a gain from noise."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from runtime.base import text

_LUCK = 0.02  # how often a change that does nothing may pass for a gain
_STEADY_AFTER = 3  # equal readings, after which a command is believed to have no noise

# Not the digits within a name, as in `p95`, `utf-8` or `v1.2`.
_NUMBER = re.compile(
    r"(?<![\w.+-])([-+]?(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)"
)
_UNIT = re.compile(r"\s*([^\W\d_]+(?:/[^\W\d_]+)?|%)(?![\w/]|[.-]\w)")  # `ms` or `req/s`, and no file's name


class Unreadable(Exception):
    """Its message is a clause that follows the command's name."""


class Reading(NamedTuple):
    value: float
    unit: str  # the word after the number, so that 900 ms is never compared with 1.2 s


def reading(output: str) -> Reading:
    """The one number on the last line. A choice among several would be a guess."""
    lines = [line for raw in output.splitlines() if (line := text.printable(raw).strip())]
    if not lines:
        raise Unreadable("printed nothing on standard output")
    line, found = text.headline(lines[-1], 80), list(_NUMBER.finditer(lines[-1].replace("−", "-")))
    if len(found) != 1 or re.match(r"[.,_]\d", lines[-1][found[0].end() :]):
        raise Unreadable(f"printed {'several numbers' if found else 'no number'} on its last line, “{line}”")
    if not math.isfinite(value := float(found[0][1].replace(",", ""))):
        raise Unreadable(f"printed a number that is too large, “{line}”")
    unit = _UNIT.match(lines[-1], found[0].end())
    return Reading(value, unit[1] if unit else "")


def is_same_unit(one: str, other: str) -> bool:
    """`1 warning` and `2 warnings` are, but `5 m` and `5 ms` are not."""
    shorter, longer = sorted((one, other), key=len)
    return one == other or (len(shorter) > 2 and longer in (f"{shorter}s", f"{shorter}es"))


def is_gain(old: Sequence[float], new: Sequence[float], samples: int) -> bool | None:
    """Whether `new` is lower than `old` by more than luck explains. None while that takes more readings.

    It is a one-sided Mann-Whitney test on `samples` readings of each, in which a tie counts against `new`.
    """
    if sum(mine >= theirs for mine in new for theirs in old) > _tolerated(samples):
        return False
    is_steady = len(new) >= _STEADY_AFTER and len({*old}) == len({*new}) == 1
    return new[0] < old[0] if is_steady else True if len(new) >= samples else None


@cache
def _tolerated(samples: int) -> int:
    """The pairs of readings that a gain may lose. With very few samples, none."""
    lucky = _LUCK * math.comb(2 * samples, samples)
    losses, orders = 0, 1
    while (orders := orders + _orders(samples, samples, losses + 1)) <= lucky:
        losses += 1
    return losses


@cache
def _orders(old: int, new: int, losses: int) -> int:
    """In how many orders of that many readings the new ones lose exactly so many pairs."""
    if losses < 0 or not (old and new):
        return int(losses == 0)
    return _orders(old, new - 1, losses - old) + _orders(old - 1, new, losses)
