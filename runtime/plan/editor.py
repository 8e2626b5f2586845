"""Editing a file of the plan in the user's own editor."""

import os
import re
import subprocess
from pathlib import Path
from typing import cast

from runtime.base.errors import ImpError
from runtime.plan.edit import edit_plan
from runtime.plan.plan import Plan
from runtime.plan.tasks import COLUMNS, read_task
from runtime.plan.values import Changes, Task, TaskEdit

_TAKES_A_LINE = re.compile(r"(?:\S*/)?(?:g?n?vim?|nano|emacs(?:client)?|micro|kak|hx)(?:\s|$)")


def _editor() -> str:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"


def editor_command(*arguments: str) -> list[str]:
    """As for git, $VISUAL or $EDITOR is a shell command; the arguments are not."""
    return ["sh", "-c", f'{_editor()} "$@"', "sh", *arguments]


def open_in_editor(file: Path, line: int) -> None:
    """Returns when the editor ends."""
    editor = _editor()
    place = [f"+{line}"] if line > 1 and _TAKES_A_LINE.match(editor) else []
    file.parent.mkdir(parents=True, exist_ok=True)
    if code := subprocess.call(editor_command(*place, str(file))):
        raise ImpError(
            f"The editor `{editor}` ended with exit code {code}. $VISUAL or $EDITOR names another."
        )


def follow_file(plan: Plan, before: Plan, path: str) -> Changes:
    """Bring the index and the milestones into step with a task's file that was edited by hand."""
    task = next((task for task in plan.tasks.values() if task.file == path), None)
    if task is None or task.fault or plan.text(path) == before.text(path):
        return {}
    edit: TaskEdit = {"milestone": task.milestone} if task.milestone in plan.listed_milestones else {}
    # The index fills a file's gaps, so it would bring back a label that was taken out.
    gone = _labels(before, path) - _labels(plan, path) - {"status"}
    edit |= cast(TaskEdit, {name: Task._field_defaults[name] for name in gone})
    return {other: text for other, text in edit_plan(plan, {task.number: edit}).items() if other != path}


def _labels(plan: Plan, path: str) -> set[str]:
    entry = read_task(path, plan.text(path) or "")
    return {name for name in COLUMNS if entry and entry.values.get(name)}
