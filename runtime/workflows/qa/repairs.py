"""What a goal's QA does to the plan: a milestone's status, and the task that repairs it."""

from runtime.base import text
from runtime.base.text import bullets
from runtime.plan.edit import edit_plan
from runtime.plan.plan import Plan
from runtime.plan.values import Changes, Criterion, Task, TaskEdit
from runtime.workflows.qa import trial
from runtime.workflows.qa.report import escaped
from runtime.workflows.qa.subject import tests_folder

_MOST_COMPLAINTS = 30


def settle(plan: Plan, milestone: str, passed: bool) -> Changes:
    is_done = plan.milestones[milestone].status == "done"
    return (
        edit_plan(plan, milestones={milestone: {"status": "done" if passed else "in-progress"}})
        if passed != is_done
        else {}
    )


def add_repair(plan: Plan, number: int, milestone: str, complaints: list[str], report: str) -> Changes:
    """One task for a whole round: faults of layout share their causes and their files."""
    found = bullets(escaped(text.headline(each, 1000)) for each in complaints[:_MOST_COMPLAINTS])
    edit = TaskEdit(
        title=f"Mend what browser QA found in {milestone}",
        status="pending",
        blocked_by=(),
        milestone=milestone,
        # As a quotation, so that no line of it reads as a label or a box.
        delivers=f"{_lead(milestone)} `{report}` has the details.\n\n> " + found.replace("\n", "\n> "),
        criteria=(Criterion("What browser QA found is mended, and no test was loosened for it"),),
    )
    return edit_plan(plan, {number: edit})


def with_proof(task: Task) -> Task:
    """A repair is proved in the browser. The command has this machine's paths, so its file cannot hold it."""
    is_repair = not task.proof and task.delivers.startswith(_lead(task.milestone))
    return task._replace(proof=trial.command(tests_folder(task.milestone))) if is_repair else task


def _lead(milestone: str) -> str:
    return f"The product passes the browser tests in `{tests_folder(milestone)}/` and their audit."
