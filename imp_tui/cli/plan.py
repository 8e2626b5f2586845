"""`imp status` and `imp note`."""

from typing import Any

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base import text
from runtime.base.errors import UsageError
from runtime.goal.taken import taken_tasks
from runtime.plan.plan import Plan
from runtime.plan.read import read_plan
from runtime.plan.standing import standing, summary
from runtime.plan.values import INBOX, TASKS, Task
from runtime.project import Project


@click.command()
@click.option("--all", "everything", is_flag=True, help="List the tasks that are done too.")
@json_option
def status(everything: bool, as_json: bool) -> None:
    """Show the plan in ai-docs/: tasks, what can start now, milestones, specs and problems."""
    project = Project.find()
    plan = read_plan(project.root)
    if as_json:
        return print_json(_report(plan))
    taken = taken_tasks(project)
    say(
        summary(plan, taken) if plan.tasks else f"No tasks in {TASKS}/. Add one with `imp tui --tab work`.",
        "phase",
    )
    if shown := [task for task in plan.tasks.values() if everything or task.status != "done"]:
        states = [standing(plan, task, taken) for task in shown]
        rows = [
            (f"{task.number:02}", f"{state.mark} {state.words}", task.milestone or None, task.title)
            for task, state in zip(shown, states, strict=True)
        ]
        say()
        print_table(">TASK STATE MILESTONE TITLE", rows, [state.tone for state in states])
    if plan.milestones:
        say()
        print_table(
            "MILESTONE STATUS >DONE NAME",
            [
                (name, each.status, f"{plan.done_of(each.tasks)}/{len(each.tasks)}", each.name)
                for name, each in plan.milestones.items()
            ],
        )
    if plan.specs:
        say()
        print_table(
            "SPEC STATUS UNCOVERED TITLE",
            [
                (f"{each.number:04}", each.status, text.listing(each.uncovered, 3) or None, each.title)
                for each in plan.specs
            ],
            ["bad" if each.uncovered else "plain" for each in plan.specs],
        )
    if notes := sum(not each.done for each in plan.inbox):
        say(f"\n{text.count(notes, 'open note')} in {INBOX}")
    if plan.problems:
        say(f"\n{text.count(len(plan.problems), 'problem')}:", "bad")
        for problem in plan.problems:
            say(f"  {problem}")


@click.command()
@click.argument("words", nargs=-1, metavar="TEXT")
@json_option
def note(words: tuple[str, ...], as_json: bool) -> None:
    """Add one line to the inbox, ai-docs/inbox.md."""
    from runtime.plan.notes import add_note
    from runtime.plan.save import save

    if not (idea := " ".join(words).strip()):
        raise UsageError('Give the note\'s text: imp note "a dark theme".')
    plan = save(Project.find().root, lambda plan: add_note(plan, idea))
    if as_json:
        print_json({"file": INBOX, **plan.inbox[-1]._asdict()})
    else:
        say(f"Noted in {INBOX} ({sum(not each.done for each in plan.inbox)} open).")


def task_json(task: Task) -> dict[str, Any]:
    return {
        "num": _num(task.number),
        **{name: value for name, value in task._asdict().items() if name not in ("number", "delivers")},
        "blocked_by": list(map(_num, task.blocked_by)),
        "criteria": [each._asdict() for each in task.criteria],
    }


def _report(plan: Plan) -> dict[str, Any]:
    done = sum(each.done for each in plan.inbox)
    return {
        "tasks": [
            {**task_json(task), "blocks": list(map(_num, plan.blocks[task.number]))}
            for task in plan.tasks.values()
        ],
        "counts": plan.counts,
        "frontier": list(map(_num, plan.frontier)),
        "specs": [
            {
                "id": f"{spec.number:04}",
                **{name: value for name, value in spec._asdict().items() if name != "number"},
                "tasks": list(map(_num, spec.tasks)),
                "traces": [each._asdict() for each in spec.traces],
                "uncovered": spec.uncovered,
            }
            for spec in plan.specs
        ],
        "milestones": [
            {**each._asdict(), "tasks": list(map(_num, each.tasks)), "done": plan.done_of(each.tasks)}
            for each in plan.milestones.values()
        ],
        "inbox": {
            "open": len(plan.inbox) - done,
            "done": done,
            "total": len(plan.inbox),
            "notes": [each._asdict() for each in plan.inbox],
        },
        "problems": [each._asdict() for each in plan.problems],
    }


def _num(number: int) -> str:
    return f"{number:02}"
