"""Bounded repetition. Each notes how far it has come, so that a resume takes the same way."""

import inspect
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.run.run import Run
from runtime.run.state import Loop, Retry
from runtime.trace.recorder import RunEnded

T = TypeVar("T")

# A stop, a spent budget, a question and a waiting commit are not failures of the work.
_FAILURES = (
    "failed",
    "verification_failed",
    "blocked_by_gate",
    "attempt_cap",
    "no_progress",
    "engine_exhausted",
)


def fail(reason: str) -> NoReturn:
    """End the run as `verification_failed`."""
    raise RunEnded("verification_failed", reason)


async def loop(run: Run, name: str, body: Callable[[int], Awaitable[bool]], *, times: int) -> bool:
    """Call `body(1)`, `body(2)`… until it returns true. False if it never did."""
    if run.log.skips(name):
        return True
    finished = run.team.state.finished
    state = run.progress.steps.loops.setdefault(run.log.once(f"loop {name}"), Loop(last=times))
    begun = state.begun
    if state.ran_out_after is None:
        state.last = max(state.last, times)
    # A loop that ran out and so ended the run would only replay its failures, so a resume adds rounds.
    elif state.ran_out_after == len(finished) or run.team.shared.has_worked:
        state.last, state.ran_out_after = state.last + times, None
    for number in range(1, state.last + 1):
        run.team.limits.check_stop()
        state.begun = max(begun, number)
        run.log.note(name, f"{name}: round {number} of at most {state.last}")
        # On a resume, a round that was followed by another has failed, whatever the files say by now.
        if await body(number) and number >= begun:
            return True
    if state.ran_out_after is None:
        state.ran_out_after = len(finished)
    return False


async def gate(
    run: Run,
    name: str,
    write: Callable[[list[str]], Awaitable[T]],
    validate: Callable[[T], list[str] | Awaitable[list[str]]],
    *,
    attempts: int = 3,
) -> T | None:
    """Call `write` with the errors that `validate` last found, until there are none or the run must end.

    None if the stage is skipped.
    """
    errors: list[str] = []
    result: T | None = None

    async def attempt(number: int) -> bool:
        nonlocal errors, result
        result = await write(errors)
        found = validate(result)
        errors = await found if inspect.isawaitable(found) else found
        run.log.gate(name, errors, number)
        return not errors

    if not await loop(run, name, attempt, times=attempts):
        raise RunEnded("blocked_by_gate", f"{name} was refused {attempts} times: {text.listing(errors)}.")
    return result


async def retry(
    run: Run, name: str, body: Callable[[], Awaitable[T]], *, attempts: int = 3, backoff: float = 2
) -> T | None:
    """Call `body` again if it fails, on the files as they were, after `backoff` seconds that double.

    None if the stage is skipped.
    """
    if run.log.skips(name):
        return None
    key, retries = run.log.once(f"retry {name}"), run.progress.steps.retries
    failed, used = retries.get(key, Retry(0, {}))
    run.log.used |= Counter(used)  # a resume goes past the attempts that failed
    before = run.tree
    while True:
        try:
            return await body()
        except Exception as error:
            is_failure = (
                error.outcome in _FAILURES if isinstance(error, RunEnded) else not isinstance(error, ImpError)
            )
            if failed + 1 >= attempts or not is_failure:
                raise
            run.log.note(name, f"{name} failed, attempt {failed + 1} of {attempts}: {error}", warning=True)
        failed += 1
        retries[key] = Retry(failed, dict(run.log.used))
        run.work.move_to(before)
        run.save()
        until = time.time() + backoff * 2 ** (failed - 1)
        await run.team.limits.wait_until(until, run.log, name, f"{name} is tried again")
        run.team.shared.down.clear()
