"""Putting a task off, with its holdout probes, and bringing both back."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runtime.base.errors import ImpError
from runtime.base.files import remove, write_private
from runtime.plan import notes
from runtime.plan.edit import edit_plan
from runtime.plan.plan import Plan
from runtime.plan.read import read_plan
from runtime.plan.save import save
from runtime.plan.values import Changes, Note, Status, Task
from runtime.project import Project
from runtime.run.results import task_of
from runtime.trace import queries
from runtime.trace.reader import read
from runtime.verify import holdout


class Deferral(NamedTuple):
    task: Task
    reason: str
    probes: list[str]  # by the names that they have while they count
    holds_up: list[int]  # the open tasks that wait for it, directly or not


def deferrals(project: Project) -> list[Deferral]:
    plan = read_plan(project.root)
    deferred = (task for task in plan.tasks.values() if task.status == "deferred")
    return [_deferral(plan, task, _set_aside(project, task.number)) for task in deferred]


def defer(project: Project, number: int, reason: str = "") -> Deferral:
    """A probe whose name starts with `_` does not run. Doing it twice changes nothing but the reason."""
    probes = [probe for probe in holdout.probes(project) if holdout.task_of(probe.name) == number]
    moves = {probe: probe.with_name(f"_{probe.name}") for probe in probes}

    def edit(plan: Plan) -> Changes:
        if _checked(project, plan, number, moves).status == "done":
            raise ImpError(f"Task {number:02} is done, so there is nothing to defer.")
        changes, note = edit_plan(plan, {number: {"status": "deferred"}}), _note(plan, number)
        said = _lead(number) + f": {reason}" * bool(reason.strip())
        if note is None:
            return changes | notes.add_note(plan, said)
        return changes | (notes.reword_note(plan, note, said) if reason.strip() else {})

    plan = save(project.root, edit)
    if probes:  # noted first, so that a crash loses none
        names = {*_listed(project, number), *(probe.name for probe in probes)}
        write_private(_list_file(project, number), json.dumps(sorted(names)))
    for probe, target in moves.items():
        probe.rename(target)
    return _deferral(plan, plan.tasks[number], _set_aside(project, number))


def resume(project: Project, number: int, status: Status = "pending") -> Deferral:
    """It also restores the probes of a task whose status was changed back by hand."""
    names, folder = _set_aside(project, number), holdout.folder(project)
    moves = {folder / f"_{name}": folder / name for name in names}

    def edit(plan: Plan) -> Changes:
        is_deferred = _checked(project, plan, number, moves).status == "deferred"
        if not (is_deferred or _listed(project, number)):
            raise ImpError(f"Task {number:02} is not deferred. `imp defer` lists those that are.")
        changes, note = (
            edit_plan(plan, {number: {"status": status}} if is_deferred else {}),
            _note(plan, number),
        )
        for probe, target in moves.items():  # first, so that the task is never ready without them
            probe.rename(target)
        return changes | (notes.tick_note(plan, note, True) if note else {})

    plan = save(project.root, edit)
    remove(_list_file(project, number))
    return _deferral(plan, plan.tasks[number], names)


def _checked(project: Project, plan: Plan, number: int, moves: dict[Path, Path]) -> Task:
    if os.environ.get("FIA_FDA_RUN"):
        raise ImpError("Deferring is the user's decision, so no run may do it. Report the task as blocked.")
    if number not in plan.tasks:
        raise ImpError(f"There is no task {number:02}. `imp status` lists them.")
    for run in (row["fda_id"] for row in read(project.db, queries.live_runs())):
        if task_of(project, plan, run) == number:
            raise ImpError(f"The run {run} is working on task {number:02}. Wait for it, or `imp stop {run}`.")
    for probe, target in moves.items():
        if os.path.lexists(target):
            raise ImpError(f"{probe.parent} has both {probe.name} and {target.name}. Rename or delete one.")
    return plan.tasks[number]


def _deferral(plan: Plan, task: Task, probes: list[str]) -> Deferral:
    behind, seen = [task.number], {task.number}
    for number in behind:
        fresh = {each for each in plan.blocks[number] if plan.tasks[each].status != "done"} - seen
        behind += fresh
        seen |= fresh
    note = _note(plan, task.number)
    return Deferral(task, note.text.partition(": ")[2] if note else "", probes, sorted(behind[1:]))


def _lead(number: int) -> str:
    return f"Task {number:02} is deferred"


def _note(plan: Plan, number: int) -> Note | None:
    return next((each for each in plan.inbox if not each.done and each.text.startswith(_lead(number))), None)


def _set_aside(project: Project, number: int) -> list[str]:
    """A helper's name starts with `_` too, hence the list. impactus's deferrals come without one."""
    own = sorted(
        each.name for each in holdout.folder(project).glob("*") if holdout.task_of(each.name) == number
    )
    hidden, listed = [name[1:] for name in own if name[0] == "_"], _listed(project, number)
    return [name for name in hidden if name in listed or (not listed and len(hidden) == len(own))]


def _list_file(project: Project, number: int) -> Path:
    return holdout.folder(project) / f"_deferred-{number:02}.json"


def _listed(project: Project, number: int) -> list[str]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return list(map(str, json.loads(_list_file(project, number).read_bytes())))
    return []
