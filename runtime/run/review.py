"""What the user has marked while reviewing a run: `review.json` in its folder."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.git.hunks import Hunk
from runtime.run.state import RunState

_TOLD = "The user took these changes out of your work, so do not bring them back: "


class Marks(BaseModel):
    """A drop is only a mark until the run goes on, and can be taken back until an agent changes the work."""

    seen: dict[str, str] = {}  # the version of each file that was seen
    drops: dict[str, list[Hunk]] = {}  # by file; no hunks stands for all of it
    whole: str = ""  # the tree that the drops are of
    rest: str = ""  # that tree without them
    tried: list[str] = []  # each `rest` that the run has been given

    def are_of(self, tree: str) -> bool:
        return bool(tree) and tree in (self.whole, *self.tried)

    def are_due(self, tree: str) -> bool:
        return self.are_of(tree) and tree != self.rest

    def save(self, folder: Path) -> None:
        write_private(folder / "review.json", self.model_dump_json())

    @classmethod
    def load(cls, folder: Path) -> "Marks":
        try:
            return cls.model_validate_json((folder / "review.json").read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError as error:
            raise ImpError(f"{folder / 'review.json'} is damaged. Delete it, and review again.") from error


def apply_drops(state: RunState, folder: Path) -> None:
    """Give the next attempt the work without what was dropped. No gate has passed that tree yet."""
    marks, before = Marks.load(folder), state.work.tree
    if not marks.are_due(before):
        return
    marks.tried.append(marks.rest)
    marks.save(folder)
    state.work.tree = marks.rest
    if before in state.verdicts.consent:
        state.verdicts.consent = {marks.rest: state.verdicts.consent[before]}
    places = [
        place
        for path, hunks in marks.drops.items()
        for place in [f"{path} near line {hunk.new_start + 1}" for hunk in hunks] or [f"all of {path}"]
    ]
    others = [answer for answer in state.team.answers if not answer.startswith(_TOLD)]
    state.team.answers = [*others, f"{_TOLD}{text.listing(places, 50)}."] if places else others
