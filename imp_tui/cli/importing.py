"""`imp import`."""

from pathlib import Path

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from imp_tui.cli.plan import task_json
from runtime.base import text
from runtime.base.errors import UsageError
from runtime.plan.importing.bring import import_file
from runtime.project import Project


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path), required=False)
@click.option(
    "--label", default="", metavar="NAME", help="Instead of a file, the open issues with this label."
)
@click.option(
    "--milestone", default="", metavar="NAME", help="Instead of a file, the open issues in this one."
)
@click.option("--tag", default="", metavar="TAG", help="The tag of a task-master file to read (master).")
@click.option("--parallel", is_flag=True, help="Keep only stated dependencies, not the file's order.")
@click.option("--dry-run", is_flag=True, help="Show the tasks, and write nothing.")
@json_option
def import_(
    file: Path | None, label: str, milestone: str, tag: str, parallel: bool, dry_run: bool, as_json: bool
) -> None:
    """Add the tasks of a file, or the forge's issues, to ai-docs/. Importing it again adds only what is new.

    It reads spec-kit's tasks.md, task-master's tasks.json, ralph's prd.json, slag's PLAN.md and any Markdown
    checklist. Issues come with the open ones that block them.
    """
    if bool(file) == bool(label or milestone) or (tag and not file):
        raise UsageError("Name either a file, or issues with --label or --milestone. --tag is for a file.")
    if file:
        found = import_file(Project.find().root, file, tag=tag, parallel=parallel, dry_run=dry_run)
    else:
        from runtime.actions.issues import import_issues  # slow to load

        found = import_issues(Project.find(), label, milestone, dry_run)
    if as_json:
        tasks = {"added": list(map(task_json, found.added)), "known": [f"{n:02}" for n in found.known]}
        return print_json({**vars(found), **tasks, "dry_run": dry_run})
    if found.added:
        rows = [
            (
                f"{task.number:02}",
                task.status,
                task.milestone or None,
                text.listing([f"{number:02}" for number in task.blocked_by], 3) or None,
                text.headline(task.title, 40) if task.proof else task.title,
                task.proof,
            )
            for task in found.added
        ]
        has_proofs = any(task.proof for task in found.added)
        print_table(
            "TASK STATUS IN AFTER TITLE" + " PROOF" * has_proofs, [row[: 5 + has_proofs] for row in rows]
        )
        say()
    for note in found.notes:
        say(note, "warn")
    added = text.count(len(found.added), "task")
    added += f" and {text.count(len(found.milestones), 'milestone')}" * bool(found.milestones)
    known = f" The plan has {len(found.known)} of its tasks already." * bool(found.known)
    source = f"{file} ({found.format})" if file else "the issues"
    say(f"{'Would add' if dry_run else 'Added'} {added} from {source}.{known}", "phase")
    if not dry_run and any(task.status == "pending" for task in found.added):
        say("Next: imp goal")
