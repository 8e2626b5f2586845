"""What a run needs from the place it works in, be that a private copy or the checkout itself."""

import json
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from runtime.base import text
from runtime.git.repo import Repo
from runtime.workspace.environment import environment

if TYPE_CHECKING:
    from runtime.base.processes.executor import Executor


@dataclass(frozen=True)
class Start:
    """The user's repository at the moment a run took its snapshot."""

    head: str | None
    branch: str | None
    tree: str


class Workspace(ABC):
    def __init__(self, repo: Repo, top: Path) -> None:
        self.repo = repo
        self.top = top
        self.root = top / repo.prefix  # the project's folder
        self.seen_top = top  # where its programs find it

    def executor(self, for_agent: bool = False) -> "Executor":
        from runtime.base.processes.executor import Executor  # slow to load, for one that needs only `Start`

        return Executor(self.root, environment(self.repo.top, self.top, self.root, self.seen_top != self.top))

    def for_programs(self, content: str) -> str:
        """With the checkout's paths and the workspace's as its programs must name them."""
        return text.moved_paths(content, self.seen_top, self.top, self.repo.top)

    def from_programs(self, answer: str) -> str:
        """With each JSON string that is a path in the project made relative."""
        for root in (self.root, self.repo.project.root):
            for escapes in (True, False):
                answer = answer.replace(json.dumps(f"{root}/", ensure_ascii=escapes)[:-1], '"')
        return answer

    def exposes_checkout(self) -> bool:
        """Whether an agent could change the checkout, though it is not meant to."""
        return False

    def stop_sharing(self) -> None:  # noqa: B027
        """From now on its packages are plain files, which can be read from outside the sandbox."""

    @abstractmethod
    def checkpoint(self) -> str:
        """The files as they are now, as a tree."""

    @abstractmethod
    def restore(self, tree: str) -> None:
        """Make the files those of `tree`."""

    @abstractmethod
    def agent_began(self, owner: str) -> None:
        """Until `agent_ended`, the files hold work of the run `owner` that no checkpoint has."""

    def stranded(self) -> list[str]:
        """The work since `agent_began` that the last checkpoint could not hold."""
        return []

    @abstractmethod
    def agent_ended(self) -> list[str]:
        """Returns the ignored files that had to be reset at once."""

    @abstractmethod
    def checked_out(self, tree: str) -> AbstractContextManager[list[str]]:
        """Hold `tree` for the block's checks, then go back to the run's files, without what they wrote.

        Gives the ignored files that an agent had changed, which are reset.
        """

    @abstractmethod
    def after_setup(self, tree: str) -> None:
        """Go back to `tree`, but keep the new files for as long as nobody alters them."""

    def is_built_for(self, tree: str) -> bool:
        return False

    def building(self, tree: str) -> AbstractContextManager[None]:
        """The ignored files that the block makes from `tree` stay for its checks."""
        return nullcontext()

    @abstractmethod
    def ignored_paths(self) -> set[str]:
        """The paths outside checkpoints that the project was given."""
