"""The part of `imp goal PRD` that comes before the building."""

from dataclasses import asdict

from imp_tui.cli.output import print_json, say
from imp_tui.cli.run import exit_code, follow
from imp_tui.cli.tasks import is_approved, print_tasks
from runtime.actions import control
from runtime.git.repo import Repo
from runtime.goal import mapping
from runtime.goal.mapping import Intent, Mapping
from runtime.goal.report import Report
from runtime.project import Project
from runtime.run.attempt import Attempt
from runtime.run.results import result_of
from runtime.run.spec import RunResult
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.trace.words import of_run
from runtime.workflows.launch.execute import execute
from runtime.workflows.launch.resume import prepare_land

_APPROVE = "`imp goal --yes` approves it and builds it"


def see_through(project: Project, first: Mapping, yes: bool, as_json: bool) -> int:
    """Map, ask and land. Returns 0 if the building can begin, and else has said why not."""

    def carry_out(attempt: Attempt) -> RunResult:
        return execute(attempt) if as_json else follow(attempt, False, tells_of_plan=False)

    result = carry_out(first.attempt) if first.attempt else result_of(Repo(project), first.run)
    assert result
    if (result.is_held or result.commit) and not as_json:
        print_tasks(project, result.tree)
    if result.is_held and (yes or (not as_json and is_approved("Approve this plan, and build it?"))):
        result = carry_out(prepare_land(project, first.run))
    if (code := exit_code(result)) and (as_json or result.is_held):
        _tell(project, first.run, as_json, err=True)
    return code


def detach(project: Project, first: Mapping, yes: bool, as_json: bool) -> int:
    mapping.start_detached(project, first, yes)
    if not first.attempt:
        _tell(project, first.run, as_json, err=True)
        return 1
    then = "The building follows" if yes else f"Its plan will wait for you, and {_APPROVE}"
    if as_json:
        print_json({"goal": "planning", "plan": read(project.db, queries.run(first.run))})
    else:
        say(f"The planner's run {first.run} is under way. {then}. `imp goal --status` shows how it stands.")
    return 0


def speak_to(project: Project, intent: Intent, order: str | None, as_json: bool) -> bool:
    """Returns whether the order was one for a goal that has not begun to build."""
    if order == "status":
        _tell(project, intent.run, as_json, intent.problem)
    elif order == "stop" and read(project.db, queries.run(intent.run))["status"] == "running":
        control.stop(project, intent.run, now=True)
        print_json({"goal": "stopping"}) if as_json else say("The planner is stopping.")
    else:
        return False
    return True


def _tell(project: Project, run_id: str, as_json: bool, problem: str = "", err: bool = False) -> None:
    row = read(project.db, queries.run(run_id))
    if row["status"] == "running":
        said = f"The planner's run {run_id} is under way."
    elif row["status"] == "success":
        said = f"The plan has landed, and the building has not begun. {problem or '`imp goal` builds it.'}"
    elif mapping.is_waiting(project, run_id):
        said = (
            f"The plan needs your approval: {_APPROVE}. "
            f'`imp diff {run_id}` shows it, and `imp reply {run_id} "…"` asks for changes.'
        )
    else:
        reason = row["outcome_reason"] or ""
        said = f"The planner's run {run_id}: {of_run(row)}. {reason} The same `imp goal` command goes on."
    if not as_json:
        return say(f"\n! {said}" if err else said, "warn" if err else "plain", err)
    nothing = Report(False, [], [], [], row["total_tokens"] or 0, row["total_cost"] or 0, [])
    print_json({**asdict(nothing), "running": row["status"] == "running", "plan": row, "next": said})
