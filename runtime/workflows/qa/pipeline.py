"""Browser QA of a milestone, a spec or a task."""

from collections.abc import Mapping
from datetime import date

from runtime.agents.ask import ask
from runtime.agents.reports import ReviewOutput
from runtime.agents.state import Scope
from runtime.base import text
from runtime.base.errors import ImpError, UsageError
from runtime.base.files import write_private
from runtime.base.globs import is_within
from runtime.config.templates import Prompt
from runtime.plan.plan import Plan
from runtime.plan.read import read_plan
from runtime.plan.values import QA_REPORTS, SPECS, TASK_PLACES
from runtime.project import Project
from runtime.run.commit import commit
from runtime.run.run import Run, Traits
from runtime.run.spec import RunSpec
from runtime.trace.recorder import RunEnded
from runtime.verify.gate import Problem
from runtime.verify.gates.quality import no_worse
from runtime.verify.reviewer import ask_reviewer
from runtime.verify.runners.results import CheckResult
from runtime.verify.views import views
from runtime.workflows.qa import briefing, repairs
from runtime.workflows.qa.bench import Bench
from runtime.workflows.qa.briefing import QaOutput
from runtime.workflows.qa.kit import Kit, Unavailable, find_kit
from runtime.workflows.qa.report import Verdict, render
from runtime.workflows.qa.results import Results
from runtime.workflows.qa.subject import Subject, find_subject
from runtime.workflows.qa.suite import Unsound, read_app
from runtime.workflows.registry import workflow
from runtime.workspace import plan_trees

_MOST_MENDS = 2


def _needs_a_subject(project: Project, spec: RunSpec, _: Mapping[str, str]) -> None:
    find_subject(read_plan(project.root), spec.brief.text, spec.brief.path)


@workflow(
    "Test a milestone, spec or task in a browser",
    "builder",
    "reviewer",
    traits=Traits(check=_needs_a_subject),
)
async def qa(run: Run) -> None:
    subject, kit = await _preflight(run)
    try:
        await _write(
            run, "author", "builder", "Write the browser tests", subject, briefing.to_author(run, subject)
        )
        results = await _try_and_mend(run, "e2e", subject, kit)
        audit = await _audit(run, "audit", "reviewer", subject, results) if results.passed else None
    except RunEnded as ended:  # in a goal it must still land, so that the milestone does not stay done
        if not (run.spec.job.in_goal and ended.outcome in ("failed", "blocked_by_gate")):
            raise
        results, audit = Results(faults=[run.log.mask.text(ended.reason)]), None
    await _conclude(run, subject, kit, Verdict(results, audit, [*filter(None, [kit.caveat])]))
    await commit(run)


async def _preflight(run: Run) -> tuple[Subject, Kit]:
    repo, findings = run.work.repo, run.state.findings
    async with run.log.phase("preflight", "Find the scope, Playwright and a browser"):
        subject = find_subject(_plan(run), run.spec.brief.text, run.spec.brief.path)
        if "e2e" in run.spec.skip:
            raise UsageError("The stage e2e cannot be skipped, since it is all that QA proves.")
        if any(repo.ignores(repo.tree_path(f"{subject.folder}/{n}")) for n in ("app.json", "a.qa.mjs")):
            raise ImpError(f"git ignores {subject.folder}/, so no commit could hold it. Mend .gitignore.")
        findings.unavailable = ""
        try:
            run.work.workspace.stop_sharing()  # imp looks for Playwright among the packages
            kit = await find_kit(run.work.workspace.executor(), run.team.settings.qa.video, run.work.scratch)
        except Unavailable as lack:
            findings.unavailable = lack.cause
            raise
        if kit.caveat:
            run.log.remark("video", kit.caveat)
        _keep_only(run, subject.folder)  # a resume writes its own report
    return subject, kit


async def _write(run: Run, phase: str, agent: str, description: str, subject: Subject, job: Prompt) -> None:
    async def sound(_: QaOutput) -> list[str]:
        try:
            read_app(run.work.workspace.root, subject.folder)
        except Unsound as fault:
            return [str(fault)]
        return await _harm(run)

    scope = Scope(writes=(f"{subject.folder}/",))
    run.team.state.reported.add(run.work.repo.tree_path(subject.folder))  # it was told to write there
    was_done = phase in run.team.state.finished
    await ask(run.team, phase, agent, QaOutput, description, job, gates={"qaSound": sound}, scope=scope)
    if was_done and run.team.state.owed:
        await _write(run, run.log.next_name("continue"), agent, "Make the changes asked for", subject, job)
    run.team.state.owed = []


async def _harm(run: Run) -> list[str]:
    """The project's own checks that the new files break."""
    view = views(run.checks, run.work.start.head).main
    names = [
        name for name in ("lint", "typecheck", "test") if name in run.checks.at_start and run.work.changes()
    ]
    verdicts = {name: await no_worse(view, name) for name in names}
    return [
        f"your files break the project's {name} check: {each.reason}. {text.shorten(each.output, 600)}"
        for name, each in verdicts.items()
        if isinstance(each, Problem)
    ]


