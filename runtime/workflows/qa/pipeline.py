"""Browser QA of a milestone, a spec or a task."""

from collections.abc import Mapping
from datetime import date

from runtime.agents.ask import ask
from runtime.agents.reports import ReviewOutput
from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.base.files import write_private
from runtime.base.globs import is_within
from runtime.landing.commit import commit
from runtime.plan.plan import Plan
from runtime.plan.read import read_plan
from runtime.plan.values import SPECS, TASK_PLACES
from runtime.run.run import Run, RunEnded
from runtime.run.state import Scope
from runtime.verify import checking
from runtime.verify.gates import findings
from runtime.verify.reviewer import ask_reviewer
from runtime.verify.runners.results import CheckResult
from runtime.workflows.qa import briefing, repairs
from runtime.workflows.qa.bench import Bench
from runtime.workflows.qa.briefing import QaOutput
from runtime.workflows.qa.kit import Kit, Unavailable, find_kit
from runtime.workflows.qa.report import Verdict, render
from runtime.workflows.qa.results import Results
from runtime.workflows.qa.subject import REPORTS, Subject, find_subject
from runtime.workflows.qa.suite import Unsound, read_app
from runtime.workflows.registry import workflow
from runtime.workflows.steps import changed_files
from runtime.workspace import plan_trees

# The marks that a goal reads.
UNAVAILABLE = "qa unavailable"  # why it could not run here
FINDING = "qa finding"  # passed, repairable or unsound

_MOST_MENDS = 2
_SUSPECT = "qa tests that failed"  # a mark: their checkpoint before the builder's second look


@workflow("Test a milestone, spec or task in a browser", "builder", "reviewer")
async def qa(run: Run) -> None:
    subject, kit = await _preflight(run)
    try:
        await _write(
            run, "author", "builder", "Write the browser tests", subject, briefing.to_author(run, subject)
        )
        results = await _try_and_mend(run, "e2e", subject, kit)
        audit = await _audit(run, "audit", "reviewer", subject, results) if results.passed else None
    except RunEnded as ended:  # in a goal it must still land, so that the milestone does not stay done
        if not (run.state.job.in_goal and ended.outcome in ("failed", "blocked_by_gate")):
            raise
        results, audit = Results(faults=[run.mask.text(ended.reason)]), None
    await _conclude(run, subject, kit, Verdict(results, audit, [*filter(None, [kit.caveat])]))
    await commit(run)


async def _preflight(run: Run) -> tuple[Subject, Kit]:
    state, repo = run.state, run.repo
    async with run.phase("preflight", "code", "quality", "Find the scope, Playwright and a browser"):
        subject = find_subject(_plan(run), run.request, state.brief)
        if "e2e" in state.skip:
            raise UsageError("The stage e2e cannot be skipped, since it is all that QA proves.")
        if any(
            repo.ignores(plan_trees.tree_path(repo, f"{subject.folder}/{n}"))
            for n in ("app.json", "a.qa.mjs")
        ):
            raise ImpError(f"git ignores {subject.folder}/, so no commit could hold it. Mend .gitignore.")
        state.marks.pop(UNAVAILABLE, None)
        try:
            kit = await find_kit(run.workspace.root, run.workspace.env(), run.settings.qa.video, run.scratch)
        except Unavailable as lack:
            state.marks[UNAVAILABLE] = lack.cause
            raise
        if kit.caveat:
            run.remark("video", kit.caveat)
        _keep_only(run, subject.folder)  # a resume writes its own report
    return subject, kit


async def _write(run: Run, phase: str, agent: str, description: str, subject: Subject, job: str) -> None:
    async def sound(_: QaOutput) -> list[str]:
        try:
            read_app(run.workspace.root, subject.folder)
        except Unsound as fault:
            return [str(fault)]
        return await _harm(run)

    scope = Scope(writes=(f"{subject.folder}/",))
    was_done = phase in run.state.finished
    await ask(run, phase, agent, QaOutput, description, job, gates={"qaSound": sound}, scope=scope)
    if was_done and run.state.owed:
        await _write(run, run.next_name("continue"), agent, "Do what is still owed", subject, job)
    run.state.owed = []


async def _harm(run: Run) -> list[str]:
    """The project's own checks that the new files break."""
    found = []
    for name in ("lint", "typecheck", "test") if run.changes() else ():
        if name in run.commands and not (now := await checking.check_tree(run, run.state.tree, name)).passed:
            before = await checking.check_tree(run, run.start.tree, name)
            is_test = name == "test"
            new = (
                now.failures - before.failures if is_test else findings.added(before, now, changed_files(run))
            )
            if before.passed or new:
                found.append(f"your files break the project's {name} check, {checking.gist(now)}")
    return found


async def _try_and_mend(run: Run, stage: str, subject: Subject, kit: Kit) -> Results:
    """Tests that give no verdict go back to the builder. So do ones that fail, once: they may be wrong."""
    state = run.state
    results = await _in_browser(run, stage, subject, kit)
    for _ in range(0 if "author" in state.skip else _MOST_MENDS):
        before = state.tree
        is_open = _SUSPECT not in state.marks and any(case.is_disputable for case in results.cases)
        if not (results.faults or is_open):
            break
        if not results.faults:
            state.marks[_SUSPECT] = before
        job = briefing.to_mend(run, subject, results)
        await _write(run, run.next_name("mend"), "builder", "Mend the tests, if they are wrong", subject, job)
        if state.tree == before:
            break
        results = await _in_browser(run, stage, subject, kit)
    return results


