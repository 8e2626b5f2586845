"""Turning a record's next step into a run, and the run's end into a verdict."""

import hashlib

from runtime.base.errors import ImpError
from runtime.config.roster.load import load_roster
from runtime.git.repo import Repo
from runtime.goal.closing import Closing
from runtime.goal.journal import Header, Record
from runtime.goal.recovery import Ending
from runtime.plan.plan import Plan
from runtime.plan.values import TASKS, Task
from runtime.plan.words import number_of
from runtime.project import Project
from runtime.run.attempt import Attempt
from runtime.run.state import Assignment, RunState
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import RunRow
from runtime.workflows.launch.resume import prepare_resume
from runtime.workflows.launch.start import first_attempt
from runtime.workflows.launch.tasks import brief_of, prepare_task
from runtime.workflows.qa import pipeline as qa
from runtime.workflows.qa.repairs import with_proof
from runtime.workflows.qa.subject import describe_milestone


def row_of(project: Project, record: Record) -> RunRow | None:
    """None if its run never got as far as the trace."""
    rows = read(project.db, queries.runs_by_id([record.run])) if record.run else []
    return rows[0] if rows else None


def prepare(repo: Repo, plan: Plan, header: Header, record: Record, usual: str) -> Attempt:
    project = repo.project
    if record.run and row_of(project, record):
        return prepare_resume(project, record.run)
    job = Assignment(in_goal=True, history=record.history)
    llm = header.options.llm
    if record.task is None:
        job.milestone = record.key
        if record.key not in plan.milestones:
            raise ImpError(f"The plan no longer has {record.key}.")
        if record.step == "qa":  # after a repair, the same tests judge again
            last = RunState.load(project.sessions / record.runs[-1]) if record.attempts else None
            job.since, skip = last.commit if last else None, ["author"] * bool(record.attempts)
            return first_attempt(project, "qa", record.key, None, job=job, llm=llm, skip=skip)
        closing = Closing(repo, load_roster(project).agents)
        job.is_judged_again = "qa" in closing.steps(plan.milestones[record.key])
        request = describe_milestone(plan, record.key)
        return first_attempt(project, record.step, request, None, job=job, llm=llm)
    if record.task not in plan.tasks:
        raise ImpError(f"The plan no longer has task {record.key}.")
    task = with_proof(plan.tasks[record.task])
    record.brief = brief_digest(project, task)
    if record.step == "build":
        return prepare_task(project, task, usual=usual, llm=[] if task.model else llm, job=job)
    if record.step == "rework":
        job.about = task.number
    else:
        job.task, job.file, job.proof = task.number, task.file, task.proof
        added = repo.git.maybe("log", "--format=%H", "--", repo.path_of(project.root / str(task.file)))
        job.since = added.split()[-1] if added else header.since
    return first_attempt(project, record.step, brief_of(project, task)[0], None, job=job, llm=llm)


def ending_of(repo: Repo, record: Record, code: int | None = None) -> Ending:
    project = repo.project
    row, state = row_of(project, record), RunState.load(project.sessions / str(record.run))
    if not row or not state or row["status"] == "running":
        return Ending("aborted", f"Its runner ended with exit code {code}.", is_mishap=True)
    outcome, phases = row["outcome"] or "aborted", read(project.db, queries.phases(row))
    by_agent = bool(phases) and phases[-1]["kind"] == "agent"
    verdict, finding = state.finished.get("validate"), state.marks.get(qa.FINDING)
    reason = row["outcome_reason"] or outcome.replace("_", " ")
    record.head = state.start.head if state.start else None
    if outcome == "failed" and (lack := state.marks.get(qa.UNAVAILABLE)):
        return Ending(outcome, reason, lack=lack)
    if outcome == "goal_met" and finding == "unsound":  # it landed only to say so
        return Ending("verification_failed", reason)
    return Ending(
        outcome,
        reason,
        is_mishap=outcome in ("aborted", "engine_exhausted") or (outcome == "failed" and not by_agent),
        passed=verdict.report["passed"] if verdict and record.task is None else finding != "repairable",
        may_be_done=bool(state.job.proof) and repo.head() != record.head,
    )


def is_landing(project: Project, record: Record) -> bool:
    """Whether its run has begun to change the checkout."""
    state = RunState.load(project.sessions / record.run) if record.run else None
    return bool(state and state.commit)


def tasks_added(repo: Repo, record: Record) -> set[int]:
    """By its run itself, whatever else the plan has gained meanwhile."""
    state = RunState.load(repo.project.sessions / str(record.run))
    if not (state and state.start and state.commit):
        return set()
    changes = repo.trees.changes(state.start.tree, state.tree)
    files = (repo.in_project(path) for path, change in changes.items() if not change.old)
    return {number for file in files if file.startswith(f"{TASKS}/") and (number := number_of(file))}


def brief_digest(project: Project, task: Task) -> str:
    try:
        return hashlib.sha256(brief_of(project, task)[0].encode()).hexdigest()
    except (ImpError, OSError):
        return ""
