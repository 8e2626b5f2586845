"""Running a task's proof on a run's work."""

import hashlib
import json
import re
from collections.abc import Set
from pathlib import Path

from runtime.agents.prompts import fenced
from runtime.base.files import write_private
from runtime.plan import proofs
from runtime.plan.values import TASKS
from runtime.run.run import Run
from runtime.verify import checking
from runtime.workflows.roles import Problem
from runtime.workspace import plan_trees


async def judge(run: Run) -> Problem | None:
    """Nothing, if the run has no proof or its checkpoint has passed it."""
    state, job = run.state, run.state.job
    if not _owed(run) or state.proven == state.tree:
        return None
    async with run.phase(run.next_name("proof"), "code", "quality", "Run the task's proof") as phase:
        if _was_rewritten(run):
            fault = f"the `Proof:` line of {job.file} was changed"
            problem: Problem | None = Problem(fault, f"The task is not done: {fault}. Put it back.")
        else:
            problem = await _first_failure(run, state.tree, _owed(run))
        phase.error = problem and problem.reason
        run.gate("proof", [problem.reason] if problem else [])
    state.proven = None if problem else state.tree
    return problem


async def judge_together(run: Run, tree: str, head: str | None, passed: Set[str]) -> str | None:
    """Why the work does not go with the tasks that have landed meanwhile: its own proof, or one of theirs.

    `passed` are the tests that the suite has just passed on `tree`.
    """
    repo = run.repo
    if run.state.job.task is None:
        return None
    changed = map(repo.in_project, repo.trees.changes(repo.trees.of(run.start.head), repo.trees.of(head)))
    places = [path for path in changed if path.startswith(TASKS)]
    landed = plan_trees.plan_in(repo, tree, places).tasks.values() if places else ()
    owed = {task.proof: task.number for task in landed if task.proof and task.status == "done"} | _owed(run)
    due = {command: task for command, task in owed.items() if not _is_within(run, command, passed)}
    problem = await _first_failure(run, tree, due) if due else None
    return problem and problem.reason


def _owed(run: Run) -> dict[str, int]:
    job = run.state.job
    return ({job.proof: job.task} if job.proof and job.task is not None else {}) | run.state.broken_proofs


async def _first_failure(run: Run, tree: str, owed: dict[str, int]) -> Problem | None:
    async with checking.holding(run, tree):
        for command, task in owed.items():
            result = await checking.check(run, "proof", command)
            if fault := proofs.fault(result):
                if task != run.state.job.task:
                    run.state.broken_proofs[command] = task
                    fault = f"task {task:02} is broken: {fault}"
                output = fenced(checking.output(result, 24_000))
                return Problem(fault, f"The task is not done: {fault}. Mend the cause.\n\n{output}")
            if result.cases and not re.search(r"[;&|]", command):
                write_private(_tests_file(run, command), json.dumps(sorted(result.having("passed"))))
    return None


def _is_within(run: Run, command: str, passed: Set[str]) -> bool:
    """Most proofs only run a part of the suite, and the landing queue need not wait for that twice."""
    file = _tests_file(run, command)
    return file.exists() and set(json.loads(file.read_bytes())) <= passed


def _tests_file(run: Run, command: str) -> Path:
    return run.repo.home / "results" / f"{hashlib.sha256(ascii(command).encode()).hexdigest()}.json"


def _was_rewritten(run: Run) -> bool:
    job, repo = run.state.job, run.repo
    if not job.file or plan_trees.tree_path(repo, job.file) not in run.changes():
        return False
    old, new = (plan_trees.plan_in(repo, tree, [job.file]).tasks for tree in (run.start.tree, run.state.tree))
    return [task.proof for task in old.values()] != [task.proof for task in new.values()]
