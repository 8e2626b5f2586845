"""The fields of the task and milestone forms, and the edits that their texts stand for."""

import re
from typing import Any, cast

from runtime.base.errors import ImpError
from runtime.plan import words
from runtime.plan.plan import Plan
from runtime.plan.standing import STANDINGS
from runtime.plan.values import Criterion, Milestone, MilestoneEdit, Task, TaskEdit, numbers
from widgets.plan.form import Entry

STATUS_OPTIONS: dict[str, str] = {status: f"{each.mark} {each.words}" for status, each in STANDINGS.items()}

_LEAD = re.compile(r"\s*(?:[-*+]\s+)?(?:\[([ xX]?)\](?:\s+|$))?")


def task_entries(plan: Plan, task: Task) -> list[Entry]:
    milestones = {"": "none", **{name: f"{name} {each.name}" for name, each in plan.milestones.items()}}
    criteria = "\n".join(f"[{'x' if each.done else ' '}] {each.text}" for each in task.criteria)
    return [
        Entry("title", "Title", task.title),
        Entry("status", "Status", task.status, options=STATUS_OPTIONS),
        Entry("blocked_by", "Blocked by", numbers(task.blocked_by), "Task numbers, as in 2, 5"),
        Entry("milestone", "Milestone", task.milestone, options=milestones),
        Entry("delivers", "Delivers", task.delivers, "What works once it is done", is_long=True),
        Entry("criteria", "Criteria", criteria, "One to a line, each a thing to check", is_long=True),
        Entry("proof", "Proof", task.proof, "A command that passes only once it is done"),
        Entry("priority", "Priority", task.priority),
        Entry("workflow", "Workflow", task.workflow, "The default"),
        Entry("model", "Model", task.model, "The roster's"),
        Entry("budget", "Budget", f"{task.budget:g}" if task.budget else "", "Minutes"),
    ]


def milestone_entries(milestone: Milestone) -> list[Entry]:
    return [
        Entry("name", "Name", milestone.name),
        Entry("status", "Status", milestone.status, options=STATUS_OPTIONS),
        Entry("goal", "Goal", milestone.goal),
        Entry(
            "done_when", "Done when", "\n".join(milestone.done_when), "One condition to a line", is_long=True
        ),
        Entry("tasks", "Tasks", numbers(milestone.tasks), "Task numbers, as in 1-4, 7"),
    ]


def task_edit(typed: dict[str, str]) -> TaskEdit:
    return cast(TaskEdit, {name: _value(name, text) for name, text in typed.items()})


def milestone_edit(typed: dict[str, str]) -> MilestoneEdit:
    return cast(MilestoneEdit, {name: _value(name, text) for name, text in typed.items()})


def _value(name: str, text: str) -> Any:
    if name in ("blocked_by", "tasks"):
        if (found := words.task_numbers(text)) is None:
            raise ImpError(f"{words.LABELS[name][0]} takes task numbers, as in 2, 5.")
        return found
    if name == "budget":
        if (minutes := words.minutes(text.strip())) is None and text.strip():
            raise ImpError("Budget takes a number of minutes above zero.")
        return minutes
    if name == "proof":  # as a file has it, or bare
        return (words.command(text) or text) if re.fullmatch(r"`[^`]+`", text.strip()) else text
    if name in ("criteria", "done_when"):
        leads = [lead for line in text.split("\n") if (lead := _LEAD.match(line))]
        items = [Criterion(lead.string[lead.end() :], lead[1] in ("x", "X")) for lead in leads]
        return items if name == "criteria" else [item.text for item in items]
    return text
