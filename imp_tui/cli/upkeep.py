"""The commands about settings, notifications and disk."""

from dataclasses import asdict
from typing import get_args

import click

from imp_tui.cli.output import json_option, print_json, print_table, say
from runtime.base import text
from runtime.base.secrets import Masker
from runtime.config.machine import machine_file
from runtime.config.roster.models import NotifyEvent
from runtime.config.settings import describe_target, explain, notify_settings, project_settings
from runtime.project import Project


@click.command()
@json_option
def settings(as_json: bool) -> None:
    """Show each setting in force and where it comes from."""
    project = Project.find()
    mask = Masker(project.root)
    found = [setting._replace(value=mask(setting.value)) for setting in explain(project)]
    if as_json:
        return print_json([setting._asdict() for setting in found])
    shown = [
        (key, ", ".join(value) or None if isinstance(value, list) else value, source)
        for key, value, source in found
    ]
    print_table("SETTING VALUE SOURCE", shown)


@click.command()
@click.option("--test", is_flag=True, help="Send a test notification to each target.")
@click.option(
    "--event", type=click.Choice(get_args(NotifyEvent)), default="run_end", help="The test's event."
)
@json_option
def notify(test: bool, event: NotifyEvent, as_json: bool) -> int:
    """Show where notifications go. A target is named by its host, since its URL is a secret."""
    project = Project.find()
    if test:
        from runtime.run.announce import send_test

        sent = send_test(project, event)
        if as_json:
            print_json([delivery._asdict() for delivery in sent])
        for target, error in () if as_json else sent:
            say(f"✗ {target}: {error}" if error else f"✓ {target}", "bad" if error else "good")
        return int(any(delivery.error for delivery in sent))
    chosen = notify_settings(project_settings(project))
    targets = [describe_target(target) for target in chosen.targets]
    if as_json:
        print_json(
            {**chosen.model_dump(exclude={"targets"}), "targets": targets, "file": str(machine_file())}
        )
    elif chosen.enabled and targets:
        say(f"On for {', '.join(chosen.events)}:\n" + "\n".join(f"  {target}" for target in targets))
    else:
        example = "notify:\n  enabled: true\n  targets:\n    - { kind: slack, url: YOUR_WEBHOOK_URL }"
        say(f"Notifications are off. To turn them on, put this in {machine_file()}:\n\n{example}")
    return 0


@click.command()
@click.option(
    "--days", type=click.FloatRange(0), default=14, help="Keep raw output this long (14).", metavar="N"
)
@json_option
def gc(days: float, as_json: bool) -> None:
    """Delete idle workspaces, and old runs' raw output and checkpoints. Unlanded work is never touched."""
    from runtime.actions.gc import collect_garbage

    freed = collect_garbage(Project.find(), days)
    if as_json:
        return print_json(asdict(freed))
    what = (
        f"{text.count(freed.workspaces, 'workspace')} and the raw output of {text.count(freed.runs, 'run')}"
    )
    rest = ". Checkpoints stay while a run is at work" if freed.is_busy else ", with their checkpoints"
    say(f"Freed {freed.bytes / 1e6:.1f} MB: {what}{rest}.")


@click.command()
@json_option
def recover(as_json: bool) -> None:
    """Set a damaged trace aside and rebuild it from each run's events.jsonl."""
    from runtime.trace import recover as recovery

    done = recovery.recover(Project.find())
    if as_json:
        return print_json(done and asdict(done))
    if not done:
        return say("The trace is sound and has every run. Nothing was changed.")
    say(
        f"Rebuilt {text.count(done.runs, 'run')}; "
        f"{text.count(done.unreadable_lines, 'log line')} could not be read."
    )
    if done.set_aside:
        say(f"The old trace is kept as {done.set_aside}.")
