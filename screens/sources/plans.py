"""The plans' meters, for Home and Agents."""

from textual.reactive import var

from runtime.engines import plans
from runtime.trace.feed import Feed
from screens.part import Part
from screens.sources.pulse import Change


class PlanMeters(Part):
    windows: var[plans.Plans] = var(dict)

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        self.windows = plans.current()
