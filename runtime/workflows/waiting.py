"""Waiting for a time, an event or a person. A stop ends any wait, and a resume does not repeat it."""

import math
import time
from dataclasses import dataclass

from runtime.run.announce import announce
from runtime.run.run import Run
from runtime.run.state import Answer
from runtime.trace import events, mailbox


@dataclass(frozen=True)
class Approval:
    approved: bool
    note: str = ""

    def __bool__(self) -> bool:
        return self.approved


async def wait(run: Run, name: str, seconds: float) -> None:
    if run.log.skips(name):
        return
    until = run.progress.steps.waits.setdefault(run.log.once(f"wait {name}"), time.time() + seconds)
    async with run.log.phase(name, "Wait", "clock"):
        run.save()
        await run.team.limits.wait_until(until, run.log, name, "the workflow asks for it")


async def event(run: Run, name: str, *, timeout: float | None = None) -> str | None:
    """The value given to `imp signal ID NAME [VALUE]`. None after `timeout` seconds, or if skipped."""
    key, signal, values = run.log.once(f"event {name}"), f"event {name}", run.progress.steps.events
    if key not in values and not run.log.skips(name):
        async with run.log.phase(name, "Wait for an event", "clock"):
            run.log.emit(events.Awaiting(name=signal, note=f"Waits for `imp signal {run.spec.id} {name}`."))
            sent = await _receive(run, signal, timeout)
            values[key] = sent.value if sent else None
            _use_up(run, signal)
    return values.get(key)


async def approval(run: Run, name: str, question: str) -> Approval:
    """A person's answer, from the cockpit or `imp approve ID [--no]`. It is true if they approve."""
    if run.log.skips(name):
        return Approval(True)
    key, answers, finished = (
        run.log.once(f"approval {name}"),
        run.progress.steps.approvals,
        run.team.state.finished,
    )
    answer = answers.get(key)
    # An answer stands until an agent works anew before it. A no that ended the run is asked again.
    if not answer or (answer.after == len(finished) and not answer.approved) or run.team.shared.has_worked:
        signal = key + run.log.suffix
        async with run.log.phase(name, "Approve or refuse", "you", "engineer") as phase:
            run.state.asking[signal] = run.log.mask.text(question)
            try:
                run.save()
                run.log.emit(events.Awaiting(name=signal, note=question))
                await announce(run, "waiting", run.state.asking[signal])
                sent = await _receive(run, signal, None)
            finally:
                del run.state.asking[signal]
            assert sent
            answer = answers[key] = Answer(sent.approved, sent.value, len(finished))
            _use_up(run, signal)
            phase.error = None if sent.approved else f"Refused. {sent.value}".strip()
    return Approval(answer.approved, answer.note)


async def _receive(run: Run, signal: str, timeout: float | None) -> mailbox.Signal | None:
    file = mailbox.signal_file(run.log.folder, signal)
    deadline = time.time() + (math.inf if timeout is None else timeout)
    while not file.exists() and time.time() < deadline:
        await run.team.limits.idle(0.2)
    sent = mailbox.Signal.model_validate_json(file.read_bytes()) if file.exists() else None
    said = (
        f"{'Answered' if sent.approved else 'Refused'}. {sent.value}".strip()
        if sent
        else "Nothing came in time."
    )
    run.log.emit(events.Received(name=signal, note=said))
    if other := next((name for name in run.state.asking if name != signal), None):  # of another branch
        run.log.emit(events.Awaiting(name=other, note=run.state.asking[other]))
    return sent


def _use_up(run: Run, signal: str) -> None:
    run.save()  # first, so that a crash loses no answer
    mailbox.signal_file(run.log.folder, signal).unlink(missing_ok=True)
