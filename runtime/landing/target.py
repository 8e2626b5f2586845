"""Where verified work goes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from pydantic import BaseModel

from runtime.git.trees import Entry
from runtime.landing.pulls.request import Description
from runtime.workspace.base import Start

if TYPE_CHECKING:  # reading a run's state needs none of these, and they are slow to load
    from runtime.landing.apply import Stamp
    from runtime.verify.verifier import Verifier
    from runtime.workspace.work import Work


class Parked(BaseModel):
    """Work that passed and waits on a branch. A resume that fails later leaves it as it is."""

    branch: str
    sha: str
    start: Start
    tree: str
    gates: set[str]  # that it has to pass
    is_asked_for: bool = False  # nothing kept it from landing
    by_user: bool = False  # the user has added commits of their own
    withheld: list[str] = []  # where the branch lacks the run's change, which is only in `tree`
    asks: dict[str, set[str]] = {}  # what the user was told that `imp land` agrees to, by tree


class LandingState(BaseModel):
    is_accepted: bool = False  # a landing has begun, which `imp land` can finish
    commit: str | None = None  # set just before the checkout is touched, or the push
    described: Description | None = None  # that commit, for its pull request
    adopted: dict[str, Entry] = {}
    parked: Parked | None = None
    conflicts: int = 0  # landings that went back to the builder


@dataclass(frozen=True)
class Delivery:
    """Work that the verifier has accepted."""

    verifier: "Verifier"
    state: LandingState
    stamps: Sequence["Stamp"]

    @property
    def work(self) -> "Work":
        return self.verifier.team.work


class Target(Protocol):
    async def deliver(self, delivery: Delivery) -> str | None:
        """Returns the commit, if one was needed. Raises `CannotLand` and changes nothing if it cannot."""
