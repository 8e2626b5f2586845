"""What a run has come to, for those who did not watch it."""

from typing import cast

from runtime.git.repo import Repo
from runtime.plan.plan import Plan
from runtime.project import Project
from runtime.run.spec import RunResult
from runtime.run.state import RunState
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.rows import Outcome
from runtime.trace.words import of_outcome


def summarise(repo: Repo, state: RunState, outcome: Outcome, reason: str, by_agent: bool) -> RunResult:
    """`by_agent`: its last phase was an agent's."""
    start, commit, verdicts = state.work.start, state.landing.commit, state.verdicts
    changes = repo.trees.changes(start.tree, state.work.tree) if start and commit else {}
    is_failure = outcome == "failed" and not (by_agent or state.findings.unavailable)
    is_held = outcome == "not_landed" and state.landing.parked and state.landing.parked.is_asked_for
    return RunResult(
        outcome=outcome,
        reason=reason,
        is_infrastructure_failure=is_failure or outcome in ("aborted", "engine_exhausted"),
        base=start.head if start else None,
        commit=commit,
        tree=state.work.tree,
        added=[repo.in_project(path) for path, change in changes.items() if not change.old],
        is_proven=bool(commit) and verdicts.proofs_hold,
        is_held=bool(is_held),
        findings=state.findings,
    )


def result_of(repo: Repo, run_id: str) -> RunResult | None:
    """None for a run that never began. One that is under way reads as aborted."""
    project = repo.project
    rows, state = read(project.db, queries.runs_by_id([run_id])), RunState.load(project.sessions / run_id)
    if not (rows and state):
        return None
    outcome, phases = (
        cast(Outcome, rows[0]["outcome"] or "aborted"),
        read(project.db, queries.phases(rows[0])),
    )
    reason = rows[0]["outcome_reason"] or of_outcome(outcome)
    return summarise(repo, state, outcome, reason, by_agent=bool(phases) and phases[-1]["kind"] == "agent")


def task_of(project: Project, plan: Plan, run_id: str) -> int | None:
    """The one that it builds or reworks, or whose file or brief it was given."""
    if not (state := RunState.load(project.sessions / run_id)):
        return None
    job, path = state.spec.job, state.spec.brief.path
    given = (number for number, task in plan.tasks.items() if path in (task.file or "", task.brief or ""))
    return job.task or job.about or next(given, None)
