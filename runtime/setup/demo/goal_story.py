"""The demo's goal: six tasks in a diamond. Two conflict, and one fails its proof until it is split."""

from typing import Any

from runtime.plan.task_text import new_file, new_path
from runtime.plan.values import MILESTONES, Criterion
from runtime.setup.demo.stage import PYTHON, Script

PRD = (
    "# A monthly report\n\nOne line with the number of expenses, and the largest, smallest and median one.\n"
)

_MILESTONE = """# Milestones

## M1 — A monthly report

Goal: One line sums up a month.
Status: pending
Done when:
- `report` names the count, the extremes and the median
"""
_USES = "".join(f"from tally.{name} import {name}\n" for name in ("count", "largest", "median", "smallest"))
_AMOUNTS = "from tally.amounts import amounts\n"
_RANKED = "from tally.ranked import ranked\n"
_REPORT = "[figure(expenses) for figure in (count, smallest, median, largest)]"

# number: title, function, blockers, imports, body, its result for three expenses
_TASKS: dict[int, tuple[str, str, tuple[int, ...], str, str, object]] = {
    1: ("List the amounts", "amounts", (), "", "[cents for _, cents in expenses]", [3, 1, 2]),
    2: ("Find the largest expense", "largest", (1,), _AMOUNTS, "max(amounts(expenses))", 3),
    3: ("Find the smallest expense", "smallest", (1,), _AMOUNTS, "min(amounts(expenses))", 1),
    4: ("Find the median", "median", (1,), _RANKED, "ranked(expenses)[len(expenses) // 2]", 2),
    5: ("Count the expenses", "count", (1,), _AMOUNTS, "len(amounts(expenses))", 3),
    6: ("Write the report", "report", (2, 3, 4, 5), _USES, _REPORT, [3, 1, 2, 3]),
    7: ("Rank the amounts", "ranked", (1,), _AMOUNTS, "sorted(amounts(expenses))", [1, 2, 3]),
}


def _task(number: int, also_after: tuple[int, ...] = ()) -> dict[str, str]:
    title, name, blockers, _, _, result = _TASKS[number]
    check = f"from tally.{name} import {name}; assert {name}(list(zip('abc', [3, 1, 2]))) == {result}"
    values = {
        "title": title,
        "status": "pending",
        "blocked_by": (*blockers, *also_after),
        "milestone": "M1",
        "proof": f'{PYTHON} -c "{check}"',
        "criteria": [Criterion(f"`{name}` takes (label, cents) pairs")],
    }
    return {new_path(number, title): new_file(number, values)}


def _build(number: int) -> dict[str, Any]:
    title, name, _, imports, body, _ = _TASKS[number]
    source = f"{imports}\n\ndef {name}(expenses):\n    return {body}\n".lstrip()
    return {
        "files": {f"tally/{name}.py": source},
        "append": {"README.md": f"- `{name}` picks one expense.\n"} if number in (2, 3) else {},
        "tick": new_path(number, title),
        "report": {"summary": f"Added {name}.", "commit_message": title},
    }


SCRIPT: Script = {
    "map": {
        "files": {MILESTONES: _MILESTONE, **{k: v for n in range(1, 7) for k, v in _task(n).items()}},
        "report": {"summary": "One milestone of six tasks."},
    },
    "rework": {
        "files": {**_task(7), **_task(4, also_after=(7,))},
        "report": {"summary": "The median needs ranked amounts, so those are now a task of their own."},
    },
    **{f"{phase} {number:02}": _build(number) for number in _TASKS for phase in ("build", "continue_*")},
    "validate": {"report": {"passed": True, "how_to_try": f"{PYTHON} -i -m tally.report"}},
    "document": {
        "append": {"README.md": "\n`report` sums up a month.\n"},
        "report": {"summary": "Named it."},
    },
}
