"""The object that a workflow is given: it opens phases, records what happens and holds the workspace."""

import asyncio
import copy
import os
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal

from runtime.agents import mailbox
from runtime.base import clock, text
from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.config.roster.load import Roster
from runtime.engines.events import EngineFailure, Usage
from runtime.git.repo import HANDOFFS, Repo
from runtime.git.trees import Change
from runtime.run import options
from runtime.run.state import RunState
from runtime.trace.rows import Outcome
from runtime.trace.writer import Writer
from runtime.verify.runners.results import CheckResult
from runtime.workspace.base import Start, Workspace


class RunEnded(Exception):
    """Ends a run with a named outcome."""

    def __init__(self, outcome: Outcome, reason: str) -> None:
        super().__init__(reason)
        self.outcome, self.reason = outcome, reason


@dataclass
class Phase:
    name: str
    error: str | None = None  # set it to show the phase as failed while the run goes on


class Run:
    workspace: Workspace  # set by the `setup` phase

    def __init__(
        self,
        repo: Repo,
        roster: Roster,
        commands: dict[str, str],
        state: RunState,
        trace: Writer,
        mask: Masker,
    ) -> None:
        self.repo, self.roster, self.commands = repo, roster, commands
        self.state, self.trace, self.mask = state, trace, mask
        self.id = state.id
        self.folder = repo.project.sessions / state.id
        self.settings = roster.settings
        if state.job.minutes:
            stop = self.settings.stop.model_copy(update={"budget_minutes": state.job.minutes})
            self.settings = self.settings.model_copy(update={"stop": stop})
        self.request = state.request
        self._left_out = options.left_out(state, self.settings)
        self._masked_request = mask.text(state.request)

        self.earlier_phases: list[str] = []  # of the attempts before a resume
        self.phases: list[str] = []
        self.replayed = 0
        self.resumed = state.attempts > 1
        self.remarks: list[str] = []  # caveats that belong in the closing sentence
        self.on_close = ExitStack()
        self.was_reset: list[str] = []  # ignored files that an agent changed in vain
        self.down: dict[str, EngineFailure] = {}  # engines not worth trying, for any agent
        self.baseline: CheckResult | None = None
        self.brought_suite = False  # the project had no test command until this run
        self.must_test = False  # the workflow calls itself tested
        self.is_light = False  # it is judged by `sanity`: with lint and typecheck, and one repair
        self.checks_at_start: dict[tuple[str, str], CheckResult] = {}  # by tree and name
        self.has_landed = False
        self.worked = False  # an agent has, in this attempt
        self.on_question: Callable[[str], Awaitable[None]] | None = None
        self.parent: Run | None = None
        self.suffix = ""  # of a branch's phases and agents: a dot and its name
        self.seq = 0  # of the phase under way
        self.used: Counter[str] = Counter()  # names, on this way through the workflow
        self.interruption: RunEnded | None = None  # why the workflow's task was cancelled
        self.clock_start = time.monotonic()  # waiting for a plan moves it on

    @property
    def start(self) -> Start:
        assert self.state.start
        return self.state.start

    @property
    def trunk(self) -> "Run":
        return self.parent.trunk if self.parent else self

    @property
    def key(self) -> str:
        """Tells a branch from its run."""
        return self.id + self.suffix

    def branch(self, name: str, state: RunState) -> "Run":
        branch = copy.copy(self)
        branch.parent, branch.suffix, branch.state = self, f"{self.suffix}.{name}", state
        branch.trace, branch.used, branch.commands = self.trace.fork(), Counter(), dict(self.commands)
        return branch

    def spend(self, usage: Usage) -> None:
        self.state.usage += usage
        if self.parent:
            self.parent.spend(usage)

    def skips(self, stage: str) -> bool:
        """Whether `--skip` or an option leaves this stage out. If so, the run says it."""
        if stage in self.state.skip:
            self.remark("skipped", f"The stage {stage} was skipped.")
        elif stage in self._left_out:
            self.note("left_out", f"The stage {stage} is left out: {self._left_out[stage]}.")
        return stage in self.state.skip or stage in self._left_out

    def once(self, name: str) -> str:
        """`name`, then `name_2` and so on. A resume comes to the same names, and so finds what was done."""
        self.used[name] += 1
        return name if self.used[name] == 1 else f"{name}_{self.used[name]}"

    def in_branch(self, phase: str) -> str:
        is_namesake = re.fullmatch(rf"\.{re.escape(phase)}(?:_\d+)?", self.suffix)
        return self.suffix[1:] if is_namesake else phase + self.suffix

    async def wait_until(self, until: float, who: str, reason: str) -> None:
        self.trace.emit("wait_start", who, until=clock.stamp(until), reason=reason)
        while (left := until - time.time()) > 0:  # by the wall clock, which goes on while a laptop sleeps
            await self.idle(min(left, 0.25))
        self.trace.emit("wait_end", who)

    async def idle(self, seconds: float) -> None:
        """A stop ends it, and it is no working time."""
        self.check_stop()
        await asyncio.sleep(seconds)
        self.trunk.clock_start = min(self.trunk.clock_start + seconds, time.monotonic())

    @property
    def handoff(self) -> Path:
        """Where agents leave notes. It is inside the workspace because engines may write nowhere else."""
        return self.workspace.root / HANDOFFS / self.id / "context_handoff"

    @property
    def scratch(self) -> Path:
        """For the engines' own working files, which are not masked and so stay out of the project."""
        return self.repo.home / "runs" / self.id

    def changes(self) -> dict[str, Change]:
        return self.repo.trees.changes(self.start.tree, self.state.tree)

    def shown(self, path: Path) -> str:
        """A path in the user's project, from its root."""
        return os.path.relpath(path, self.repo.project.root)

    def save(self) -> None:
        self.trunk.state.save(self.folder, self._masked_request)

    def note(self, topic: str, sentence: str, *, warning: bool = False, **details: Any) -> None:
        self.trace.emit("log", topic, note=sentence, warning=warning, **details)

    def remark(self, topic: str, sentence: str) -> None:
        if sentence not in self.remarks:
            self.remarks.append(sentence)
            self.note(topic, sentence, warning=True)

    def gate(self, name: str, violations: Sequence[str], attempt: int = 1) -> None:
        evidence = [{"item": name, "ok": False, "note": violation} for violation in violations]
        kind = "gate_fail" if violations else "gate_pass"
        self.trace.emit(
            kind, name, attempt=attempt, checks=len(evidence) or 1, violations=violations, evidence=evidence
        )

    def next_name(self, stem: str, bare: bool = False) -> str:
        """`stem_N`, with the first N that no attempt of this run has used. With `bare`, 1 is `stem`."""
        used = {*self.earlier_phases, *self.phases}
        names = (stem if bare and number == 1 else f"{stem}_{number}" for number in count(1))
        return next(name for name in names if self.in_branch(name) not in used)

    @asynccontextmanager
    async def phase(
        self, name: str, kind: Literal["engineer", "agent", "code"], owner: str, description: str
    ) -> AsyncIterator[Phase]:
        await asyncio.sleep(0)  # lets a signal end the run between phases
        self.check_stop()
        self._check_limits()
        phase = Phase(name := self.in_branch(name))
        self.phases.append(name)
        self.seq = len(self.earlier_phases) + len(self.phases)
        self.trace.phase_id = f"{self.id}_{self.seq:02}_{name}"
        self.trace.emit("phase_start", name, kind=kind, owner=owner, description=description, tree=self._tree)
        try:
            yield phase
        except BaseException as error:
            phase.error = str(self.trunk.interruption or error) or type(error).__name__
            with suppress(ImpError, OSError):  # the first error is the one to report
                self._end(phase)
            raise
        self._end(phase)

    def stop_request(self) -> mailbox.StopRequest | None:
        requests = (
            mailbox.read_stop(mailbox.stop_file(self.repo.project, whose)) for whose in (self.id, None)
        )
        return max(filter(None, requests), key=lambda request: request.now, default=None)

    def check_stop(self) -> None:
        if request := self.stop_request():
            raise RunEnded("stopped_by_request", f"Stopped on request. {request.reason}".strip())

    def seconds_left(self) -> float | None:
        minutes = self.settings.stop.budget_minutes
        return minutes * 60 - (time.monotonic() - self.trunk.clock_start) if minutes else None

    def check_time(self) -> None:
        if (left := self.seconds_left()) is not None and left <= 0:
            minutes = self.settings.stop.budget_minutes
            limit = "the task's budget in minutes" if self.state.job.minutes else "`stop.budget_minutes`"
            raise RunEnded("budget_exhausted", f"The run reached {limit} ({minutes:g}).")

    def _check_limits(self) -> None:
        self.check_time()
        ceiling = self.settings.stop.breadth_ceiling
        if ceiling and self.state.start and (changed := len(self.changes())) > ceiling:
            reason = (
                f"The run changed {text.count(changed, 'file')}, past `stop.breadth_ceiling` ({ceiling})."
            )
            raise RunEnded("breadth_exceeded", reason)

    @property
    def _tree(self) -> str | None:
        return self.state.tree or None

    def _end(self, phase: Phase) -> None:
        self.save()
        status = "fail" if phase.error else "success"
        self.trace.emit("phase_end", phase.name, status=status, error=phase.error, tree=self._tree)
