"""What a run needs from the place it works in, be that a private copy or the checkout itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from runtime.git.repo import Repo
from runtime.workspace.environment import environment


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

    def env(self) -> dict[str, str]:
        return environment(self.repo.top, self.top, self.root)

    @abstractmethod
    def checkpoint(self) -> str:
        """The files as they are now, as a tree."""

    @abstractmethod
    def restore(self, tree: str) -> None:
        """Make the files those of `tree`."""

    @abstractmethod
    def reset_ignored(self, keep_dependencies: bool) -> list[str]:
        """Undo what was done to the files that no checkpoint holds. Returns those that mattered."""

    @abstractmethod
    def after_check(self, tree: str, keep_dependencies: bool) -> None:
        """Go back to `tree`, so that what a check wrote is neither committed nor blamed on an agent."""

    @abstractmethod
    def after_setup(self, tree: str) -> None:
        """Go back to `tree`, but keep the new files for as long as nobody alters them."""

    @abstractmethod
    def ignored_paths(self) -> set[str]:
        """The paths outside checkpoints that the project was given."""
