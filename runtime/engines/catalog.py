"""Every engine, by its name, and where its program is."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from runtime.engines.acp.agents import AGENTS
from runtime.engines.claude_code.engine import CLAUDE_CODE
from runtime.engines.codex.engine import CODEX
from runtime.engines.command.engine import COMMAND
from runtime.engines.cursor.engine import CURSOR
from runtime.engines.descriptor import Engine, home
from runtime.engines.events import EngineChoice, EngineName
from runtime.engines.grok.engine import GROK
from runtime.engines.pi.engine import PI

# In the order in which a new roster takes them.
ENGINES: dict[EngineName, Engine] = {
    engine.name: engine for engine in (CLAUDE_CODE, CODEX, PI, CURSOR, GROK, *AGENTS, COMMAND)
}
FINDABLE = tuple(name for name, engine in ENGINES.items() if engine.program)  # they need no `command:`
HISTORIES = {name: engine.history for name, engine in ENGINES.items() if engine.history}
DEFAULT = next(name for name, engine in ENGINES.items() if engine.is_default)
_LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "ultracode")


def named(word: str) -> EngineName | None:
    """An engine may also go by the name of its program."""
    return next((name for name, each in ENGINES.items() if word and word in (name, each.program)), None)


def clamp(engine: EngineName, level: str) -> str:
    """The nearest level that the engine has, or "" (its default) if it has none or `level` is unknown."""
    return nearest(ENGINES[engine].levels, level)


def nearest(ladder: tuple[str, ...], level: str) -> str:
    if not ladder or level not in _LEVELS:
        return ""
    return next((rung for rung in _LEVELS[_LEVELS.index(level) :: -1] if rung in ladder), ladder[0])


def install_hint(engine: EngineName) -> str:
    return ENGINES[engine].install_hint


def program_name(target: EngineChoice, env: Mapping[str, str]) -> str:
    engine = ENGINES[target.engine]
    return (env.get(engine.override) or engine.program) if engine.program else "".join(target.command[:1])


def locate(target: EngineChoice, env: Mapping[str, str], cwd: Path = Path()) -> str | None:
    """The absolute path of the target's program. A `command:` such as `./agent` starts from `cwd`."""
    engine, name = ENGINES[target.engine], program_name(target, env)
    if name.startswith("~/"):
        name = str(home(env) / name[2:])
    elif not engine.program and os.sep in name:
        name = str(cwd.absolute() / name)
    folders = os.get_exec_path(env) + [str(home(env) / engine.also_in)] * bool(engine.also_in)
    found = shutil.which(name, path=os.pathsep.join(folders))
    return str(Path(found).absolute()) if found else None
