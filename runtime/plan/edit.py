"""Edits to tasks and milestones, as the new texts of the files that they change. Nothing here writes."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from runtime.base.errors import ImpError
from runtime.base.text import headline, printable
from runtime.plan import graph, task_text, words
from runtime.plan.milestone_text import edited_milestones
from runtime.plan.page import Page
from runtime.plan.plan import Plan
from runtime.plan.tasks import COLUMNS
from runtime.plan.values import (
    INDEX,
    LAST_NUMBER,
    MILESTONES,
    STATUSES,
    Changes,
    Criterion,
    MilestoneEdit,
    Task,
    TaskEdit,
    numbers,
)

LONGEST_LINE = 2000

Edits = dict[Any, dict[str, Any]]  # by task number or milestone id, then by field


def edit_plan(
    plan: Plan,
    tasks: Mapping[int, TaskEdit] | None = None,
    milestones: Mapping[str, MilestoneEdit] | None = None,
    remove: Collection[int] = (),
) -> Changes:
    """Any number of edits at once, in linear time. A number or id that the plan lacks is added.

    Task files, the index and the milestones' lists stay in step. A cycle, an unknown blocker or milestone,
    and a value that would not read back as it was given, are refused with an ImpError.
    """
    task_edits: Edits = {number: _cleaned(edit) for number, edit in (tasks or {}).items()}
    stone_edits: Edits = {
        words.milestone_id(name): _cleaned(edit) for name, edit in (milestones or {}).items()
    }
    _check_names(plan, task_edits, stone_edits, remove)
    _join_milestones(plan, task_edits, stone_edits, remove)
    changes = _task_changes(plan, task_edits, remove)
    if stone_edits:
        changes[MILESTONES] = edited_milestones(plan.editable(MILESTONES), stone_edits)
    changes = {path: text for path, text in changes.items() if text != plan.text(path)}
    _check_result(plan, plan.after(changes), task_edits, stone_edits, remove)
    return changes


def add_task(plan: Plan, edit: TaskEdit) -> Changes:
    """It gets the number `plan.next_number`."""
    return edit_plan(plan, {plan.next_number: edit})


def add_milestone(plan: Plan, edit: MilestoneEdit) -> Changes:
    last = max((int(name[1:]) for name in plan.listed_milestones), default=0)
    return edit_plan(plan, milestones={f"M{last + 1}": edit})


def one_line(text: str, what: str) -> str:
    if len(text) > LONGEST_LINE:
        raise ImpError(f"{what} is longer than {LONGEST_LINE} characters, the limit. Shorten it.")
    return " ".join(printable(re.sub(r"\s", " ", text)).split())


def _cleaned(edit: Mapping[str, Any]) -> dict[str, Any]:
    """Each value as the plan will read it."""
    return {name: _clean(name, value) for name, value in edit.items()}


def _clean(name: str, value: Any) -> Any:
    what = f"The {name}"
    if name == "status" and value not in STATUSES:
        raise ImpError(f"“{value}” is not a status. Use one of {', '.join(STATUSES)}.")
    if name == "budget":
        if value is not None and not 0.01 <= value < 1_000_000:
            raise ImpError("The budget must be a number of minutes above zero.")
        return value and float(f"{value:g}")
    if name == "retries":
        return value
    if name in ("blocked_by", "tasks"):
        return tuple(dict.fromkeys(value))
    if name == "criteria":
        return tuple(Criterion(line, done) for text, done in value if (line := one_line(text, "A criterion")))
    if name == "done_when":
        return tuple(filter(None, (one_line(text, "A condition") for text in value)))
    if name == "delivers":  # a heading of its own must not end the section
        page = Page(f"#\n{printable(value).strip()}")  # below a heading, as in the file
        high = [each for each in page.headings if each.level < 3]
        gone = dict.fromkeys([0, *(each.last for each in high)], ())
        return page.edited({**gone, **{each.line: [f"### {each.text}"] for each in high}})
    if name == "proof":  # a command's spaces are its own
        if printable(value).strip() != value.strip() or "\n" in value.strip():
            raise ImpError("A proof is one line of plain text. Join its commands with &&, or call a script.")
        return one_line(value, what) and value.strip()
    text = one_line(value, what)
    if name == "milestone":
        return words.milestone_id(text)
    return words.plain(text) if name in ("title", "name", "goal") else words.filled(text)


def _check_names(plan: Plan, tasks: Edits, milestones: Edits, remove: Collection[int]) -> None:
    for number, edit in tasks.items():
        if not edit.get("title", number in plan.tasks):
            raise ImpError("A task needs a title." if "title" in edit else f"There is no task {number:02}.")
        if number not in plan.tasks and not 0 < number <= LAST_NUMBER:
            raise ImpError(f"Tasks are numbered from 1 to {LAST_NUMBER}, so there can be no task {number}.")
        name, known = edit.get("milestone"), plan.listed_milestones
        if name and name not in known and name not in milestones:
            raise ImpError(f"There is no milestone {name}. Add it first.")
    for name, edit in milestones.items():
        if not re.fullmatch(r"M\d+", name):
            raise ImpError(f"“{name}” is not a milestone's id, such as M1.")
        if not edit.get("name", name in plan.listed_milestones):
            raise ImpError(
                "A milestone needs a name." if "name" in edit else f"There is no milestone {name}."
            )
    named = [*remove, *(number for edit in milestones.values() for number in edit.get("tasks", ()))]
    if unknown := [number for number in named if number not in plan.tasks and number not in tasks]:
        raise ImpError(f"There is no task {unknown[0]:02}.")


def _join_milestones(plan: Plan, tasks: Edits, milestones: Edits, remove: Collection[int]) -> None:
    """A task names its milestone and a milestone lists its tasks: an edit to either becomes one to both."""
    for name, edit in milestones.items():
        if "tasks" in edit and name in plan.milestones:
            for number in set(plan.milestones[name].tasks) - set(edit["tasks"]) - set(remove):
                if number in plan.tasks and plan.tasks[number].milestone == name:
                    tasks.setdefault(number, {}).setdefault("milestone", "")
    for name, edit in milestones.items():
        for number in edit.get("tasks", ()):
            if number not in plan.tasks or plan.tasks[number].milestone != name:
                tasks.setdefault(number, {})["milestone"] = name
        if name not in plan.listed_milestones:
            milestones[name] = {"status": "pending", "tasks": (), **edit}
    moved = {number: edit["milestone"] for number, edit in tasks.items() if "milestone" in edit}
    moved |= dict.fromkeys(remove, "")
    joining: dict[str, list[int]] = {}
    for number, name in moved.items():
        joining.setdefault(name, []).append(number)
    for name in {**plan.listed_milestones, **milestones}:
        old = plan.listed_milestones[name].tasks if name in plan.listed_milestones else ()
        given = milestones.get(name, {}).get("tasks", old)
        new = tuple(
            dict.fromkeys([*(n for n in given if moved.get(n, name) == name), *joining.get(name, ())])
        )
        if new != given:
            milestones.setdefault(name, {})["tasks"] = new


def _task_changes(plan: Plan, edits: Edits, remove: Collection[int]) -> Changes:
    if not edits and not remove:
        return {}
    changes: Changes = {path: None for number in remove if (path := plan.tasks[number].file)}
    touched: dict[int, Task | None] = dict.fromkeys(remove)
    index = plan.editable(INDEX)
    room = task_text.index_columns(index) if any(not task.file for task in plan.tasks.values()) else {}
    for number, edit in edits.items():
        old = plan.tasks.get(number, Task(number, ""))
        task = old._replace(**edit)
        if old.file:
            due = {name: value for name, value in edit.items() if old.fault or value != getattr(old, name)}
            changes[old.file] = task_text.edited_file(plan.editable(old.file), number, due)
        elif number not in room or any(value and name not in room[number] for name, value in edit.items()):
            path = task_text.new_path(number, task.title)
            if path in plan.sources:
                raise ImpError(f"{path} is a template, and task {number:02} would replace it. Rename it.")
            values = {name: getattr(task, name) for name in ("title", *COLUMNS, *edit)}
            changes[path], task = task_text.new_file(number, values), task._replace(file=path)
        touched[number] = task
    changes[INDEX] = task_text.edited_index(index, plan.tasks, touched)
    return changes


def _check_result(plan: Plan, after: Plan, tasks: Edits, milestones: Edits, removed: Collection[int]) -> None:
    for number in removed:
        if number in after.tasks:
            raise ImpError(f"Two files are task {number:02}. Renumber one first.")
        if waiting := [each for each in plan.blocks[number] if number in after.blockers.get(each, ())]:
            raise ImpError(
                f"Task {number:02} blocks {numbers(waiting[:10])}. Take it off their blockers first."
            )
    for number, edit in tasks.items():
        _check_reads_back(f"task {number:02}", after.tasks.get(number), edit)
    for name, edit in milestones.items():
        _check_reads_back(name, after.listed_milestones.get(name), edit)
    in_cycle = {number: place for place, group in enumerate(after.cycles) for number in group}
    for number in tasks:
        # What was wrong before stands in the way of no other edit.
        for blocker in sorted(set(after.blockers[number]) - set(plan.blockers.get(number, ()))):
            if blocker not in after.tasks:
                raise ImpError(f"Task {number:02} cannot be blocked by {blocker:02}: there is no such task.")
            if number in in_cycle and in_cycle[number] == in_cycle.get(blocker):
                way = graph.way_round({**after.blockers, number: [blocker]}, number)
                raise ImpError(f"That would make a cycle of blockers: {way}.")


def _check_reads_back(what: str, result: object, edit: Mapping[str, Any]) -> None:
    for name, value in edit.items():
        found = getattr(result, name, None)
        if name in ("blocked_by", "tasks") and found is not None:
            found, value = set(found), set(value)
        elif name in ("criteria", "done_when") and found is not None:
            found = _clean(name, found)  # an entry that was not edited keeps its own spaces
        if found != value:
            hint = (
                f"would read as “{headline(found, 40)}”"
                if found and isinstance(found, str)
                else "would be lost"
            )
            raise ImpError(
                f"The {name.replace('_', ' ')} of {what} {hint}, so nothing was changed. "
                "Look for an open code fence or comment, or a line that reads as a label."
            )
