"""The engines on this machine, and which of them a new roster uses."""

import asyncio
import os
from collections.abc import Mapping

from runtime.engines.events import EngineChoice, EngineName
from runtime.engines.login import Status, probe

ENGINES: tuple[EngineName, ...] = ("claude_code", "codex", "pi", "cursor", "grok")

Engines = Mapping[EngineName, Status]


async def find_engines() -> Engines:
    found = await asyncio.gather(*(probe(EngineChoice(engine), os.environ) for engine in ENGINES))
    return dict(zip(ENGINES, found, strict=True))


def installed_engines(engines: Engines) -> list[EngineName]:
    return [engine for engine, status in engines.items() if status.installed]


def best_engines(engines: Engines) -> list[EngineName]:
    installed = installed_engines(engines)
    usable = [engine for engine in installed if engines[engine].logged_in is not False]
    return usable or installed or [ENGINES[0]]