async def _in_browser(run: Run, stage: str, subject: Subject, kit: Kit) -> Results:
    async def check(command: str, env: Mapping[str, str]) -> CheckResult:
        return await checking.check(run, stage, command, env)

    root, seconds = run.workspace.root, run.settings.checks.timeout_minutes * 60
    bench = Bench(kit, root, subject.folder, run.workspace.env().get("IMP_PORT"), seconds)
    async with run.phase(run.next_name(stage), "code", "quality", "Run the tests at three widths") as phase:
        try:
            async with checking.holding(run, run.state.tree):
                app = read_app(root, subject.folder)
                results = await bench.run(app, check, run.folder / "qa", run.mask.text)
        except Unsound as fault:
            results = Results(faults=[str(fault)])
        run.note(phase.name, f"In the browser: {results.tally}.", passed=results.passed)
        run.gate("browser", results.complaints)
        phase.error = text.listing(results.complaints, 3) or None
    return results


async def _audit(run: Run, stage: str, agent: str, subject: Subject, results: Results) -> ReviewOutput | None:
    if run.skips(stage):
        return None
    state, folder = run.state, plan_trees.tree_path(run.repo, subject.folder)
    trees, since = run.repo.trees, state.job.since  # in a goal, the commit of the round before
    suspect = trees.of(since) if since else state.marks.get(_SUSPECT, state.tree)
    changes = {
        path: each.old
        for path, each in trees.changes(suspect, state.tree).items()
        if is_within(path, {folder})
    }
    job = briefing.to_audit(run, subject, results, trees.patch(trees.edit(state.tree, changes), state.tree))
    # A verdict holds for the files that it was given on, and for no others.
    phase = state.marks.setdefault(f"{agent} of {state.tree}", run.next_name(stage))
    audit = await ask_reviewer(run, phase, "Audit the interface and its tests", job)
    return ReviewOutput.model_validate(run.mask(audit.model_dump()))  # now, before escaping alters a secret


async def _conclude(run: Run, subject: Subject, kit: Kit, verdict: Verdict) -> None:
    """A failure ends the run, except in a goal, where it lands with the task that repairs it."""
    state, complaints = run.state, verdict.complaints
    path, copy = f"{REPORTS}/{subject.key}-{run.id}.md", run.folder / "qa/report.md"
    async with run.phase("report", "code", "quality", "Write the report"):
        report = render(subject, verdict, _facts(run, subject, kit), run.repo.project.root)
        write_private(copy, report)
        if state.job.in_goal:
            _settle_milestone(run, subject, verdict, path)
        plan_trees.apply(run, {path: report})
    word, found = ("failed", text.listing(complaints, 3)) if complaints else ("passed", verdict.results.tally)
    sentence = f"Browser QA of {subject.key} {word}: {found.rstrip('.')}."
    if complaints and not state.job.in_goal:
        raise RunEnded("verification_failed", f"{sentence} The report is {run.shown(copy)}.")
    run.remarks.insert(0, f"{sentence} The report is {path}.")
    state.message = f"Record browser QA of {subject.key}: {word}"
    state.proven = None if state.job.in_goal else state.tree  # it does not land untested


def _settle_milestone(run: Run, subject: Subject, verdict: Verdict, report: str) -> None:
    finding = "unsound" if verdict.results.faults else "repairable" if verdict.complaints else "passed"
    run.state.marks[FINDING] = finding
    if finding == "unsound":
        _keep_only(run, None)
    plan_trees.apply(run, repairs.settle(_plan(run), subject.key, finding == "passed"))
    if finding == "repairable":
        plan, complaints = _plan(run), verdict.complaints
        now = read_plan(run.repo.project.root)  # the user may have added tasks meanwhile
        number = max(plan.next_number, now.next_number)
        plan_trees.apply(run, repairs.add_repair(plan, number, subject.key, complaints, report))


def _facts(run: Run, subject: Subject, kit: Kit) -> dict[str, str]:
    start = run.start
    changed = run.repo.trees.changes(run.repo.trees.of(start.head), start.tree)
    is_dirty = any(not is_within(path, {run.repo.probes, *run.repo.own_paths}) for path in changed)
    return {
        "Date": date.today().isoformat(),
        "Run": run.id,
        "Commit": (start.head or "none")[:12] + ", with uncommitted changes" * is_dirty,
        "Browser": f"Chromium {kit.version}",
        "Tests": f"{subject.folder}/",
        "Screenshots": f"{run.shown(run.folder / 'qa')}/, on the machine that ran it",
    }


def _plan(run: Run) -> Plan:
    return plan_trees.plan_in(run.repo, run.state.tree, (*TASK_PLACES, SPECS))


def _keep_only(run: Run, folder: str | None) -> None:
    """Undo the run's changes, except those in this folder."""
    kept = {plan_trees.tree_path(run.repo, folder)} if folder else set()
    if undone := {path: each.old for path, each in run.changes().items() if not is_within(path, kept)}:
        run.state.tree = run.repo.trees.edit(run.state.tree, undone)
        run.workspace.restore(run.state.tree)
