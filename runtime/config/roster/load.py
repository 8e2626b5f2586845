"""From the roster file to agents that are ready to run."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from runtime.base.errors import ImpError
from runtime.base.yamlfile import BOM, YamlFile, read_text
from runtime.config import templates
from runtime.config.roster.agent import Agent, level_for
from runtime.config.roster.found import best_engines, known_engines
from runtime.config.roster.models import Choice, RosterFile
from runtime.config.roster.roster_text import roster_text
from runtime.config.roster.validate import fault, suggestion, validate
from runtime.engines.catalog import DEFAULT, ENGINES
from runtime.engines.events import EngineChoice, EngineName
from runtime.project import ROSTER, Project

_parsed = lru_cache(maxsize=4)(YamlFile)  # a run reads the roster several times before its agent starts


@dataclass(frozen=True)
class Roster:
    settings: RosterFile
    agents: dict[str, Agent]

    def digest(self) -> str:
        return hashlib.sha256(ascii(self).encode()).hexdigest()

    def agent(self, name: str) -> Agent:
        name = name.lower()
        if name not in self.agents:
            hint = suggestion(name, self.agents, cutoff=0.7) or " Add one under `agents:`."
            raise ImpError(f"{ROSTER} has no agent named `{name}`.{hint}")
        return self.agents[name]


def roster_source(project: Project) -> str:
    """The project's roster, or else one for the engines on this machine."""
    if os.path.lexists(project.roster):
        return read_text(project.roster, ROSTER)
    return roster_text(best_engines(known_engines()), {})


def read_roster(project: Project) -> YamlFile:
    return _parsed(project.roster, ROSTER, roster_source(project))


def load_roster(project: Project) -> Roster:
    return resolve(read_roster(project), lambda path: read_text(project.root / path, path))


def resolve(file: YamlFile, read_prompt: Callable[[str], str]) -> Roster:
    settings = validate(file, RosterFile)
    agents: dict[str, Agent] = {}
    for index, entry in enumerate(settings.agents):
        name = entry.name.lower()
        if name in agents:
            raise fault(file, ["agents", index, "name"], f"a second agent is named `{name}`. Rename one.")
        agents[name] = _agent(file, settings, index, read_prompt)
    return Roster(settings, agents)


def _agent(file: YamlFile, settings: RosterFile, index: int, read_prompt: Callable[[str], str]) -> Agent:
    entry, defaults = settings.agents[index], settings.defaults
    name, root = entry.name.lower(), file.path.parents[1]

    def inherited(key: str) -> Any:
        return _first(key, [entry, defaults])

    def template(part: str, built_in: str) -> str:
        path: str | None = getattr(entry.prompt_engineering, part)
        if path is None:
            return templates.source(root, f"roles/{built_in}")
        try:
            return read_prompt(path).removeprefix(BOM).replace("\r\n", "\n")
        except OSError as error:
            problem = (
                f"cannot read {path}: {error.strerror}. Mend it, or drop the key for the built-in prompt."
            )
        except ImpError as error:
            problem = str(error)
        raise fault(file, ["agents", index, "prompt_engineering", part], problem)

    chain = [_target([entry, defaults])]
    # Defaults that name no engine are meant for the agents' own, not for whatever a fallback names.
    shared = defaults.model_copy(update={"coding_agent": defaults.coding_agent or chain[0].engine})
    chain += [_target([choice, entry, shared]) for choice in inherited("fallbacks") or ()]
    for position, target in enumerate(chain):
        if not (ENGINES[target.engine].program or target.command):
            place: list[str | int] = ["fallbacks", position - 1] if position else []
            problem = f"the `{target.engine}` engine needs a program, as in `command: [my-agent, --yes]`."
            raise fault(file, ["agents", index, *place, "command"], problem)
    role = name if name != "user" and (templates.BUILT_IN / f"roles/{name}.md").is_file() else "any"
    return Agent(
        name=name,
        chain=tuple(chain),
        system=template("system", role),
        template=template("user", "user"),
        writes=None if inherited("writes") is None else tuple(inherited("writes")),
        tools=tuple(inherited("tools") or ()),
        extensions=tuple(inherited("harness_engineering") or ()),
        overrides=entry.phase_overrides,
    )


def _target(layers: Sequence[Choice]) -> EngineChoice:
    engine: EngineName = _first("coding_agent", layers) or DEFAULT
    # A model's name means nothing to another engine, so it is only inherited along with the engine.
    same_engine = [
        layer for at, layer in enumerate(layers) if (_first("coding_agent", layers[at:]) or engine) == engine
    ]
    # Nor is a `command:` that was written for another engine.
    commands = [
        layer for layer in layers if layer in same_engine or ENGINES[layer.coding_agent or DEFAULT].program
    ]
    return EngineChoice(
        engine=engine,
        model=_first("model", same_engine) or "",
        level=level_for(engine, *layers),
        billing=_first("billing", layers) or "subscription",
        command=() if ENGINES[engine].program else tuple(_first("command", commands) or ()),
    )


def _first(key: str, layers: Sequence[Choice]) -> Any:
    return next((value for layer in layers if (value := getattr(layer, key)) is not None), None)
