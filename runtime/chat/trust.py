"""Whether a project's own code may run. It is trusted as it is, so a change asks again.

Each engine's files are trusted apart. The project's tools serve every engine, so an answer about any
engine is also one about them.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from runtime.base.files import write_private
from runtime.config.machine import machine_file
from runtime.engines.catalog import DEFAULT, ENGINES
from runtime.engines.fields import Json
from runtime.project import OWN_TOOLS, Project

TOOLS = "tools"  # stands for the project's own tools, where an engine's name may


def code_files(project: Project, engine: str = DEFAULT) -> list[Path]:
    """Extensions, hooks and tools, and the files that can name programs to start."""
    return [path for part in _parts(engine) for path in _files(project, part)]


def is_trusted(project: Project, engine: str = DEFAULT) -> bool:
    return _saved().get(_key(project, engine)) == _current(project, engine)


def engine_trusts(project: Project, engine: str) -> bool | None:
    """None if the project has nothing for the engine itself to load."""
    return is_trusted(project, engine) or (False if _files(project, engine) else None)


def untrusted(project: Project, engine: str = DEFAULT) -> list[str]:
    """All that an answer would be about, if any of it is left out for want of trust."""
    is_open = any(_files(project, part) and not is_trusted(project, part) for part in _parts(engine))
    return [str(path.relative_to(project.root)) for path in code_files(project, engine) if is_open]


def trusted_tools(project: Project) -> dict[Path, bytes] | None:
    """Their sources, read once, so that what runs is what was compared. None if they lack trust."""
    files, mark = _files(project, TOOLS), _saved().get(_key(project, TOOLS))
    if files and mark is None:
        return None
    sources = {path: path.read_bytes() for path in files}
    hashes = ((path, hashlib.sha256(source).digest()) for path, source in sources.items())
    return sources if not files or mark == _fingerprint(hashes) else None


def set_trust(project: Project, trusted: bool, engine: str = DEFAULT) -> set[str]:
    """Returns those of the engine and `TOOLS` for which that changes something."""
    saved, changed = _saved(), set()
    for part in _parts(engine):
        before, now = saved.pop(_key(project, part), None), _current(project, part)
        if part == TOOLS and not _files(project, part):
            continue
        if trusted:
            saved[_key(project, part)] = now
        if before != (now if trusted else None):
            changed.add(part)
    write_private(_file(), json.dumps(saved, indent=2) + "\n")
    return changed


def _parts(engine: str) -> list[str]:
    return [TOOLS] if engine == TOOLS else [engine, TOOLS]


def _files(project: Project, part: str) -> list[Path]:
    if part == TOOLS:
        return [path for path in sorted((project.root / OWN_TOOLS).glob("[!.]*.py")) if path.is_file()]
    found, seen = [], set()
    for top in (project.root / name for name in ENGINES[part].code):
        found.append(top)
        for folder, folders, names in os.walk(top, followlinks=True):
            real = os.path.realpath(folder)
            is_ours = real not in seen and Path(real).is_relative_to(project.root)
            seen.add(real)
            folders[:] = sorted(set(folders) - {"node_modules"}) if is_ours else []
            found += [Path(folder, name) for name in sorted(names)]
    return [path for path in found if path.is_file()]


def _key(project: Project, part: str) -> str:
    return f"{part}:" * (part != DEFAULT) + str(project.root)


def _file() -> Path:
    return machine_file().with_name("trust.json")


def _saved() -> dict[str, str]:
    stored = Json.parse(_file().read_bytes()) if _file().exists() else Json()
    return {root: mark.text for root, mark in stored.items()}


def _current(project: Project, part: str) -> str:
    return _fingerprint((path, _hash(path)) for path in _files(project, part))


def _hash(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _fingerprint(hashes: Iterable[tuple[Path, bytes]]) -> str:
    return hashlib.sha256(b"".join(os.fsencode(path) + b"\0" + digest for path, digest in hashes)).hexdigest()
