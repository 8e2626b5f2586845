"""Handing an attempt to a process of its own, which outlives the terminal and the cockpit."""

import subprocess
import sys
import time

from runtime.base.errors import ImpError
from runtime.base.processes import detached
from runtime.run.attempt import LOCK_SECONDS, Attempt, check_is_next, opened, record_start, run_lock
from runtime.run.run import Run, Traits


def detach(attempt: Attempt) -> "subprocess.Popen[bytes]":
    """When this returns, the run is in the trace."""
    with opened(attempt, Traits()) as run:
        _hold(run)
        log = run.work.scratch / "stderr.log"
        child = detached.spawn(__name__, cwd=attempt.root, log=log, stdin=subprocess.PIPE)
        assert child.stdin
        with child.stdin:  # the child waits for this, so the start is recorded before anything that it does
            record_start(run, child.pid)
            child.stdin.write(attempt.model_dump_json().encode())
    return child


def _hold(run: Run) -> None:
    """Keep other imps off until the start is recorded. The child then takes the lock for itself."""
    lock, deadline = run_lock(run), time.monotonic() + LOCK_SECONDS
    while not lock.take():
        check_is_next(run)
        if time.monotonic() > deadline:
            raise ImpError(f"The run {run.spec.id} is already running.")
        time.sleep(0.05)
    run.work.on_close.callback(lock.release)
    check_is_next(run)


if __name__ == "__main__":
    from runtime.workflows.launch.execute import execute  # which detaches a race's entrants

    execute(Attempt.model_validate_json(sys.stdin.buffer.read()), announced=True)
