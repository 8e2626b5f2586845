"""`imp map` and `imp task`."""

import sys

import click

from imp_tui.cli.output import json_option, print_table, say
from imp_tui.cli.run import carry_out, detach_option, exit_code, follow, llm_option, pr_option
from runtime.git.repo import Repo
from runtime.plan.values import numbers
from runtime.project import Project
from runtime.workflows.launch.resume import prepare_land
from runtime.workflows.launch.tasks import fullest_workflow, pick_task, prepare_map, prepare_task
from runtime.workspace.plan_trees import plan_in


@click.command("map")
@click.argument("prd", default="")
@click.option("--yes", is_flag=True, help="Approve the plan unseen.")
@llm_option
@detach_option
@json_option
def map_(prd: str, yes: bool, llm: tuple[str, ...], detached: bool, as_json: bool) -> int:
    """Have the planner turn a PRD (ai-docs/PRD.md) into milestones and tasks. Finished tasks stay.

    The plan waits on a branch until you approve it, here, in the cockpit or with `imp land`.
    """
    project = Project.find()
    attempt = prepare_map(project, prd, approved=yes, llm=llm)
    if as_json or detached:
        return carry_out(attempt, detached, as_json)
    code = exit_code(result := follow(attempt, as_json))
    if result.outcome != "not_landed" and not result.commit:
        return code
    print_tasks(project, result.tree)
    if code and is_approved("Approve this plan?"):
        code = carry_out(prepare_land(project, attempt.spec.id), False, False)
    if not code:
        say("Next: imp goal")
    return code


@click.command()
@click.argument("number", metavar="[N]", type=int, required=False)
@click.option("--workflow", default="", metavar="W", help="Instead of the task's own, or plan_build_test.")
@pr_option
@llm_option
@detach_option
@json_option
def task(
    number: int | None, workflow: str, pr: bool, llm: tuple[str, ...], detached: bool, as_json: bool
) -> int:
    """Build one task, by default the next that is ready. It is done once its proof passes and it lands."""
    project = Project.find()
    chosen, usual = pick_task(project, number), fullest_workflow(project, light=True)
    return carry_out(
        prepare_task(project, chosen, workflow=workflow, usual=usual, llm=llm, pr=pr), detached, as_json
    )


def is_approved(question: str) -> bool:
    """Never without a terminal."""
    return sys.stdin.isatty() and sys.stdout.isatty() and click.confirm(f"\n{question}")


def print_tasks(project: Project, tree: str) -> None:
    tasks = [each for each in plan_in(Repo(project), tree).tasks.values() if each.status != "done"]
    say()
    rows = [
        (f"{t.number:02}", t.milestone or None, t.title[:40], numbers(t.blocked_by) or None, t.proof)
        for t in tasks
    ]
    print_table("TASK IN TITLE AFTER PROOF", rows)
