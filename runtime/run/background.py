"""What earlier runs have found out that a task's next one should know."""

import re
from pathlib import Path

from runtime.base import text
from runtime.base.files import append_private
from runtime.git.repo import Repo
from runtime.landing.pulls.remote import PUSHED
from runtime.plan.brief import Background, FinishedTask, LastAttempt
from runtime.plan.plan import Plan
from runtime.plan.values import Task
from runtime.run.results import result_of
from runtime.run.state import RunState
from runtime.trace import mailbox

_MOST_BLOCKERS = 10
_FAILED = (
    "failed",
    "verification_failed",
    "attempt_cap",
    "no_progress",
    "blocked_by_gate",
    "budget_exhausted",
)


def note_run(repo: Repo, task: Task, run_id: str) -> None:
    with append_private(_runs_file(repo, task)) as file:
        file.write(f"{run_id}\n".encode())


def background(repo: Repo, plan: Plan, task: Task) -> Background:
    file, answers, last = _runs_file(repo, task), list[str](), None
    for run_id in file.read_text().split() if file.exists() else ():
        folder = repo.project.sessions / run_id
        if (state := RunState.load(folder)) and (result := result_of(repo, run_id)):
            answers += [*state.team.answers, *mailbox.read_steering(folder)]
            if state.spec.job.task is not None and not result.is_infrastructure_failure:
                last = _attempt(repo, state, result.reason) if result.outcome in _FAILED else None
    done = (plan.tasks[number] for number in task.blocked_by[-_MOST_BLOCKERS:] if number in plan.tasks)
    blockers = [_finished(repo, each) for each in done if each.status == "done"]
    return Background(answers=list(dict.fromkeys(answers)), blockers=blockers, last_attempt=last)


def _attempt(repo: Repo, state: RunState, reason: str) -> LastAttempt:
    start, tree, trees = state.work.start, state.work.tree, repo.trees
    stat = (
        trees.patch(start.tree, tree, "--stat=100")
        if start and trees.has(start.tree) and trees.has(tree)
        else ""
    )
    reason = text.shorten(" ".join(reason.split()), 600)
    return LastAttempt(reason=reason, diffstat=text.shorten(stat, 3000), output=state.verdicts.last_failure)


def _finished(repo: Repo, task: Task) -> FinishedTask:
    """From its commit, which every clone has, and from its builder's report where this one has that."""
    found = ("-1", f"--grep=^Imp-Task: {task.number:02}$", "--format=%B%x00", "--name-only", "-z")
    message, _, names = (repo.git.maybe("log", *found, "HEAD", PUSHED) or "").partition("\0")
    run_id = re.search(r"^Imp-Run: ([\w-]+)$", message, re.M)
    state = run_id and RunState.load(repo.project.sessions / run_id[1])
    report = state.team.finished.get("build", {}) if state else {}
    files = [repo.in_project(name) for name in names.lstrip("\0\n").split("\0") if name]
    return FinishedTask(
        number=task.number,
        title=text.headline(task.title, 200),
        summary=text.shorten(report.get("summary") or message.partition("\nImp-Run:")[0].strip(), 1500),
        notes=text.shorten(report.get("notes_for_next_agent", ""), 1500),
        files=[name for name in files if not name.startswith(("ai-docs/todos/", "imp/"))],
    )


def _runs_file(repo: Repo, task: Task) -> Path:
    """By its file's name, since a later plan may use the number again."""
    return repo.home / "tasks" / f"{Path(task.file or str(task.number)).stem}.runs"
