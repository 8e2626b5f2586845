"""The suite's results before the run changed anything."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from runtime.base.errors import ImpError
from runtime.run.run import Run
from runtime.trace.recorder import RunEnded
from runtime.verify.checks import Checks
from runtime.verify.runners.results import CheckResult
from runtime.verify.trial import NotTheCode, Trial, is_red
from runtime.verify.views import View, views

_ABOUT = "Test the project as it is"


async def baseline(run: Run) -> None:
    """Test the project as it is. Where nothing suggests trouble, that goes on while the next agent works."""
    if run.baseline or not (view := _start(run)) or view.checks.seen(view.before, "test"):
        return
    trial = Trial(run.checks, view.before)
    if run.parent or not trial.is_routine or run.checks.is_remembered(view.before, "test"):
        await _in_front(run, view, trial)
        return
    async with run.log.phase("baseline", _ABOUT):
        run.log.note("baseline", "The tests run in a second workspace while the agent works.")
        # Its events stay with this phase.
        second = run.checks.second(run.log.fork("baseline", run))
    run.baseline = asyncio.create_task(_beside(second, view))


async def start_results(run: Run) -> CheckResult | None:
    """None if there was no suite."""
    if not (view := _start(run)):
        return None
    if run.baseline:
        await run.baseline
        run.baseline = None
    return view.checks.seen(view.before, "test") or await _in_front(run, view, Trial(run.checks, view.before))


def _start(run: Run) -> View | None:
    has_suite = "test" in run.checks.at_start and "test" not in run.log.skipped
    return views(run.checks, run.work.start.head).main if has_suite else None


async def _beside(checks: Checks, view: View) -> None:
    """Whatever goes wrong here is looked into afterwards, in the run's own workspace."""
    with suppress(RunEnded, ImpError, OSError):
        if not is_red(result := await checks.known(view.before, "test")):
            view.checks.stand_by(view.before, replace(result, launches=[]))
    checks.give_back()


async def _in_front(run: Run, view: View, trial: Trial) -> CheckResult:
    others = [name for name in run.checks.judging if name != "test" and not run.log.skips(name)]
    async with run.log.phase("baseline", _ABOUT):
        try:
            result = await trial.suite(others)
        except NotTheCode as cause:
            lead = "The work cannot be judged" if run.team.state.finished else "No agent was started"
            raise RunEnded("failed", f"{lead}, since {cause}.") from None
        if is_red(result):
            is_tolerated = run.checks.settings.tolerate_existing and result.failures
            meaning = (
                "These failures are tolerated."
                if is_tolerated
                else "The run is accepted only if it ends green."
            )
            run.log.note("baseline", f"The suite is red already. {meaning}", warning=True)
    return result
