"""Where a run's checks take place: its own workspace, or one that they borrow."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from runtime.base.threads import to_its_end
from runtime.config.roster import models
from runtime.verify.preparation import Preparation
from runtime.workspace.base import Workspace
from runtime.workspace.carried import snapshot
from runtime.workspace.private import PrivateWorkspace
from runtime.workspace.work import Work


class CheckWorkspace:
    def __init__(
        self,
        work: Work,
        settings: models.Checks,
        preparation: Preparation,
        commands: Callable[[], dict[str, str]],
        borrows: bool,
    ) -> None:
        self._work, self._settings, self._preparation, self._commands = work, settings, preparation, commands
        self.borrows = borrows
        self._borrowed: PrivateWorkspace | None = None
        self._held: tuple[str, Workspace] | None = None

    @property
    def is_held(self) -> bool:
        """Whether a tree is checked out."""
        return self._held is not None

    @asynccontextmanager
    async def checked_out(self, tree: str, builds: bool = True) -> AsyncIterator[Workspace]:
        """Check out `tree` for the block, then restore the run's files."""
        if self._held and self._held[0] == tree:
            yield self._held[1]
            return
        work, workspace = self._work, await self.get()
        given, commands, preparation = workspace.ignored_paths(), self._commands(), self._preparation
        with workspace.checked_out(tree) as undone:
            work.note_reset(preparation.news(workspace, tree, commands, undone))
            await preparation.install(workspace, tree, commands, bool(given - workspace.ignored_paths()))
            if builds:
                await preparation.build(workspace, tree, commands)
            self._held = tree, workspace
            try:
                yield workspace
            finally:
                self._held = None

    async def get(self) -> Workspace:
        if not self.borrows:
            return self._work.workspace
        if not self._borrowed:
            self._borrowed = await self._work.take_workspace()
            await to_its_end(partial(self._fill, self._borrowed))  # an agent may be speaking meanwhile
        return self._borrowed

    def _fill(self, workspace: PrivateWorkspace) -> None:
        start, needed = snapshot(
            self._work.repo, in_place=False, has_setup=False, also=self._settings.copy_ignored
        )
        workspace.fill(start, start.tree, needed)

    def give_back(self) -> None:
        if self._borrowed:
            self._borrowed.close()
            self._borrowed = None
