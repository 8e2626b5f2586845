"""All that a build must pass: the tests, its promises to a spec and a checklist, and the holdout probes."""

import shutil
from collections.abc import Callable
from datetime import date

from runtime.agents.prompts import bullets
from runtime.base import text
from runtime.base.files import remove
from runtime.base.markdown import label
from runtime.plan.values import SPECS, TASK_PLACES
from runtime.plan.words import number_of
from runtime.run.run import Run, RunEnded
from runtime.verify import checking, proof, side_checks, ui
from runtime.verify.gates import checklist, holdout, specs
from runtime.verify.repair import repair_until_passing, test_and_repair, together
from runtime.verify.test_files import is_test_code
from runtime.workflows import brief, roles
from runtime.workspace import plan_trees


async def verify(run: Run) -> None:
    """Test and repair, then hold the work against its brief, the UI's rules and the holdout probes."""
    await test_and_repair(run)
    await _meet_brief(run)
    before = run.state.tree
    if not run.is_light:
        await ui.audit(run)
    if run.state.tree != before:
        await _meet_brief(run)
    await _conclude(run)
    if promised := specs.promise(run.request):
        await _close_spec(run, promised)


async def sanity(run: Run) -> None:
    """A lighter `verify`, with lint and typecheck, one repair and no UI audit.

    Only a tested workflow runs the suite and is held to its brief.
    """

    async def find() -> roles.Problem | None:
        problems = [*await side_checks.judge(run), *filter(None, [await proof.judge(run)])]
        return together(problems) if problems else None

    run.is_light = True
    if not run.skips("test") and run.must_test:
        return await verify(run)
    await repair_until_passing(run, find)
    await _conclude(run)


async def _meet_brief(run: Run) -> None:
    promised = specs.promise(run.request)
    gates: dict[str, Callable[[], list[str]]] = {}
    if promised and promised.ids:
        gates["spec_coverage"] = lambda: specs.uncovered(promised, _marked_tests(run))
    if run.state.from_file and checklist.boxes(run.request):
        gates["checklist"] = lambda: checklist.violations(brief.original(run), brief.current(run))
    if violations := await _judge(run, gates):
        job = (
            f"The tests pass, but the brief is not met:\n\n{bullets(violations)}\n\nDo the work "
            "first, then mark it."
        )
        await roles.repair(run, "fix_brief", "Meet the rest of the brief", job)
        await test_and_repair(run)
        if violations := await _judge(run, gates):
            raise RunEnded("blocked_by_gate", f"The brief is not met: {text.listing(violations)}.")


async def _conclude(run: Run) -> None:
    if "builder" in run.state.touched and not roles.built_something(run):
        raise RunEnded("verification_failed", "The repairs took back the whole change, so nothing was built.")
    await hold_to_probes(run)


async def hold_to_probes(run: Run) -> None:
    if run.state.probes:
        async with run.phase("holdout", "code", "quality", "Run the hidden probes"):
            # No repair follows: a builder that saw the probe could write for it.
            if failed := await failing_probes(run, run.state.tree, run.state.probes):
                raise RunEnded("blocked_by_gate", f"Holdout probes failed: {text.listing(failed)}.")


async def failing_probes(run: Run, tree: str, names: list[str]) -> list[str]:
    """The probes are in the workspace only for this moment, at the path from which they import."""
    project, failed = run.repo.project, []
    if not (probes := [probe for probe in holdout.probes(project) if probe.name in names]):
        return []
    copy = run.workspace.top / run.repo.probes
    lend = not run.state.in_place and not run.repo.probes.startswith("../")
    async with checking.holding(run, tree):
        try:
            if lend:
                shutil.copytree(holdout.folder(project), copy, dirs_exist_ok=True)
            for probe in probes:
                if not (await checking.check(run, "holdout", holdout.command(project, probe))).passed:
                    failed.append(probe.name)
        finally:
            if lend:
                remove(copy)
    run.gate("holdout", [f"{name} failed" for name in failed])
    return failed


async def _judge(run: Run, gates: dict[str, Callable[[], list[str]]]) -> list[str]:
    found = []
    for name, gate in gates.items():
        async with run.phase(
            run.next_name(name), "code", "quality", "Hold the work against the brief"
        ) as phase:
            violations = gate()
            run.gate(name, violations)
            phase.error = text.listing(violations, 3) or None
        found += violations
    return found


def _marked_tests(run: Run) -> list[str]:
    trees, tree = run.repo.trees, run.state.tree
    hits = (trees.git.maybe("grep", "-ilzI", "covers:", tree) or "").split("\0")[:-1]
    paths = [hit.partition(":")[2] for hit in hits]
    tests = [
        path for path in paths if not path.endswith(".md") and (is_test_code(path) or path.endswith(".rs"))
    ]
    return [trees.text(trees.entry(tree, path)) for path in tests]


async def _close_spec(run: Run, promised: specs.Promise) -> None:
    state = run.state
    plan = plan_trees.plan_in(run.repo, state.tree, (*TASK_PLACES, SPECS))
    spec = next((each for each in plan.specs if each.number == promised.spec), None)
    if not spec or spec.status == "done":
        return
    async with run.phase("spec_close", "code", "planning", "Close the spec if this was its last task"):
        own_file = (label(run.request, "Issue") or "").strip("` ") or state.brief or ""
        if reason := specs.still_open(spec, state.job.task or number_of(own_file), plan):
            run.note("spec_close", f"Spec {promised.spec:04} stays open: {reason}.")
            return
        closed = specs.closed(plan.text(spec.file) or "", date.today().isoformat(), run.id)
        plan_trees.apply(run, {spec.file: closed})
        run.note("spec_close", f"Spec {promised.spec:04} is done.")
