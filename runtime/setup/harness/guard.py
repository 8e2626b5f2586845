"""What an agent session that is no part of a run may write. It stops accidents, and is no sandbox."""

import os
from contextlib import suppress
from pathlib import Path

from runtime.base import program
from runtime.base.errors import ImpError
from runtime.base.globs import Globs
from runtime.project import OWN_WORKFLOWS, ROSTER, Project, is_git_top
from runtime.setup.harness.effects import Effect


def read_only_notice(project: Project) -> str:
    """Empty unless a run is working in the checkout."""
    from runtime.git.checkout_lock import checkout_holder  # a command that only reads need not pay for it

    if not (run := checkout_holder(project)):
        return ""
    return (
        f"The imp run {run} is working in this checkout, and would take your changes for its own or undo "
        "them. Until it ends this session is read-only: no edits here, and only commands that plainly read. "
        f"Do not look for another way. `imp phases {run}` shows the run, and the user can end it with "
        f"`imp stop {run}`."
    )


def namesake_refusal(effect: Effect) -> str:
    """impactus's `imp` hands the words that it does not know to a model, as a prompt."""
    if "imp" not in effect.started or not (other := program.namesake()):
        return ""
    return (
        f"On this machine `imp` starts another program, {other}. Run the same command with "
        f"`{program.OWN_NAME}` in place of `imp`, now and from here on."
    )


def in_place_refusal(project: Project, effect: Effect) -> str:
    # The run watches the whole repository, also where the project is one folder of it.
    folders = (project.root, *project.root.parents)
    top = next(filter(is_git_top, folders), project.root)
    removed = [_entry(path) for path in effect.removed]
    touched = [*removed, *map(_target, effect.written)]
    is_inside = any(path.is_relative_to(top) for path in touched) or any(map(top.is_relative_to, removed))
    return read_only_notice(project) if effect.unknown or is_inside else ""


def protected_refusal(project: Project, effect: Effect) -> str:
    if not (effect.written or effect.removed):
        return ""
    patterns = _protected(project)
    protected, removed = Globs(patterns), [_entry(path) for path in effect.removed]
    touched = [*removed, *map(_entry, effect.written), *map(_target, effect.written)]
    names = [name for path in touched if (name := os.path.relpath(path, project.root)) in protected]
    for pattern in patterns:  # or a folder above one goes
        fixed = project.root / pattern.strip("/").partition("*")[0]
        if any(fixed.is_relative_to(path) for path in removed) and fixed.exists():
            names.append(pattern)
    if not names:
        return ""
    return (
        f"imp protects {names[0]} from agents. Do not look for another way: tell the user what should "
        "change, so that they can edit it. For an agent's model there is `imp llm set`."
    )


def _protected(project: Project) -> list[str]:
    from runtime.base.yamlfile import YamlFile

    patterns = [ROSTER, OWN_WORKFLOWS]
    with suppress(ImpError, OSError):  # a broken roster is still protected itself
        patterns += [os.path.relpath(path, project.root) for path in (project.data, project.db)]
        roster = YamlFile(project.roster, ROSTER)
        patterns += _words(roster.get("defaults", "protected_files"))
        for agent in agents if isinstance(agents := roster.get("agents"), list) else ():
            if isinstance(agent, dict) and isinstance(prompts := agent.get("prompt_engineering"), dict):
                patterns += _words(list(prompts.values()))
    return patterns


def _words(value: object) -> list[str]:
    """The roster's models would load pydantic, before every tool call."""
    words = value if isinstance(value, list) else value.split(",") if isinstance(value, str) else []
    return [word.strip() for word in words if isinstance(word, str) and word.strip()]


def _entry(path: str) -> Path:
    """The name itself, not what it may link to."""
    return Path(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _target(path: str) -> Path:
    return Path(os.path.realpath(path))  # unlike `resolve`, it bears a loop of links
