"""Turning a record's next step into a run, and reading that run's result."""

import hashlib
from collections.abc import Sequence
from typing import Any

from runtime.base.errors import ImpError
from runtime.git.repo import Repo
from runtime.goal.closing import Closing
from runtime.goal.journal import Journal, Record
from runtime.landing.pulls.request import Pull
from runtime.plan.brief import Assignment, Brief
from runtime.plan.plan import Plan
from runtime.plan.values import TASKS, Task
from runtime.plan.words import number_of
from runtime.project import Project
from runtime.run.attempt import Attempt
from runtime.run.background import background, note_run
from runtime.run.results import result_of
from runtime.run.spec import RunResult, RunSpec
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import RunRow
from runtime.workflows.launch.resume import prepare_resume
from runtime.workflows.launch.start import first_attempt, new_id
from runtime.workflows.launch.tasks import brief_of, prepare_task
from runtime.workflows.qa.repairs import with_proof
from runtime.workflows.qa.subject import describe_milestone


def row_of(project: Project, record: Record) -> RunRow | None:
    """None if its run never got as far as the trace."""
    rows = read(project.db, queries.runs_by_id([record.run])) if record.run else []
    return rows[0] if rows else None


def prepare(
    repo: Repo, plan: Plan, journal: Journal, record: Record, usual: str, closing: Closing, pull: Pull | None
) -> Attempt:
    project, llm = repo.project, journal.header.options.llm
    if record.run and row_of(project, record):
        return prepare_resume(project, record.run)

    def start(request: str, skip: Sequence[str] = (), **job: Any) -> Attempt:
        assignment = Assignment(in_goal=True, history=record.history, **job)
        spec = RunSpec(
            id=new_id(),
            workflow=record.step,
            brief=Brief(text=request),
            job=assignment,
            llm=llm,
            skip=[*skip],
            target="pr" if pull else "checkout",
            pull=pull,
        )
        return first_attempt(project, spec)

    if record.step == "recheck":
        return start(record.title, proofs=finished_proofs(plan, journal))
    if record.task is None:
        if record.key not in plan.milestones:
            raise ImpError(f"The plan no longer has {record.key}.")
        if record.step == "qa":  # after a repair, the same tests judge again
            last = result_of(repo, record.runs[-1]) if record.attempts else None
            skip = ["author"] * bool(record.attempts)
            return start(record.key, skip, milestone=record.key, since=last and last.commit)
        is_judged_again = "qa" in closing.steps(plan.milestones[record.key])
        return start(
            describe_milestone(plan, record.key), milestone=record.key, is_judged_again=is_judged_again
        )
    if record.task not in plan.tasks:
        raise ImpError(f"The plan no longer has task {record.key}.")
    task = with_proof(plan.tasks[record.task])
    record.brief = brief_digest(project, task)
    if record.step == "build":
        job = Assignment(in_goal=True, history=record.history)
        return prepare_task(
            project, task, usual=usual, llm=[] if task.model else llm, job=job, plan=plan, pull=pull
        )
    if record.step == "rework":
        attempt = start(
            brief_of(project, task, plan if pull else None)[0],
            about=task.number,
            background=background(repo, plan, task),
        )
        note_run(repo, task, attempt.state.spec.id)
        return attempt
    added = repo.git.maybe("log", "--format=%H", "--", repo.tree_path(str(task.file)))
    since = added.split()[-1] if added else journal.header.since
    return start(brief_of(project, task)[0], task=task.number, file=task.file, proof=task.proof, since=since)


def finished_proofs(plan: Plan, journal: Journal) -> dict[int, str]:
    tasks = (plan.tasks.get(each.task or 0) for each in journal.records.values() if each.standing == "done")
    return {task.number: task.proof for task in tasks if task and task.proof}


def result(repo: Repo, record: Record, code: int | None = None) -> RunResult:
    """`code` is its runner's exit code."""
    lost = f"Its runner ended with exit code {code}."
    found = result_of(repo, record.run) if record.run else None
    return found or RunResult(outcome="aborted", reason=lost, is_infrastructure_failure=True)


def is_landing(repo: Repo, record: Record) -> bool:
    """Whether its run has begun to change the checkout."""
    return result(repo, record).commit is not None


def tasks_added(result: RunResult) -> set[int]:
    """By the run itself, whatever else the plan has gained meanwhile."""
    return {number for file in result.added if file.startswith(f"{TASKS}/") and (number := number_of(file))}


def brief_digest(project: Project, task: Task) -> str:
    try:
        return hashlib.sha256(brief_of(project, task)[0].encode()).hexdigest()
    except (ImpError, OSError):
        return ""
