"""Checks that do not depend on each other, run side by side."""

import asyncio
from contextlib import nullcontext

from runtime.verify.gate import Candidate
from runtime.verify.reruns.ahead import WORTH_IT, old_tests_beside

_INDEPENDENT = ("lint", "typecheck", "test")  # a build writes what the others read


async def run_ahead(candidate: Candidate) -> None:
    """The gates then find these results ready. Only checks that were green and slow last time take part."""
    view, record, log = candidate.views.commit or candidate.views.main, candidate.record, candidate.log
    checks, tree = view.checks, view.after
    due = [
        name
        for name in _INDEPENDENT
        if name in record.required and name in checks.commands and name not in log.skipped
        if name not in record.passed.get(candidate.views.key, ()) and not checks.seen(tree, name)
        if checks.memory.usual_seconds(checks.commands[name]) >= WORTH_IT
    ]
    if len(due) < 2:
        return
    is_main = "test" in due and view is candidate.views.main
    async with (
        old_tests_beside(candidate) if is_main else nullcontext(),
        checks.checked_out(tree) as workspace,
    ):
        tasks = [asyncio.create_task(view.now(name)) for name in due]
        try:
            results = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        written = candidate.work.trees.changes(tree, workspace.checkpoint())
    is_untouched = not any(change.old for change in written.values())
    # One may have rewritten the code under another, or tripped over another's files. It then runs by itself.
    for name, result in zip(due, results, strict=True):
        if name == "test" and is_untouched and not result.passed:
            checks.red_ahead[tree] = result
        checks.hand_over(tree, name, result if is_untouched and result.passed else None)
