"""What a plan that an agent has written must hold to."""

from runtime.plan import proofs
from runtime.plan.plan import Plan
from runtime.plan.records.checkpoints import has_screens, may_show, of_kind, with_blockers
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
    return found + _kit_faults(before, after)


def _kit_faults(before: Plan, after: Plan) -> list[str]:
    """Shared components come between the foundation and the screens, or each screen would grow its own."""
    foundations = [task.number for task in of_kind(after, "foundation")]
    stack = {layer.layer: layer.choice for layer in after.stack if layer.decided}
    if not foundations or (stack and not has_screens(stack)):
        return []

    def is_after(number: int, others: list[int]) -> bool:
        return not with_blockers(after.blockers, [number]).isdisjoint(others)

    kits = [task.number for task in of_kind(after, "kit")]
    early = with_blockers(after.blockers, [*foundations, *kits])
    new = [task for number, task in after.tasks.items() if number not in before.tasks]
    screens = [task for task in new if task.number not in early and may_show(after, task)]
    if not kits:
        lack = (
            f"no task has `Kind: kit`, though {len(screens)} tasks after the foundation may have screens. "
            "Add it, or give those without screens `Surface: api`"
        )
        return [lack] * (len(screens) > 1 and not of_kind(before, "foundation"))
    unlaid = [number for number in foundations if after.tasks[number].status != "done"]
    found = [
        f"{task.file} is the kit, so the foundation must block it"
        for task in new
        if task.number in kits and unlaid and not is_after(task.number, unlaid)
    ]
    first = after.tasks[min(kits)]  # a later one mends components that are there
    return found + [
        f"{task.file} must be blocked by the kit, task {first.number:02}, or say `Surface: api`"
        for task in screens
        if first.status != "done" and not is_after(task.number, kits)
    ]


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
