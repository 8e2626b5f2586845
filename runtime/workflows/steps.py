"""The smallest steps of a workflow: a command, and a piece of the workflow's own Python."""

import inspect
from collections.abc import Callable
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.run.run import Run
from runtime.verify import checking
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import summary


async def check(run: Run, name: str, command: str | None = None) -> CheckResult:
    """Run a shell command, or the check of that name, on the work so far. What it writes is undone."""
    if run.skips(name):
        return CheckResult(name, command or "", 0, 0, "", "")
    if not (command := command or run.commands.get(name)):
        raise ImpError(f"The project has no `{name}` check. Set `checks.{name}`, or give `check` a command.")
    async with run.phase(run.next_name(name), "code", "quality", f"Run {name}") as phase:
        async with checking.holding(run, run.state.tree):
            result = await checking.check(run, name, command)
        phase.error = None if result.passed else summary(result)
    return result


async def code(run: Run, name: str, body: Callable[[Path], object]) -> None:
    """Call `body` with the project's folder in the workspace. What it writes is part of the work.

    A resume does not call it again.
    """
    mark = run.once(f"code {name}")
    if mark not in run.state.marks and not run.skips(name):
        async with run.phase(name, "code", "workflow", f"Run {name}"):
            if inspect.isawaitable(done := body(run.workspace.root)):
                await done
            run.state.tree, run.state.marks[mark] = run.workspace.checkpoint(), True


def changed_files(run: Run) -> list[str]:
    """What the run has added, changed or deleted so far, from the project's root."""
    return [run.repo.in_project(path) for path in run.changes()]
