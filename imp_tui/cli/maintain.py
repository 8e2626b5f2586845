"""The commands that look after an install."""

import asyncio
import sys
from dataclasses import asdict

import click

from imp_tui.cli.doctor import print_findings
from imp_tui.cli.init import print_actions
from imp_tui.cli.output import json_option, print_json, say
from runtime.project import Project
from runtime.setup.doctor import audit
from runtime.setup.install import summary
from runtime.setup.install.actions import Job, Run
from runtime.setup.install.apply import apply_step
from runtime.setup.install.places import MANIFEST, choose_root
from runtime.setup.install.stamps import Piece
from runtime.setup.install.upkeep import Upkeep, plan_fix, plan_update, upgrades

dry_run_option = click.option("--dry-run", is_flag=True, help="Show the plan, and write nothing.")


@click.command()
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@dry_run_option
@json_option
def fix(yes: bool, dry_run: bool, as_json: bool) -> int:
    """Restore the stamped files, blocks and settings that are missing. Nothing is overwritten."""
    project = Project(choose_root())
    plan = plan_fix(project)
    if not as_json:
        say("To restore" if plan.step.work else "Nothing to restore.", "phase")
        print_actions(plan.step.work)
        _print_notes(plan)
    asks = bool(plan.step.work) and not as_json and sys.stdin.isatty()
    job, restored = Job(project), []
    if not dry_run and (yes or (asks and click.confirm("Restore these?"))):
        job, restored = asyncio.run(apply_step(project, plan.step)), _paths(plan)
        plan = plan_fix(project)
    ok = not (plan.step.work or plan.problems)
    if as_json:
        print_json({"ok": ok, "restored": restored, "pending": _paths(plan), **_notes(plan, job)})
    elif restored:
        say("✓ Restored.", "good")
        _print_warnings([*job.todo, *job.notes])
    elif plan.step.work:
        say("Nothing was written. `imp fix --yes` restores them.")
    return int(not ok)


@click.command()
@json_option
def verify(as_json: bool) -> int:
    """Audit the install, as in CI. It reads only the project, and exits with 1 on an error."""
    findings = audit.verify(Project(choose_root()))
    errors, warnings = (
        [asdict(each) for each in findings if each.status == kind] for kind in ("fail", "warn")
    )
    print_json({"ok": not errors, "errors": errors, "warnings": warnings}) if as_json else print_findings(
        findings
    )
    return int(bool(errors))


@click.command()
@click.option("-y", "--yes", is_flag=True, help="Do not ask, and keep the files that you edited.")
@click.option("--force", is_flag=True, help="Replace the files that you edited too, after a backup.")
@dry_run_option
@json_option
def update(yes: bool, force: bool, dry_run: bool, as_json: bool) -> int:
    """Bring the stamped files up to this version of imp. One that you edited needs your consent."""
    project = Project(choose_root())
    asks = sys.stdin.isatty() and not (yes or dry_run or as_json)
    plan = plan_update(project, lambda piece: asks and _consents(piece), force)
    job = Job(project) if dry_run else asyncio.run(apply_step(project, plan.step))
    if as_json:
        print_json(
            {"ok": not plan.problems, "updated": _paths(plan), **_notes(plan, job), "upgrade": upgrades()}
        )
        return int(bool(plan.problems))
    say(("Would update" if dry_run else "Updated") if plan.step.work else "Nothing to update.", "phase")
    print_actions(plan.step.work if dry_run else summary.groups(plan.step))
    _print_notes(plan)
    _print_warnings([*job.todo, *job.notes])
    if job.backups:
        say(f"  · {summary.backup_note(job)}")
    say("\nTo upgrade the programs themselves (then run `imp update` again)", "phase")
    for name, command in upgrades().items():
        say(f"  {name:11}  {command}")
    return int(bool(plan.problems))


def _consents(piece: Piece) -> bool:
    say(f"You edited {piece}, and imp has a newer one:", "phase")
    for line in summary.difference(piece.found, piece.text):
        say(f"  {line}", "good" if line[0] == "+" else "bad" if line[0] == "-" else "quiet")
    return click.confirm("Replace yours? It goes to a backup.")


def _paths(plan: Upkeep) -> list[str]:
    return [each.subject for each in plan.step.work if each.subject != MANIFEST and not isinstance(each, Run)]


def _notes(plan: Upkeep, job: Job) -> dict[str, object]:
    return {
        "edited": plan.edited,
        "problems": plan.problems,
        "warnings": [*job.todo, *job.notes],
        "backups": job.backups and str(job.backups),
    }


def _print_notes(plan: Upkeep) -> None:
    for name in plan.edited:
        say(f"  · kept as you edited it: {name}")
    _print_warnings(plan.problems)


def _print_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        say(f"  ! {warning}", "warn")
