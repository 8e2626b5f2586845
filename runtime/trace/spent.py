"""Tokens and cost as they are shown: `~` marks an estimate, and `+` a sum that lacks an unknown part."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from runtime.base import text

UNKNOWN = "unknown"
NUMBER = int | float
_NOTHING = "-"
_ROUNDING = 1e-6  # what an estimate that was taken back may leave


class Spent(NamedTuple):
    tokens: int = 0
    cost: float = 0.0
    estimated_cost: float = 0.0  # the part of `cost` that comes from the price table
    uncounted: int = 0  # prompts whose tokens are unknown
    unpriced: int = 0  # prompts whose cost is

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Spent":
        """From a row or a payload that has these names, or a run's `total_tokens` and `total_cost`."""
        cells = [row[whole] if whole in row else row.get(name) for name, whole in _NAMES]
        return cls._make([cell if isinstance(cell, NUMBER) else 0 for cell in cells])

    @property
    def is_estimate(self) -> bool:
        return self.estimated_cost > _ROUNDING

    @property
    def tokens_text(self) -> str:
        if not self.tokens:
            return UNKNOWN if any(self) else _NOTHING
        return text.tokens(self.tokens) + "+" * bool(self.uncounted)

    @property
    def cost_text(self) -> str:
        if not self.cost:
            return UNKNOWN if any(self) else _NOTHING
        return "~" * self.is_estimate + text.dollars(self.cost) + "+" * bool(self.unpriced)

    def words(self, between: str = ", ") -> str:
        """Empty if no agent has reported anything yet."""
        if not (self.tokens or self.cost):
            return f"usage {UNKNOWN}" * any(self)
        tokens = f"{self.tokens_text} tokens" if self.tokens else f"tokens {UNKNOWN}"
        return tokens + between + (self.cost_text if self.cost else f"cost {UNKNOWN}")


_NAMES = [(name, f"total_{name}") for name in Spent._fields]


def total(parts: Iterable[Spent]) -> Spent:
    return Spent._make(map(sum, zip(Spent(), *parts, strict=True)))
