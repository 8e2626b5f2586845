"""The workflows that write and rewrite the plan's tasks."""

from collections.abc import Callable
from functools import partial

from runtime.agents.ask import ask
from runtime.agents.reports import PlanOutput
from runtime.agents.state import Scope
from runtime.config.templates import Prompt
from runtime.plan.plan import Plan
from runtime.plan.values import DOCS, INDEX, MILESTONES, TASKS
from runtime.plan.words import number_of
from runtime.run.commit import commit
from runtime.run.run import Run, Traits
from runtime.verify.gates import proof
from runtime.workflows import plan_rules
from runtime.workflows.registry import workflow
from runtime.workspace import plan_trees

LARGE_PRD = 12_000  # characters, from which the milestones are planned one by one

_SCOPE = Scope(writes=(f"{DOCS}/",), drops=(INDEX,))
_MOST_FAULTS = 40

Rule = Callable[[Plan, Plan], list[str]]


@workflow("Turn a PRD into milestones and tasks", "planner", traits=Traits(writes_plan=True))
async def map(run: Run) -> None:
    if len(run.spec.brief.text) <= LARGE_PRD:
        job = Prompt("jobs/map", is_large=False)
        await _write(
            run, "map", "Map the PRD", job, lambda _, new: [] if new.tasks else [f"{TASKS}/ has no task"]
        )
    else:
        job = Prompt("jobs/map", is_large=True)
        await _write(run, "outline", "Split the PRD into milestones", job, _has_milestones)
        for name, milestone in _plan(run).milestones.items():
            if milestone.status != "done":
                job = Prompt("jobs/map_milestone", milestone=name)
                await _write(run, f"tasks_{name}", f"Write the tasks of {name}", job, _has_tasks(name))
    if run.team.state.owed:
        await _write(
            run,
            run.log.next_name("continue"),
            "Make the changes asked for",
            Prompt("jobs/map_tasks"),
            lambda *_: [],
        )
        run.team.state.owed = []
    run.work.state.message = "Map the plan"
    await commit(run)


@workflow("Rewrite or split a task that has failed", "planner")
async def rework(run: Run) -> None:
    number = run.spec.job.about
    assert number is not None
    job = Prompt("jobs/rework", number=number)
    await _write(
        run, "rework", "Rewrite or split the task", job, partial(plan_rules.rework_faults, number=number)
    )
    run.work.state.message = f"Rework task {number:02}"
    await commit(run)


async def _write(run: Run, phase: str, description: str, job: Prompt, rule: Rule) -> None:
    before = plan_trees.plan_in(run.work.repo, run.work.start.tree)

    async def sound(_: PlanOutput) -> list[str]:
        _keep_finished_work(run, before)
        after = _plan(run)
        faults = [*rule(before, after), *plan_rules.faults(before, after)]
        return faults[:_MOST_FAULTS] or await _idle_proofs(run, before, after)

    job = Prompt(job.name, **job.values, next_number=max(before.next_number, _plan(run).next_number))
    await ask(
        run.team, phase, "planner", PlanOutput, description, job, gates={"planSound": sound}, scope=_SCOPE
    )


def _plan(run: Run) -> Plan:
    """The run's plan, with the index that landing will give it."""
    plan = plan_trees.plan_in(run.work.repo, run.tree)
    numbers = {number_of(file) or 0 for file in plan_trees.changed_task_files(run.work)}
    kept = {number for number in numbers if number in plan.tasks and plan.tasks[number].file}
    return plan.after(plan_trees.index_in_step(plan, kept, numbers - kept))


def _keep_finished_work(run: Run, before: Plan) -> None:
    finished = {task.file for task in before.tasks.values() if task.status == "done"}
    if altered := [file for file in plan_trees.changed_task_files(run.work) if file in finished]:
        plan_trees.apply(run.work, {file: before.text(file) for file in altered})
        run.log.note("plan", f"Put back the finished tasks {', '.join(altered)}.", warning=True)


async def _idle_proofs(run: Run, before: Plan, after: Plan) -> list[str]:
    """A proof that passes before the work, and runs no test that the work could add to, proves nothing."""
    old = {task.proof for task in before.tasks.values()}
    fresh = {
        task.proof: task.file for task in plan_rules.changed_tasks(before, after) if task.proof not in old
    }
    found = []
    async with run.checks.checked_out(run.tree):
        for command, file in fresh.items():
            result = await run.checks.on(run.tree, "proof", command, should_fail=True)
            if result.timed_out:
                found.append(f"{file} has a proof that does not end by itself: `{command}`")
            if not proof.fault(result) and not result.cases and command != run.checks.commands.get("test"):
                found.append(f"{file} has a proof that passes already, before any work: `{command}`")
    return found


def _has_milestones(_: Plan, plan: Plan) -> list[str]:
    return [] if plan.milestones else [f"{MILESTONES} has no milestone"]


def _has_tasks(name: str) -> Rule:
    return lambda _, plan: (
        [] if name in plan.milestones and plan.milestones[name].tasks else [f"{name} has no task"]
    )
