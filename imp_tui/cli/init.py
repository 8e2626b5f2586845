"""`imp init`."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from imp_tui.cli.output import json_option, print_json, say
from runtime.base.errors import UsageError
from runtime.config.roster.found import find_engines
from runtime.config.roster.models import split_words
from runtime.engines.catalog import FINDABLE
from runtime.project import Project
from runtime.setup.install import summary
from runtime.setup.install.actions import Action, Job, Step
from runtime.setup.install.answers import Answers, check_flags, harness_flags, stack_flags
from runtime.setup.install.apply import Progress, Unfinished, apply_install
from runtime.setup.install.places import choose_root
from runtime.setup.install.steps import Install, plan_install
from runtime.setup.services.offer import service_names
from runtime.setup.templates.addons import FLAG_GROUPS
from runtime.setup.templates.source import Source


def _group_flags(command: Callable[..., int]) -> Callable[..., int]:
    for group in reversed(FLAG_GROUPS):
        about = f"Short for --addons {group}=ID,…"
        command = click.option(f"--{group}", metavar="ID,…", help=about)(command)
    return command


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "-y", "--yes", is_flag=True, help="Skip the wizard. Only --with, --template and --services go online."
)
@click.option("--dry-run", is_flag=True, help="List every file and command, and write nothing.")
@click.option(
    "--start",
    type=click.Choice(["existing", "choose", "later"]),
    help="Detect the stack, take it from --stack alone, or leave it open.",
)
@click.option(
    "--template", metavar="SOURCE", help="Start from `starter`, a folder, a tarball, a git URL or an id."
)
@click.option("--template-ref", metavar="REF", help="The template's branch, tag or commit.")
@click.option("--api", metavar="URL", help="The registry on which --template is an id.")
@click.option("--preset", metavar="NAME", help="One of the template's sets of addons.")
@click.option(
    "--addons",
    multiple=True,
    metavar="[GROUP=]ID,…",
    help="Exactly these, or `none` or `all`. With GROUP=, or only ids of `quality`, just that group changes.",
)
@_group_flags
@click.option(
    "--no-install", is_flag=True, help="Write the template's files, and do not install its packages."
)
@click.option(
    "--stack",
    multiple=True,
    metavar="LAYER=OPTION,…",
    help="Such as backend=hono,db=neon or backend=other:Django; or `recommended`.",
)
@click.option(
    "--with",
    "tools",
    multiple=True,
    metavar="TOOL,…",
    help="Install these: imp (its MCP server), neon:mcp, a technology, skills, cli, mcp or all.",
)
@click.option("--services", multiple=True, metavar="NAME,…", help="Set these up, as `imp services` does.")
@click.option(
    "--keys", type=click.Path(path_type=Path), metavar="FILE", help="Their keys, as NAME=value lines."
)
@click.option(
    "--check", "checks", multiple=True, metavar="NAME=COMMAND", help="Set a check; empty turns it off."
)
@click.option(
    "--engine",
    "engines",
    multiple=True,
    type=click.Choice(FINDABLE),
    help="The first builds, the second reviews.",
)
@click.option("--llm", multiple=True, metavar="[AGENT=]MODEL", help='Such as "builder=opus high".')
@click.option(
    "--harness",
    multiple=True,
    metavar="ENGINE,…|all|none",
    help="Write the commands, skills and guard for these engines. A new project gets them unasked.",
)
@click.option(
    "--agent-files",
    type=click.Choice(["add", "replace"]),
    help="Add to the agent files that are there, or move them to a backup first.",
)
@click.option(
    "--impactus",
    type=click.Choice(["keep", "replace"]),
    help="Switch from impactus: imp's commands replace its own, and its settings are carried over.",
)
@click.option("--no-git", is_flag=True, help="Do not run `git init` in a folder outside a repository.")
@click.option("--commit", is_flag=True, help="Commit the files that it writes, and no others.")
@json_option
def init(folder: Path | None, yes: bool, dry_run: bool, as_json: bool, **flags: Any) -> int:
    """Set a project up for imp. Your files win, and a repeat changes nothing."""
    root, given = choose_root(folder), _given(flags)
    unfinished = Unfinished.read(Project(root))
    answers = (unfinished.answers if unfinished else Answers(root=root)).but(**given)
    if not answers.template and (answers.preset or answers.addons or not answers.install):
        raise UsageError("--preset, the addons and --no-install are about a template. Add --template.")
    if not (yes or dry_run):
        if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise UsageError("There is no terminal for the wizard. Add --yes, or --dry-run to see the plan.")
        if given and not answers.template:  # the wizard fetches that
            plan_install(answers, {})  # a bad flag is told now, and not at the review
        from imp_tui.wizard import set_up

        return set_up(answers)
    install = plan_install(answers, asyncio.run(find_engines()))
    if not as_json:
        say(str(root) + " (going on with an install that was broken off)" * bool(unfinished), "phase")
    if dry_run:
        print_json(_as_json(install, Job(Project(root)))) if as_json else _print_plan(install)
        return 0
    tell = (lambda *_: None) if as_json else _print_step
    job = asyncio.run(apply_install(install.answers, install.steps, tell))
    print_json(_as_json(install, job)) if as_json else _report(install, job)
    return 0


def print_actions(actions: Sequence[Action | summary.Group]) -> None:
    for action in actions:
        note = f"  ({action.note})" * bool(action.note)
        say(f"    {action.verb:6} {action.subject}{note}", "quiet" if action.verb == "keep" else "plain")


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    answers = {
        "tools": split_words(",".join(flags["tools"]).lower()),
        "services": service_names(flags["services"]),
        "keys_file": flags["keys"] and flags["keys"].absolute(),
        "checks": check_flags(flags["checks"]),
        "engines": list(dict.fromkeys(flags["engines"])),
        "llm": list(flags["llm"]),
        "harness": harness_flags(split_words(",".join(flags["harness"]).lower())),
        "commit": flags["commit"],
        "agent_files": flags["agent_files"],
        "impactus": flags["impactus"],
        "template": _source(flags),
        "preset": flags["preset"],
        "addons": [*flags["addons"], *(f"{group}={flags[group]}" for group in FLAG_GROUPS if flags[group])],
    }
    given = {name: value for name, value in answers.items() if value} | stack_flags(
        flags["start"], flags["stack"]
    )
    if "template" in given and given.get("start") in ("existing", "later"):
        raise UsageError(f"--template does not go with the start `{given['start']}`. Give one of them.")
    return given | {name: False for name in ("git", "install") if flags[f"no_{name}"]}


def _source(flags: dict[str, Any]) -> Source | None:
    if (flags["template"] or "").strip():
        return Source.of(flags["template"], flags["template_ref"] or "", flags["api"] or "")
    if flags["template"] is not None or flags["template_ref"] or flags["api"]:
        raise UsageError("No template is named. Add --template SOURCE, such as `--template starter`.")
    return None


def _print_plan(install: Install) -> None:
    for step in install.steps:
        say(f"  {step.title}")
        print_actions(step.actions)
    for note in install.preview.notes:
        say(f"  ! {note}", "warn")
    say(f"Nothing was written. It would {summary.tally(install.steps)}.")


def _print_step(step: Step, progress: Progress) -> None:
    for action in (action for action in step.work if action.is_announced and progress == "started"):
        say(f"  ● {action.subject}  ({action.note})")
    if progress in ("done", "troubled"):
        say(f"  ✓ {step.title}", "good") if progress == "done" else say(f"  ! {step.title}", "warn")
        print_actions([group for group in summary.groups(step) if not group.actions[0].is_announced])


def _report(install: Install, job: Job) -> None:
    if not any(step.work for step in install.steps):
        say("  ✓ It is set up already, so nothing was changed.", "good")
    if found := [engine for engine, status in install.engines.items() if status.installed and not status.fix]:
        say(f"  ✓ found {', '.join(found)}", "good")
    for name, command in summary.checks_of(install).items():
        say(f"  ✓ {name}: {command}", "good")
    if job.backups:
        say(f"  · {summary.backup_note(job)}")
    for warning in summary.warnings(install, job):
        say(f"  ! {warning}", "warn")
    steps = summary.next_steps(install)
    say("\nNext", "phase")
    for line, purpose in steps.items():
        say(f"  {line:{max(map(len, steps))}}  {purpose}".rstrip())


def _as_json(install: Install, job: Job) -> dict[str, Any]:
    actions = [action for step in install.steps for action in step.actions]

    def subjects(*verbs: str) -> list[str]:
        return list(dict.fromkeys(action.subject for action in actions if action.verb in verbs))

    return {
        "root": str(install.answers.root),
        "written": subjects("create", "change"),
        "kept": subjects("keep"),
        "moved": subjects("move"),
        "commands": subjects("run"),
        "backups": job.backups and str(job.backups),
        "harness": install.manifest.harness,
        "stack": install.stack,
        "addons": install.app.addons if install.app else [],
        "services": install.services,
        "offers": [tool.name for tool in install.offers if not tool.is_there],
        "engines": {engine: asdict(status) for engine, status in install.engines.items()},
        "checks": summary.checks_of(install),
        "warnings": summary.warnings(install, job),
    }
