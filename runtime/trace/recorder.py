"""Telling one run's story: its phases, notes and verdicts."""

import asyncio
import copy
import os
import re
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Protocol

from runtime.base.errors import ImpError
from runtime.base.secrets import Masker
from runtime.project import Project
from runtime.trace import events
from runtime.trace.rows import Outcome
from runtime.trace.writer import Record, Writer


class RunEnded(Exception):
    """Ends a run with a named outcome."""

    def __init__(self, outcome: Outcome, reason: str) -> None:
        super().__init__(reason)
        self.outcome, self.reason = outcome, reason


@dataclass
class Phase:
    name: str
    error: str | None = None  # set it to show the phase as failed while the run goes on


class Subject(Protocol):
    """The run whose story it is."""

    @property
    def tree(self) -> str: ...

    @property
    def interruption(self) -> RunEnded | None: ...

    def check_limits(self) -> None: ...

    def save(self) -> None: ...


class Recorder:
    def __init__(
        self, project: Project, writer: Writer, mask: Masker, subject: Subject, skipped: Mapping[str, str]
    ) -> None:
        """`skipped` are the stages to leave out, each with the reason unless the user named it."""
        self.id, self.mask, self.skipped = writer.run_id, mask, skipped
        self.folder = project.sessions / self.id
        self.suffix = ""  # of a branch's phases and agents: a dot and its name
        self.seq = 0  # of the phase under way
        self.kind: events.PhaseKind = "code"  # likewise
        self.earlier = 0  # phases of the attempts before this one
        self.phases: list[str] = []  # of all attempts
        self.used: Counter[str] = Counter()  # names, on this way through the workflow
        self.remarks: list[str] = []  # caveats that belong in the closing sentence
        self._root, self._writer, self._subject = project.root, writer, subject

    def fork(self, name: str, subject: Subject) -> "Recorder":
        """For a branch, which is in a phase of its own."""
        fork = copy.copy(self)
        fork.suffix, fork.used = f"{self.suffix}.{name}", Counter()
        fork._writer, fork._subject = copy.copy(self._writer), subject
        return fork

    def emit(self, event: events.Event) -> None:
        self._writer.emit(event)

    def repeat(self, record: Record, phase_id: str) -> None:
        """An event from another machine's log. It takes this one's time."""
        self._writer.phase_id = phase_id or self._writer.phase_id
        self._writer.append(record["type"], record["name"], record["tokens"], record["payload"])

    def save(self) -> None:
        self._subject.save()

    def note(self, topic: str, sentence: str, *, warning: bool = False) -> None:
        self.emit(events.Note(name=topic, note=sentence, warning=warning))

    def remark(self, topic: str, sentence: str) -> None:
        if sentence not in self.remarks:
            self.remarks.append(sentence)
            self.note(topic, sentence, warning=True)

    def gate(self, name: str, violations: Sequence[str], attempt: int = 1, quiet: bool = False) -> None:
        self.emit(
            events.GateVerdict(
                type="gate_fail" if violations else "gate_pass",
                name=name,
                attempt=attempt,
                checks=len(violations) or 1,
                violations=list(violations),
                evidence=[{"item": name, "ok": False, "note": each} for each in violations],
                quiet=quiet,
            )
        )

    def skips(self, stage: str) -> bool:
        """Whether this stage is left out. If so, the run says it."""
        if reason := self.skipped.get(stage):
            self.note("left_out", f"The stage {stage} is left out: {reason}.")
        elif stage in self.skipped:
            self.remark("skipped", f"The stage {stage} was skipped.")
        return stage in self.skipped

    def shown(self, path: Path) -> str:
        """A path in the user's project, from its root."""
        return os.path.relpath(path, self._root)

    def once(self, name: str) -> str:
        """`name`, then `name_2` and so on. A resume comes to the same names, and so finds what was done."""
        self.used[name] += 1
        return name if self.used[name] == 1 else f"{name}_{self.used[name]}"

    def next_name(self, stem: str, bare: bool = False) -> str:
        """`stem_N`, with the first N that no attempt of this run has used. With `bare`, 1 is `stem`."""
        names = (stem if bare and number == 1 else f"{stem}_{number}" for number in count(1))
        return next(name for name in names if self.in_branch(name) not in self.phases)

    def in_branch(self, phase: str) -> str:
        is_namesake = re.fullmatch(rf"\.{re.escape(phase)}(?:_\d+)?", self.suffix)
        return self.suffix[1:] if is_namesake else phase + self.suffix

    def enter(self, name: str, kind: events.PhaseKind) -> str:
        """Make it the phase under way. Returns its id."""
        self.phases.append(name)
        self.seq, self.kind = len(self.phases), kind
        self._writer.phase_id = f"{self.id}_{self.seq:02}_{name}"
        return self._writer.phase_id

    @asynccontextmanager
    async def phase(
        self, name: str, description: str, owner: str = "quality", kind: events.PhaseKind = "code"
    ) -> AsyncIterator[Phase]:
        await asyncio.sleep(0)  # lets a signal end the run between phases
        self._subject.check_limits()
        phase = Phase(name := self.in_branch(name))
        self.enter(name, kind)
        tree = self._subject.tree or None
        self.emit(events.PhaseStart(name=name, kind=kind, owner=owner, description=description, tree=tree))
        try:
            yield phase
        except BaseException as error:
            phase.error = str(self._subject.interruption or error) or type(error).__name__
            with suppress(ImpError, OSError):  # the first error is the one to report
                self._end(phase)
            raise
        self._end(phase)

    def _end(self, phase: Phase) -> None:
        """A failure is told by the phase's check or gate, or by the run's end."""
        self.save()
        self.emit(
            events.PhaseEnd(
                name=phase.name,
                status="fail" if phase.error else "success",
                error=phase.error,
                tree=self._subject.tree or None,
                quiet=True,
            )
        )
