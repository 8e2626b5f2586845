"""Which task a run is about."""

from runtime.plan.plan import Plan
from runtime.project import Project
from runtime.run.state import RunState


def task_of(project: Project, plan: Plan, run_id: str) -> int | None:
    """The one that it builds or reworks, or whose file or brief it was given."""
    if not (state := RunState.load(project.sessions / run_id)):
        return None
    given = (n for n, task in plan.tasks.items() if state.brief in (task.file or "", task.brief or ""))
    return state.job.task or state.job.about or next(given, None)
