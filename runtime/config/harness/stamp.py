"""The harness as each engine reads it, by path from the project's root."""

import json
from collections.abc import Collection
from copy import deepcopy
from typing import Any

from runtime.config.harness.sources import Command, commands, sources
from runtime.engines.catalog import ENGINES, FINDABLE
from runtime.engines.descriptor import Folders, Harness

FOLDERS = {name: ENGINES[name].harness.folders for name in FINDABLE}


def files(engines: Collection[str]) -> dict[str, str]:
    """Whole files, which `imp update` refreshes."""
    found: dict[str, str] = {}
    for engine, harness in _harnesses(engines).items():
        found |= texts(engine, harness.folders)
        found |= extensions(harness.extensions) if harness.extensions else {}
    return found


def texts(engine: str, folders: Folders) -> dict[str, str]:
    """The skills, commands and specialists. They name each other by these folders."""
    known = commands()
    listing = "\n".join(map(_listed, known))
    found = {
        f"{folders.skills}/{name}": text.replace("<!-- commands -->", listing)
        for name, text in sources("skills").items()
    }
    if folders.commands:
        found |= {
            f"{folders.agents}/{each.name}.md": ENGINES[engine].harness.specialist_file(each.front, each.body)
            for each in commands("agents")
        }
        found |= {
            f"{folders.commands}/{name}.md": _rendered(command, name, engine)
            for command in known
            for name in command.names
        }
    for kind, folder in folders._asdict().items():
        found = {path: text.replace(f"${kind.upper()}", folder) for path, text in found.items()}
    return found


def extensions(folder: str) -> dict[str, str]:
    """Pi's. With no suffix, no linter takes them for the project's code. A manifest names them."""
    found = {name.removesuffix(".js"): text for name, text in sources("extensions").items()}
    manifest = {"type": "module", "private": True, "pi": {"extensions": [f"./{name}" for name in found]}}
    found["package.json"] = json.dumps(manifest, indent=2) + "\n"
    return {f"{folder}/{name}": text for name, text in found.items()}


def scaffold() -> dict[str, str]:
    """The starting files of `ai-docs/`. They are the user's from then on, so write only the absent ones."""
    return {f"ai-docs/{name}": text for name, text in sources("scaffold").items()}


def blocks(engines: Collection[str]) -> dict[str, dict[str, str]]:
    """By file, the text of each marked block, without its markers."""
    own = {harness.instructions for harness in _harnesses(engines).values()}
    others = {harness.instructions for harness in _harnesses(ENGINES).values()} - own
    return {name: {"harness": text} for name, text in sources("blocks").items() if name not in others}


def settings(engines: Collection[str]) -> dict[str, dict[str, Any]]:
    """By JSON file, what to merge into it. A list's items are added to those that are there."""
    harnesses = _harnesses(engines).values()
    return deepcopy({file: added for harness in harnesses for file, added in harness.settings.items()})


def _harnesses(engines: Collection[str]) -> dict[str, Harness]:
    return {name: ENGINES[name].harness for name in FINDABLE if name in engines}


def _rendered(command: Command, name: str, engine: str) -> str:
    front = {key: value for key, value in command.front.items() if key != "alias"}
    stands_for = command.names[-1] if name != command.names[-1] else ""
    return ENGINES[engine].harness.command_file(front, command.body, stands_for)


def _listed(command: Command) -> str:
    names = " or ".join(f"`/{name}`" for name in command.names)
    return f"- {names}: {command.front['description']}."
