"""The steps in which code judges the work, or adds to it."""

import inspect
from collections.abc import Callable
from datetime import date
from pathlib import Path

from runtime.agents.reports import BuildOutput
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.base.markdown import label
from runtime.plan.values import SPECS, TASK_PLACES
from runtime.plan.words import number_of
from runtime.run.run import Run
from runtime.trace.recorder import RunEnded
from runtime.verify.gates import specs, suite
from runtime.verify.runners.results import CheckResult
from runtime.verify.runners.run import summary
from runtime.verify.trial import NotTheCode, Trial
from runtime.verify.verifier import LINTED, TESTED
from runtime.workflows.baseline import start_results
from runtime.workspace import plan_trees


async def verify(run: Run) -> None:
    """Put the work through every gate but the review, and have it repaired."""
    await _accept(run, TESTED | {"ui"})


async def sanity(run: Run) -> None:
    """A lighter `verify`, with one repair and no UI audit. Only a tested workflow runs the suite."""
    run.verifier.record.repairs = 1
    await _accept(run, LINTED)


async def review(run: Run, built: BuildOutput | None = None) -> None:
    """From here on the work needs the reviewer's approval too. The reviewer is shown the builder's report."""
    if not run.log.skips("review"):
        run.verifier.require({"evidence", "review"})
        await run.verifier.repair_until_passing()


async def quality(run: Run) -> None:
    """Lint, typecheck, build and test. A failure ends the run."""
    async with run.log.phase("quality", "Run every check"):
        async with run.checks.checked_out(run.tree):
            results = [await run.checks.on(run.tree, name) for name in _checks(run)]
        if not run.work.changes():
            trial = Trial(run.checks, run.tree, is_asked_for=True)
            try:
                results = [await trial.result(name) for name in _checks(run)]
            except NotTheCode as cause:
                raise RunEnded("failed", text.sentence(str(cause))) from None
            trial.passed()
        failed = [item for item in results if (suite.fault(item) if item.name == "test" else not item.passed)]
        said = "; ".join(f"{item.name}: {summary(item)}" for item in failed or results)
        if failed:
            raise RunEnded("verification_failed", said)
        run.log.remarks.append(said)


async def check(run: Run, name: str, command: str | None = None) -> CheckResult:
    """Run a shell command, or the check of that name, on the work so far. What it writes is undone."""
    if run.log.skips(name):
        return CheckResult(name, command or "", 0, 0, "", "")
    if not (command := command or run.checks.commands.get(name)):
        raise ImpError(f"The project has no `{name}` check. Set `checks.{name}`, or give `check` a command.")
    async with run.log.phase(run.log.next_name(name), f"Run {name}") as phase:
        result = await run.checks.on(run.tree, name, command)
        phase.error = None if result.passed else summary(result)
    return result


async def code(run: Run, name: str, body: Callable[[Path], object]) -> None:
    """Call `body` with the project's folder in the workspace. What it writes is part of the work.

    A resume does not call it again.
    """
    key, done = run.log.once(f"code {name}"), run.progress.steps.done
    if key not in done and not run.log.skips(name):
        async with run.log.phase(name, f"Run {name}", "workflow"):
            if inspect.isawaitable(pending := body(run.work.workspace.root)):
                await pending
            run.work.state.tree = run.work.workspace.checkpoint()
            done.add(key)


def changed_files(run: Run) -> list[str]:
    """What the run has added, changed or deleted so far, from the project's root."""
    return run.work.changed_files()


def _checks(run: Run) -> list[str]:
    return [name for name in run.checks.judging if not run.log.skips(name)]


async def _accept(run: Run, gates: set[str]) -> None:
    if run.baseline:
        await start_results(run)
    run.verifier.require(gates)
    await run.verifier.repair_until_passing()
    if "spec_coverage" in run.verifier.record.required and (promised := specs.promise(run.spec.brief.text)):
        await _close_spec(run, promised)


async def _close_spec(run: Run, promised: specs.Promise) -> None:
    brief, log = run.spec.brief, run.log
    plan = plan_trees.plan_in(run.work.repo, run.tree, (*TASK_PLACES, SPECS))
    spec = next((each for each in plan.specs if each.number == promised.spec), None)
    if not spec or spec.status == "done":
        return None
    async with log.phase("spec_close", "Close the spec if this was its last task", "planning"):
        own_file = (label(brief.text, "Issue") or "").strip("` ") or brief.path or ""
        if reason := specs.still_open(spec, run.spec.job.task or number_of(own_file), plan):
            return log.note("spec_close", f"Spec {promised.spec:04} stays open: {reason}.")
        closed = specs.closed(plan.text(spec.file) or "", date.today().isoformat(), log.id)
        plan_trees.apply(run.work, {spec.file: closed})
        log.note("spec_close", f"Spec {promised.spec:04} is done.")
