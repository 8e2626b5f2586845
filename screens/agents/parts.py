"""What the Agents tab knows: the roster, the state of the engines, and the ledger."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

from textual.reactive import var

from runtime.base.errors import ImpError
from runtime.config.roster.draft import Draft
from runtime.engines import login
from runtime.engines.catalog import FINDABLE, install_hint, locate
from runtime.engines.descriptor import Model
from runtime.engines.events import EngineChoice, EngineName
from runtime.engines.login import Status
from runtime.git.command import outside_git
from runtime.project import ROSTER, Project
from runtime.trace.feed import Feed
from runtime.trace.ledger import Day, Tally
from runtime.trace.rows import LedgerRow
from runtime.workspace.environment import environment
from screens.part import Part
from screens.sources.pulse import Change
from widgets.agents.engines import Account, Statuses, account_of, troubles
from widgets.values import Trouble

RETRY_SECONDS = 3  # what a broken roster lacks may be a file that is not being watched
PROBE_DELAY = 0.2  # the first frame comes first, and `--once` starts no engine


class RosterState(Part):
    draft: var[Draft | None] = var(None)  # the roster as it is on disk
    statuses: var[Statuses] = var(dict)
    unready: var[dict[str, Trouble]] = var(dict)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._stamps: dict[str, object] = {}
        self._error = ""
        self._wants_all = False
        # A run also looks in the project's own tools. Opening a project must not start one of those.
        self._env, self._run_env = outside_git(), environment(project.root, project.root, project.root)
        self._tasks: set[asyncio.Task[object]] = set()
        self._lists: dict[EngineName, asyncio.Task[list[Model]]] = {}
        self._turn = asyncio.Semaphore(2)  # each probe starts a whole engine

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        if (before := self._stamp_files()) != self._stamps:
            try:
                self.draft, self._error = await asyncio.to_thread(Draft.open, self.project), ""
            except (ImpError, OSError) as error:
                self.draft, self._error = None, str(error)
            # Stamps from before the reading, so that a change meanwhile is not missed.
            self._stamps = {path: before.get(path, now) for path, now in self._stamp_files().items()}
            self.probe(self._targets())
        if self._error:
            raise ImpError(self._error)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def probe(self, targets: Iterable[EngineChoice]) -> None:
        """Ask in the background about each that is not known yet."""
        for target in targets:
            if (account := account_of(target)) not in self.statuses:
                can_ask = locate(target, self._env, self.project.root)
                installed = bool(locate(target, self._run_env, self.project.root))
                unasked = Status(installed, None, "" if installed else install_hint(target.engine))
                self.statuses = {**self.statuses, account: None if can_ask else unasked}
                if can_ask:
                    self._keep(asyncio.create_task(self._probe(account, target)))

    def probe_all(self) -> None:
        """Fallbacks and unused engines too. Until now, only those that agents start on were asked."""
        self._wants_all = True
        if self._stamps:  # else the first reading does it
            self.probe(self._targets())

    def compute_unready(self) -> dict[str, Trouble]:
        return troubles(self.draft.roster.agents, self.statuses) if self.draft else {}

    def probe_afresh(self) -> None:
        under_way = [account for account, status in self.statuses.items() if status is None]
        self.statuses, self._lists = dict.fromkeys(under_way), {}
        self.probe(self._targets())

    def models(self, engine: EngineName) -> "asyncio.Task[list[Model]]":
        if engine not in self._lists:
            self._lists[engine] = asyncio.create_task(self._list(engine))
            self._keep(self._lists[engine])
        return self._lists[engine]

    async def _list(self, engine: EngineName) -> list[Model]:
        with suppress(ImpError, OSError):  # a model can still be typed
            return await login.models(engine, self._env)
        return []

    async def _probe(self, account: Account, target: EngineChoice) -> None:
        await asyncio.sleep(PROBE_DELAY)
        status = Status(True, None, "")
        async with self._turn:
            with suppress(ImpError, OSError):  # it cannot be started, so there is no telling
                status = await login.probe(target, self._env, self.project.root)
        self.statuses = {**self.statuses, account: status}

    def _keep(self, task: "asyncio.Task[object]") -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _targets(self) -> list[EngineChoice]:
        agents = self.draft.roster.agents.values() if self.draft else ()
        if not self._wants_all:
            return [agent.chain[0] for agent in agents]
        used = [target for agent in agents for target in agent.chain]
        return used + [
            EngineChoice(name) for name in FINDABLE if all(target.engine != name for target in used)
        ]

    def _stamp_files(self) -> dict[str, object]:
        stamps: dict[str, object] = {"": time.monotonic() // RETRY_SECONDS} if self._error else {}
        for path in self.draft.found if self.draft else [ROSTER]:
            stamps[path] = None
            with suppress(OSError):
                stat = (self.project.root / path).stat()
                stamps[path] = stat.st_ino, stat.st_size, stat.st_mtime_ns
        return stamps


class Ledger(Part):
    models: var[list[LedgerRow]] = var(list)
    days: var[list[Day]] = var(list)
    is_read = var(False)

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._tally, self._is_behind = Tally(), True

    async def read(self, trace: tuple[Feed, Change] | None) -> None:
        self._is_behind |= not trace or trace[1].history or bool(trace[1].heard)
        if trace and self._is_behind:
            if await trace[0].read(self._tally.catch_up()):
                self.models, self.days = self._tally.models(), self._tally.days()
            self._is_behind, self.is_read = False, True
