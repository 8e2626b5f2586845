"""Bounded repetition. Each marks how far it has come, so that a resume takes the same way."""

import inspect
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.run.run import Run, RunEnded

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
    if run.skips(name):
        return True
    mark = run.once(f"loop {name}")
    marks = run.state.marks
    begun, (last, ran_out_after) = marks.get(mark, 0), marks.get(f"{mark} ends", (times, None))
    # A loop that ran out and so ended the run would only replay its failures, so a resume adds rounds.
    if ran_out_after is not None and (ran_out_after == len(run.state.finished) or run.trunk.worked):
        marks[f"{mark} ends"] = (last := last + times, None)
    for number in range(1, last + 1):
        run.check_stop()
        marks[mark] = max(begun, number)
        run.note(name, f"{name}: round {number} of at most {last}")
        # On a resume, a round that was followed by another has failed, whatever the files say by now.
        if await body(number) and number >= begun:
            return True
    if marks.get(f"{mark} ends", (last, None))[1] is None:
        marks[f"{mark} ends"] = (last, len(run.state.finished))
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
        run.gate(name, errors, number)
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
    if run.skips(name):
        return None
    mark = run.once(f"retry {name}")
    failed, used = run.state.marks.get(mark, (0, {}))
    run.used |= Counter(used)  # a resume goes past the attempts that failed
    before = run.state.tree
    while True:
        try:
            return await body()
        except Exception as error:
            is_failure = (
                error.outcome in _FAILURES if isinstance(error, RunEnded) else not isinstance(error, ImpError)
            )
            if failed + 1 >= attempts or not is_failure:
                raise
            run.note(name, f"{name} failed, attempt {failed + 1} of {attempts}: {error}", warning=True)
        failed += 1
        run.state.tree, run.state.marks[mark] = before, (failed, dict(run.used))
        run.workspace.restore(before)
        run.save()
        await run.wait_until(time.time() + backoff * 2 ** (failed - 1), name, f"{name} is tried again")
        run.down.clear()
