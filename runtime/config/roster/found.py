"""The engines on this machine, and which of them a new roster uses."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from runtime.base.files import write_private
from runtime.engines.catalog import FINDABLE, locate
from runtime.engines.events import EngineChoice, EngineName
from runtime.engines.login import Status, probe
from runtime.project import Project

Engines = Mapping[EngineName, Status]

_REMEMBERED_SECONDS = 600


async def find_engines() -> Engines:
    import asyncio  # slow to load, and most that read a roster ask no engine

    found = await asyncio.gather(*(probe(EngineChoice(engine), os.environ) for engine in FINDABLE))
    return dict(zip(FINDABLE, found, strict=True))


def installed_engines(engines: Engines) -> list[EngineName]:
    return [engine for engine, status in engines.items() if status.installed]


def best_engines(engines: Engines) -> list[EngineName]:
    installed = installed_engines(engines)
    usable = [engine for engine in installed if engines[engine].logged_in is not False]
    return usable or installed or [FINDABLE[0]]


def known_engines() -> Engines:
    """Without starting any: those on PATH, with their logins as `ask_logins` last found them."""
    logged_out = []
    with suppress(OSError):
        logged_out = _logged_out_file().read_text(errors="replace").split()
    paths = {engine: locate(EngineChoice(engine), os.environ) for engine in FINDABLE}
    return {name: Status(bool(paths[name]), False if name in logged_out else None, "") for name in FINDABLE}


def ask_logins(project: Project) -> None:
    """Asking starts each engine, so it is done only where there is a choice, and not for every run."""
    if project.is_set_up:
        return
    file = _logged_out_file()
    is_fresh = file.exists() and time.time() - file.stat().st_mtime < _REMEMBERED_SECONDS
    if not is_fresh and len(installed_engines(known_engines())) > 1:
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
            found = thread.submit(asyncio.run, find_engines()).result()
        with suppress(OSError):
            write_private(file, " ".join(engine for engine in found if found[engine].logged_in is False))


def _logged_out_file() -> Path:
    return user_cache_path("imp") / "logged-out"
