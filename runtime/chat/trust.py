"""Whether an engine may run a project's own code. It is trusted as it is, so a change asks again."""

import hashlib
import json
import os
from pathlib import Path

from runtime.base.files import write_private
from runtime.config.machine import machine_file
from runtime.engines.catalog import DEFAULT, ENGINES
from runtime.engines.fields import Json
from runtime.project import Project


def code_files(project: Project, engine: str = DEFAULT) -> list[Path]:
    """Extensions and hooks, and the files that can name programs to start."""
    found, seen = [], set()
    for top in (project.root / name for name in ENGINES[engine].code):
        found.append(top)
        for folder, folders, names in os.walk(top, followlinks=True):
            real = os.path.realpath(folder)
            is_ours = real not in seen and Path(real).is_relative_to(project.root)
            seen.add(real)
            folders[:] = sorted(set(folders) - {"node_modules"}) if is_ours else []
            found += [Path(folder, name) for name in sorted(names)]
    return [path for path in found if path.is_file()]


def is_trusted(project: Project, engine: str = DEFAULT) -> bool:
    return _saved().get(_key(project, engine)) == _fingerprint(project, engine)


def untrusted(project: Project, engine: str = DEFAULT) -> list[str]:
    """The files that the engine leaves out for want of trust."""
    files = [] if is_trusted(project, engine) else code_files(project, engine)
    return [str(path.relative_to(project.root)) for path in files]


def set_trust(project: Project, trusted: bool, engine: str = DEFAULT) -> None:
    saved = {key: mark for key, mark in _saved().items() if key != _key(project, engine)}
    if trusted:
        saved[_key(project, engine)] = _fingerprint(project, engine)
    write_private(_file(), json.dumps(saved, indent=2) + "\n")


def _key(project: Project, engine: str) -> str:
    return f"{engine}:" * (engine != DEFAULT) + str(project.root)


def _file() -> Path:
    return machine_file().with_name("trust.json")


def _saved() -> dict[str, str]:
    stored = Json.parse(_file().read_bytes()) if _file().exists() else Json()
    return {root: mark.text for root, mark in stored.items()}


def _fingerprint(project: Project, engine: str) -> str:
    digest = hashlib.sha256()
    for path in code_files(project, engine):
        with path.open("rb") as file:
            digest.update(os.fsencode(path) + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
