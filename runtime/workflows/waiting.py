"""Waiting for a time, an event or a person. A stop ends any wait, and a resume does not repeat it."""

import math
import time
from dataclasses import dataclass

from runtime.agents import mailbox
from runtime.run.run import Run


@dataclass(frozen=True)
class Approval:
    approved: bool
    note: str = ""

    def __bool__(self) -> bool:
        return self.approved


async def wait(run: Run, name: str, seconds: float) -> None:
    if run.skips(name):
        return
    until = run.state.marks.setdefault(run.once(f"wait {name}"), time.time() + seconds)
    async with run.phase(name, "code", "clock", "Wait"):
        run.save()
        await run.wait_until(until, name, "the workflow asks for it")


async def event(run: Run, name: str, *, timeout: float | None = None) -> str | None:
    """The value given to `imp signal ID NAME [VALUE]`. None after `timeout` seconds, or if skipped."""
    mark = run.once(f"event {name}")
    if mark not in run.state.marks and not run.skips(name):
        async with run.phase(name, "code", "clock", "Wait for an event"):
            sent = await _receive(run, f"event {name}", f"Waits for `imp signal {run.id} {name}`.", timeout)
            _keep(run, mark, f"event {name}", sent and sent.value)
    value: str | None = run.state.marks.get(mark)
    return value


async def approval(run: Run, name: str, question: str) -> Approval:
    """A person's answer, from the cockpit or `imp approve ID [--no]`. It is true if they approve."""
    if run.skips(name):
        return Approval(True)
    mark, asking = run.once(f"approval {name}"), run.trunk.state.asking
    approved, note, phases = run.state.marks.get(mark, (False, "", None))
    # An answer stands until an agent works anew before it. A no that ended the run is asked again.
    was_last = phases == len(run.state.finished) and not approved
    if phases is None or was_last or run.trunk.worked:
        signal = mark + run.suffix
        async with run.phase(name, "engineer", "you", "Approve or refuse") as phase:
            asking[signal] = run.mask.text(question)
            try:
                run.save()
                sent = await _receive(run, signal, question, None, tell=True)
            finally:
                del asking[signal]
            assert sent
            approved, note = sent.approved, sent.value
            _keep(run, mark, signal, (approved, note, len(run.state.finished)))
            phase.error = None if approved else f"Refused. {note}".strip()
    return Approval(approved, note)


async def _receive(
    run: Run, signal: str, sentence: str, timeout: float | None, tell: bool = False
) -> mailbox.Signal | None:
    file, deadline = (
        mailbox.signal_file(run.folder, signal),
        time.time() + (math.inf if timeout is None else timeout),
    )
    run.trace.emit("awaiting", signal, note=sentence, warning=True)
    if tell and run.on_question:
        await run.on_question(run.mask.text(sentence))
    while not file.exists() and time.time() < deadline:
        await run.idle(0.2)
    sent = mailbox.Signal.model_validate_json(file.read_bytes()) if file.exists() else None
    run.trace.emit(
        "received", signal, note=f"Answered. {sent.value}".strip() if sent else "Nothing came in time."
    )
    for question in list(run.trunk.state.asking.items()):  # another branch is still asking
        if question[0] != signal:
            run.trace.emit("awaiting", question[0], note=question[1], warning=True)
            break
    return sent


def _keep(run: Run, mark: str, signal: str, value: object) -> None:
    run.state.marks[mark] = value
    run.save()
    mailbox.signal_file(run.folder, signal).unlink(missing_ok=True)
