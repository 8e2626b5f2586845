"""A plan and its outcome in words, for the wizard and the command line alike."""

import difflib
import os
import shlex
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runtime.base import program, text
from runtime.base.errors import ImpError
from runtime.config.commands import check_commands
from runtime.config.roster.found import best_engines
from runtime.config.settings import project_settings
from runtime.engines.catalog import ENGINES
from runtime.engines.pi.engine import PI
from runtime.plan.stack.catalog import WORDS, label_of
from runtime.plan.stack.choices import open_layers
from runtime.project import ROSTER
from runtime.setup.install.actions import Action, Job, Run, Step
from runtime.setup.install.merging import plain
from runtime.setup.install.steps import Install
from runtime.setup.install.template import dev_command
from runtime.setup.install.tools import OWN

_FOLDED_FROM = 4  # files in one folder


class Group(NamedTuple):
    """One action, or many alike in one folder."""

    verb: str
    subject: str
    note: str
    actions: Sequence[Action]


def groups(step: Step) -> list[Group]:
    alike: dict[tuple[str, str, str], list[Action]] = defaultdict(list)
    for action in step.actions:
        parts = Path(action.subject).parts[:-1][: 2 if action.subject.startswith(".") else 1]
        folder = action.subject if isinstance(action, Run) or not parts else "/".join(parts) + "/"
        alike[action.verb, folder, action.note].append(action)
    found = []
    for (verb, folder, note), actions in alike.items():
        if len(actions) >= _FOLDED_FROM:
            found.append(Group(verb, folder, f"{len(actions)} files" + f": {note}" * bool(note), actions))
        else:
            found += [Group(verb, action.subject, note, [action]) for action in actions]
    return found


def tally(steps: Sequence[Step]) -> str:
    verbs = [action.verb for step in steps for action in step.actions]
    nouns = {verb: "command" if verb == "run" else "file" for verb in verbs}
    order = ("create", "change", "move", "run", "keep")
    return ", ".join(
        f"{verb} {text.count(verbs.count(verb), nouns[verb])}" for verb in order if verb in nouns
    )


def difference(before: str | None, after: str | None) -> list[str]:
    old, new = (plain(content or "").splitlines() for content in (before, after))
    return list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]


def shown_folder(root: Path) -> str:
    """As one would type it here."""
    relative = os.path.relpath(root)
    return str(root) if relative.startswith("../..") else f"./{relative}" if relative[0] in "-~" else relative


def checks_of(install: Install) -> dict[str, str]:
    if install.survey.is_new_app and not install.survey.has_roster:  # its files may not be there yet
        return {name: line for name, line in (install.survey.checks | install.answers.checks).items() if line}
    with suppress(ImpError):  # the roster is the user's, and may be broken
        checks = project_settings(install.survey.project).checks.model_copy(update=install.answers.checks)
        return check_commands(install.survey.project, checks)
    return install.survey.checks


def overview(install: Install) -> dict[str, str]:
    """What the plan rests on, a line each."""
    answers, survey = install.answers, install.survey
    ready = [engine for engine, status in install.engines.items() if status.installed and not status.fix]
    if survey.has_roster or not (order := answers.engines or (ready and best_engines(install.engines))):
        engines = ", ".join(ready) or "none is ready; one can come later"
    else:
        engines = f"{order[0]} builds" + (f", {order[1]} reviews" if order[1:] else " and reviews")
    stack = [label_of(choice) for choice in install.stack.values() if choice not in WORDS]
    harness = install.manifest.harness
    return {
        "Folder": f"{answers.root.name}/" + (f", from {answers.template.name}" if answers.template else ""),
        "Engines": engines,
        "Stack": ", ".join(stack) or "open",
        "Checks": ", ".join(checks_of(install).values()) or "none found",
        "Harness": "not written; runs, Chat and `imp pi` bring their own"
        if harness is None
        else f"for {', '.join(harness) or 'any engine that reads AGENTS.md'}",
    }


def warnings(install: Install, job: Job) -> list[str]:
    """What is left for the user once the install has ended."""
    left, engines = [*install.preview.notes, *job.todo, *job.notes], install.engines
    left += filter(None, [program.clash()])
    left += [f"{name} is logged out. {each.fix}" for name, each in engines.items() if each.logged_in is False]
    if not any(status.installed for status in engines.values()):
        first = best_engines(engines)[0]
        left.append(f"No coding agent was found. For Claude Code: {engines[first].fix}")
    if "test" not in checks_of(install) and install.survey.has_code:
        left.append(f"No test command was found. Set `checks.test` in {ROSTER}.")
    return left


def next_steps(install: Install) -> dict[str, str]:
    """What to type, and what it does."""
    folder = shown_folder(install.answers.root)
    steps = {} if Path.cwd().is_relative_to(install.answers.root) else {f"cd {shlex.quote(folder)}": ""}
    if install.app and install.survey.setup and not install.answers.install:
        steps[install.survey.setup] = "download the app's packages"
    if start := install.app and dev_command(install.preview, install.survey.setup):
        steps[start] = "start the app"
    if left := [name for name in install.services if name not in install.answers.services]:
        steps["imp services"] = f"set up {text.listing(left, 4)}"
    stamped = install.manifest.harness or ()
    programs = [
        each.program for each in ENGINES.values() if each.name in stamped and each.harness.folders.commands
    ]
    where = f"in {' or '.join(programs) or '`imp pi`'}"
    if (install.survey.has_code or install.survey.has_files) and not install.app:
        steps['imp run "what you want"'] = "have an agent make one tested commit"
        steps["/onboarding"] = f"{where}: map the code"
    else:
        steps["/idea"] = f"{where}: from idea to PRD"
    if open_layers(install.stack) and install.manifest.harness is not None:
        steps["/stack"] = "there too: decide the open layers"
    if install.manifest.harness is None:
        steps["imp init --harness claude"] = "or cursor, codex or pi: give it imp's commands and skills"
    if not install.answers.tools and (spare := [tool for tool in install.offers if not tool.is_there]):
        gains = {
            OWN: "give agents imp's docs and memory",
            PI.name: "give Pi subagents and web search",
            "browser": "give /test-ui a browser",
        }
        gain = gains.get(spare[0].technology, "add its skills, CLI and MCP server")
        steps[f"imp init --with {spare[0].technology}"] = gain
    return {**steps, "imp doctor": "check the set-up"}


def backup_note(job: Job) -> str:
    assert job.backups
    return f"The files as they were are in {os.path.relpath(job.backups, job.project.root)}/"
