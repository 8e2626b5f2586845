"""What a plan that an agent has written must hold to."""

from runtime.plan import proofs
from runtime.plan.plan import Plan
from runtime.plan.values import INDEX, Task


def changed_tasks(before: Plan, after: Plan) -> list[Task]:
    return [
        task for task in after.tasks.values() if task.file and before.text(task.file) != after.text(task.file)
    ]


def faults(before: Plan, after: Plan) -> list[str]:
    """What was wrong before is not held against the agent."""
    known = {(problem.file, problem.message) for problem in before.problems}
    found = [
        str(problem)
        for problem in after.problems
        if problem.file != INDEX and (problem.file, problem.message) not in known
    ]
    for task in changed_tasks(before, after):
        was = before.tasks.get(task.number)
        wrong = {
            "has no acceptance criteria": not task.criteria,
            "has no ``Proof: `command` `` line": not task.proof and not task.fault,
            f"has a proof that cannot fail: `{task.proof}`": task.proof and proofs.cannot_fail(task.proof),
            "must be pending, since only imp changes a status": task.status
            not in ("pending", was and was.status),
            "is in no milestone": after.milestones and not task.milestone and not (was and not was.milestone),
        }
        found += [f"{task.file} {fault}" for fault, is_so in wrong.items() if is_so]
    for name, milestone in after.milestones.items():
        if name not in before.milestones and not milestone.done_when:
            found.append(f"{name} has no `Done when`")
    return found


def rework_faults(before: Plan, after: Plan, number: int) -> list[str]:
    """A failed task may be rewritten or split, but it stays, and asks no less."""
    old, new = before.tasks[number], after.tasks.get(number)
    if not new or not new.file:
        return [f"task {number:02} must stay, as the last of its pieces"]
    found = [
        f"task {other:02} is not yours to change"
        for other, task in before.tasks.items()
        if other != number and task.file and before.text(task.file) != after.text(task.file)
    ]
    if not proofs.is_kept(old.proof, new.proof):
        found.append(f"task {number:02} must keep its proof, `{old.proof}`")
    if old.file and before.text(old.file) == after.text(old.file):
        found.append(f"task {number:02} is as it was, so it would fail again")
    return found
