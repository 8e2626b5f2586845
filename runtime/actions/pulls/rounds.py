"""A round: the run that repairs a pull request, and its replies."""

from runtime.actions.launch import launch
from runtime.actions.pulls.triage import Faults
from runtime.actions.reply import earlier_run, inherit_sessions
from runtime.base import text
from runtime.base.secrets import Masker
from runtime.forges.forge import Forge, PullRequest, signature
from runtime.landing.pulls import description, records
from runtime.landing.pulls.remote import Remote
from runtime.landing.pulls.request import Pull
from runtime.plan.brief import Assignment, Background, Brief
from runtime.project import Project
from runtime.run.results import result_of
from runtime.run.spec import RunSpec
from runtime.run.state import RunState
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import RunRow
from runtime.workflows.launch.resume import prepare_resume
from runtime.workflows.launch.start import first_attempt, new_id

_MOST_RESUMES = 2  # after a kill, or a failure of an engine or the machine


def row_of(project: Project, record: records.Record) -> RunRow | None:
    """None too if imp was killed before the run began."""
    return next(iter(read(project.db, queries.runs_by_id([record.round.run] if record.round else []))), None)


def start(remote: Remote, record: records.Record, request: PullRequest, faults: Faults) -> None:
    repo, project, mask = remote.repo, remote.repo.project, Masker(remote.repo.project.root)
    join = remote.join(request.head, faults.base, faults.since) if faults.joins else None
    pull = Pull(
        branch=record.shown.branch, base=request.base, join=join, checks=faults.checks, threads=faults.threads
    )
    # Nothing from the forge is in the request, since gates read that as the user's word.
    causes = {"a failed check": faults.checks, "a review": faults.threads, "its base": join}
    words = f"Repair pull request {request.number} for {' and '.join(c for c in causes if causes[c])}"
    first, last = (RunState.load(project.sessions / run) for run in (record.runs[0], record.runs[-1]))
    own = {"task", "file", "proof"} if len(record.tasks) == 1 else set()
    job = Assignment(
        background=Background(follows=earlier_run(project, read(project.db, queries.run(record.runs[0])))),
        in_goal=bool(record.tasks),
        **(first.spec.job.model_dump(include=own) if first else {}),
    )
    spec = RunSpec(
        id=new_id(),
        workflow="pr_repair",
        brief=Brief(text=words),
        job=job,
        target="pr",
        pull=Pull.model_validate(pull.model_dump() | mask(pull.model_dump(include={"checks", "threads"}))),
        **(first.spec.model_dump(include={"llm", "skip"}) if first else {}),
    )
    attempt = first_attempt(project, spec)
    if last:
        inherit_sessions(repo, last, attempt.state)
    with records.editing(project, record.shown.branch) as fresh:  # first, so that no run is ever unknown
        fresh.round = records.Round(run=spec.id, head=request.head, items=faults.items)
        fresh.shown.repair, fresh.shown.needs_user = spec.id, ""
        fresh.shown.rounds += bool(faults.checks or faults.threads or (join and join.conflicts))
    launch(attempt)


def resume(remote: Remote, record: records.Record) -> bool:
    """If its run has ended through no fault of the work."""
    project = remote.repo.project
    assert record.round
    result = result_of(remote.repo, record.round.run)
    if not (result and result.is_infrastructure_failure) or record.round.resumes >= _MOST_RESUMES:
        return False
    attempt = prepare_resume(project, record.round.run)
    with records.editing(project, record.shown.branch) as fresh:
        fresh.round = record.round.model_copy(update={"resumes": record.round.resumes + 1})
    launch(attempt)
    return True


def finish(project: Project, forge: Forge, record: records.Record, request: PullRequest) -> None:
    """Answer the threads that an accepted run was given, unless a reply of its own is there."""
    assert record.round
    run_id, mask = record.round.run, Masker(project.root)
    state = RunState.load(project.sessions / run_id)
    given = {each.id for each in state.spec.pull.threads} if state and state.spec.pull else set()
    reports = [each for each in (state.team.finished.values() if state else ()) if "replies" in each]
    answers = {each["thread"]: each["text"] for report in reports for each in report["replies"]}
    commit = state and state.landing.commit
    for thread in request.threads:
        if thread.id in given and not any(signature(run_id) in each.body for each in thread.comments):
            said = answers.get(thread.id) or (reports[-1]["summary"] if reports else "")
            outcome = f"Pushed {commit[:8]}." if commit else "Nothing was changed."
            forge.reply(request.number, thread, description.reply(mask.text(f"{said}\n\n{outcome}"), run_id))
    with records.editing(project, record.shown.branch) as fresh:
        fresh.handled, fresh.round = fresh.handled | record.round.items, None


def why_stuck(row: RunRow) -> str:
    run_id, reason = row["fda_id"], text.headline(row["outcome_reason"] or "It was cut short", 400)
    return (
        f"Its repair was not pushed. {text.sentence(reason)} "
        f'`imp reply {run_id} "…"` goes on with it, and `imp discard {run_id}` leaves it to you.'
    )