async def _try_and_mend(run: Run, stage: str, subject: Subject, kit: Kit) -> Results:
    """Tests that give no verdict go back to the builder. So do ones that fail, once: they may be wrong."""
    steps = run.progress.steps
    results = await _in_browser(run, stage, subject, kit)
    for _ in range(0 if "author" in run.spec.skip else _MOST_MENDS):
        before = run.tree
        is_open = not steps.disputed and any(case.is_disputable for case in results.cases)
        if not (results.faults or is_open):
            break
        if not results.faults:
            steps.disputed = before
        job = briefing.to_mend(run, subject, results)
        await _write(
            run, run.log.next_name("mend"), "builder", "Mend the tests, if they are wrong", subject, job
        )
        if run.tree == before:
            break
        results = await _in_browser(run, stage, subject, kit)
    return results


async def _in_browser(run: Run, stage: str, subject: Subject, kit: Kit) -> Results:
    async def check(command: str, env: Mapping[str, str]) -> CheckResult:
        return await run.checks.run(stage, command, run.work.workspace.executor().with_env(env))

    root, seconds = run.work.workspace.root, run.team.settings.checks.timeout_minutes * 60
    bench = Bench(kit, root, subject.folder, run.work.workspace.executor().env.get("IMP_PORT"), seconds)
    async with run.log.phase(run.log.next_name(stage), "Run the tests at three widths") as phase:
        try:
            async with run.checks.checked_out(run.tree):
                app = read_app(root, subject.folder)
                results = await bench.run(app, check, run.log.folder / "qa", run.log.mask.text)
        except Unsound as fault:
            results = Results(faults=[str(fault)])
        run.log.note(phase.name, f"In the browser: {results.tally}.")
        run.log.gate("browser", results.complaints)
        phase.error = text.listing(results.complaints, 3) or None
    return results


async def _audit(run: Run, stage: str, agent: str, subject: Subject, results: Results) -> ReviewOutput | None:
    if run.log.skips(stage):
        return None
    trees, folder, since = run.work.trees, run.work.repo.tree_path(subject.folder), run.spec.job.since
    # In a goal, the commit of the round before.
    suspect = trees.of(since) if since else run.progress.steps.disputed or run.tree
    changes = {
        path: each.old for path, each in trees.changes(suspect, run.tree).items() if is_within(path, {folder})
    }
    job = briefing.to_audit(run, subject, results, trees.patch(trees.edit(run.tree, changes), run.tree))
    # A verdict holds for the files that it was given on, and for no others.
    phase = run.progress.steps.audits.setdefault(run.tree, run.log.next_name(stage))
    audit = await ask_reviewer(run.team, phase, "Audit the interface and its tests", job)
    return ReviewOutput.model_validate(
        run.log.mask(audit.model_dump())
    )  # now, before escaping alters a secret


async def _conclude(run: Run, subject: Subject, kit: Kit, verdict: Verdict) -> None:
    """A failure ends the run, except in a goal, where it lands with the task that repairs it."""
    complaints = verdict.complaints
    run.state.findings.milestone = (
        "unsound" if verdict.results.faults else "repairable" if complaints else "met"
    )
    path, copy = f"{QA_REPORTS}/{subject.key}-{run.spec.id}.md", run.log.folder / "qa/report.md"
    async with run.log.phase("report", "Write the report"):
        report = render(subject, verdict, _facts(run, subject, kit), run.work.repo.project.root)
        write_private(copy, report)
        if run.spec.job.in_goal:
            _settle_milestone(run, subject, verdict, path)
        plan_trees.apply(run.work, {path: report})
    word, found = ("failed", text.listing(complaints, 3)) if complaints else ("passed", verdict.results.tally)
    sentence = f"Browser QA of {subject.key} {word}: {found.rstrip('.')}."
    if complaints and not run.spec.job.in_goal:
        raise RunEnded("verification_failed", f"{sentence} The report is {run.log.shown(copy)}.")
    run.log.remarks.insert(0, f"{sentence} The report is {path}.")
    run.work.state.message = f"Record browser QA of {subject.key}: {word}"


def _settle_milestone(run: Run, subject: Subject, verdict: Verdict, report: str) -> None:
    finding = run.state.findings.milestone
    if finding == "unsound":
        _keep_only(run, None)
    plan_trees.apply(run.work, repairs.settle(_plan(run), subject.key, finding == "met"))
    if finding == "repairable":
        plan, complaints = _plan(run), verdict.complaints
        now = read_plan(run.work.repo.project.root)  # the user may have added tasks meanwhile
        number = max(plan.next_number, now.next_number)
        plan_trees.apply(run.work, repairs.add_repair(plan, number, subject.key, complaints, report))


def _facts(run: Run, subject: Subject, kit: Kit) -> dict[str, str]:
    start = run.work.start
    changed = run.work.repo.trees.changes(run.work.repo.trees.of(start.head), start.tree)
    is_dirty = any(not is_within(path, {run.work.repo.probes, *run.work.repo.own_paths}) for path in changed)
    return {
        "Date": date.today().isoformat(),
        "Run": run.spec.id,
        "Commit": (start.head or "none")[:12] + ", with uncommitted changes" * is_dirty,
        "Browser": f"Chromium {kit.version}",
        "Tests": f"{subject.folder}/",
        "Screenshots": f"{run.log.shown(run.log.folder / 'qa')}/, on the machine that ran it",
    }


def _plan(run: Run) -> Plan:
    return plan_trees.plan_in(run.work.repo, run.tree, (*TASK_PLACES, SPECS))


def _keep_only(run: Run, folder: str | None) -> None:
    """Undo the run's changes, except those in this folder."""
    kept = {run.work.repo.tree_path(folder)} if folder else set()
    if undone := {path: each.old for path, each in run.work.changes().items() if not is_within(path, kept)}:
        run.work.move_to(run.work.trees.edit(run.tree, undone))
