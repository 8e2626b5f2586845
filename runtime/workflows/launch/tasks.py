"""Preparing the runs that serve the plan: mapping a PRD, and building a task."""

import os
from collections.abc import Sequence
from pathlib import Path

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.roster.load import load_roster
from runtime.git.repo import Repo
from runtime.landing.pulls import records
from runtime.landing.pulls.request import Pull
from runtime.plan import proofs
from runtime.plan.brief import Assignment, is_prototype
from runtime.plan.plan import Plan
from runtime.plan.read import read_plan
from runtime.plan.records import checkpoints
from runtime.plan.records.mode import PRDS, find_prd
from runtime.plan.values import TASKS, Task, numbers
from runtime.project import Project
from runtime.run.attempt import Attempt, is_being_built
from runtime.run.background import background, note_run
from runtime.run.spec import RunSpec
from runtime.workflows.catalog import WORKFLOWS, check_is_idea, find_workflow
from runtime.workflows.launch.issues import ISSUE, issue_at
from runtime.workflows.launch.start import (
    begin_repository,
    brief_from,
    first_attempt,
    new_id,
    read_brief,
    read_request,
    target_for,
)


def prepare_map(project: Project, prd: str = "", *, approved: bool, llm: Sequence[str] = ()) -> Attempt:
    """Unless it is `approved` beforehand, the plan waits on a branch, and landing it approves it."""
    request, file = read_prd(project, prd)
    begin_repository(project, file)
    repo = Repo(project)
    if repo.ignores(repo.path_of(project.root / TASKS / "1.md")):
        raise ImpError(f"git ignores {TASKS}/, so no commit could hold the plan. Take it out of .gitignore.")
    brief = brief_from(project, request, file)
    spec = RunSpec(
        id=new_id(), workflow="map", brief=brief, llm=list(llm), target="checkout" if approved else "branch"
    )
    return first_attempt(project, spec)


def read_prd(project: Project, prd: str) -> tuple[str, Path | None]:
    """From a file, by default the project's own, or from a sentence."""
    if not (prd := prd.strip()) and (found := find_prd(project.root)):
        prd = str(project.root / found)
    if not prd:
        raise ImpError(f"There is no PRD. Write {PRDS[0]}, or name one, as in `imp map docs/idea.md`.")
    request, file = read_request(project, prd)
    if not file:
        check_is_idea(request)
    return request, file


def pick_task(project: Project, number: int | None) -> Task:
    """That task if it can be built now; without a number, the next on the frontier that has no run."""
    plan, repo = read_plan(project.root), Repo(project)
    if not plan.tasks:
        raise ImpError(no_tasks(plan))
    for each in plan.frontier if number is None else ():
        if not (is_being_built(repo, each) or each in records.by_task(project)):
            return plan.tasks[each]
    if number is None:
        is_over = plan.counts["done"] == len(plan.tasks)
        raise ImpError("Every task is done." if is_over else "No task is ready. `imp status` shows why.")
    if number not in plan.tasks:
        raise ImpError(f"There is no task {number:02}. `imp status` lists them.")
    task = plan.tasks[number]
    if reason := obstacle(plan, task._replace(status="pending") if task.status == "in-progress" else task):
        raise ImpError(f"Task {number:02} {reason}.")
    return task


def no_tasks(plan: Plan) -> str:
    cause = f" {plan.problems[0]}" if plan.problems else ""
    how = "`imp goal PRD.md` or `imp map` makes them from a PRD, and `imp import` from a list."
    return f"The plan has no tasks.{cause} {how}"


def obstacle(plan: Plan, task: Task) -> str | None:
    """Why it cannot start, to follow the words "Task 07"."""
    if task.fault:
        return f"cannot be read: {task.fault.rstrip('.')}"
    if task.status == "deferred":
        return f"is deferred; `imp defer resume {task.number}` brings it back"
    if task.status != "pending":
        return f"is marked {task.status}"
    return f"waits for {numbers(waits)}" if (waits := plan.waits_for(task)) else None


def prepare_task(
    project: Project,
    task: Task,
    *,
    workflow: str = "",
    usual: str = "plan_build_test",
    llm: Sequence[str] = (),
    job: Assignment | None = None,
    land: bool | None = None,
    plan: Plan | None = None,
    pr: bool = False,
    pull: Pull | None = None,
) -> Attempt:
    """`workflow` beats the task's own, which beats the `usual` one."""
    if proofs.cannot_fail(task.proof):
        raise ImpError(f"The proof of task {task.number:02}, `{task.proof}`, cannot fail. Mend {task.file}.")
    plan, repo, run_id = plan or read_plan(project.root), Repo(project), new_id()
    if not (job and job.in_goal):  # a goal has looked once, for all its tasks
        checkpoints.check(project, plan, [task.number])
    request, file = brief_of(project, task, plan if pull else None)
    chosen = find_workflow(
        project, workflow or task.workflow or ("prototype" if is_prototype(request) else usual)
    )
    own = {"task": task.number, "file": task.file, "proof": task.proof, "milestone": task.milestone}
    job = (job or Assignment()).model_copy(
        update={
            **own,
            "minutes": task.budget,
            "retries": task.retries,
            "background": background(repo, plan, task),
        }
    )
    note_run(repo, task, run_id)
    specs = [*filter(None, [task.model]), *llm]
    brief = brief_from(project, request, file)
    return first_attempt(
        project,
        RunSpec(
            id=run_id,
            workflow=chosen.name,
            brief=brief.model_copy(update={"from_forge": bool(ISSUE.match(task.imported))}),
            closes=issue_at(project, task.imported),
            job=job,
            llm=specs,
            target="pr" if pr or pull else target_for(project, job.in_goal or land),
            pull=pull,
        ),
    )


def brief_of(project: Project, task: Task, plan: Plan | None = None) -> tuple[str, Path | None]:
    """From its file, or as `plan` has that where it is ahead of the checkout."""
    if not (path := task.brief or task.file):
        return f"# Task {task.number:02} — {text.headline(task.title, 2000)}", None
    return (plan and plan.text(path)) or read_brief(project.root / path), Path(
        os.path.normpath(project.root / path)
    )


def fullest_workflow(project: Project, light: bool) -> str:
    """The most thorough of the usual workflows that the roster has the agents for."""
    agents = load_roster(project).agents.keys()
    choices = ("plan_build_test",) if light else ("sdlc", "plan_build_test")
    return next((name for name in choices if agents >= set(WORKFLOWS[name].agents)), "build_test")
