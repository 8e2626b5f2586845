"""Whether Pi may run a project's own code. Trust is given to the code as it is, so a change asks again."""

import hashlib
import json
import os
from pathlib import Path

from runtime.base.files import write_private
from runtime.config.machine import machine_file
from runtime.engines.fields import Json
from runtime.project import Project


def code_files(project: Project) -> list[Path]:
    """Extensions, and the two files that can name programs to start."""
    top = project.root / ".pi"
    found = [top / "settings.json", top / "mcp.json"]
    seen = set()
    for folder, folders, names in os.walk(top / "extensions", followlinks=True):
        real = os.path.realpath(folder)
        is_ours = real not in seen and Path(real).is_relative_to(project.root)
        seen.add(real)
        folders[:] = sorted(set(folders) - {"node_modules"}) if is_ours else []
        found += [Path(folder, name) for name in sorted(names)]
    return [path for path in found if path.is_file()]


def is_trusted(project: Project) -> bool:
    return _saved().get(str(project.root)) == _fingerprint(project)


def untrusted(project: Project) -> list[str]:
    """The files that Pi leaves out for want of trust."""
    return [] if is_trusted(project) else [str(p.relative_to(project.root)) for p in code_files(project)]


def set_trust(project: Project, trusted: bool) -> None:
    saved = {root: mark for root, mark in _saved().items() if root != str(project.root)}
    if trusted:
        saved[str(project.root)] = _fingerprint(project)
    write_private(_file(), json.dumps(saved, indent=2) + "\n")


def _file() -> Path:
    return machine_file().with_name("trust.json")


def _saved() -> dict[str, str]:
    stored = Json.parse(_file().read_bytes()) if _file().exists() else Json()
    return {root: mark.text for root, mark in stored.items()}


def _fingerprint(project: Project) -> str:
    digest = hashlib.sha256()
    for path in code_files(project):
        with path.open("rb") as file:
            digest.update(os.fsencode(path) + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
