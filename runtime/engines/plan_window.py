"""Apart from the other events, since the cockpit's first frame needs only this one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PlanWindow:
    """How much of one of a subscription's limits is used."""

    name: str  # its length, such as "5h" or "7d", and for one model's own limit that too: "7d opus"
    used: float | None  # from 0 to 1, if the engine says
    resets_at: float | None = None  # epoch seconds
