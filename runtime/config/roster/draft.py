"""The roster with edits that are not saved yet. An edit gives a new draft, which is known to be valid."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import count
from typing import Any, Literal

from runtime.base.errors import ImpError, UsageError
from runtime.base.text import printable
from runtime.base.yamlfile import BOM, Location, YamlFile, read_text
from runtime.config.roster import rewrite
from runtime.config.roster.llm import retarget
from runtime.config.roster.load import Roster, resolve, roster_source
from runtime.config.roster.models import MOST_FALLBACKS, AgentEntry
from runtime.engines.catalog import ENGINES, clamp
from runtime.engines.events import EngineChoice
from runtime.project import ROSTER, Project

Prompt = Literal["system", "user"]

# Where a new key goes: below those that come before it here.
_ORDER = ("name", "<<", "coding_agent", "command", "model", "thinking", "effort", "billing", "purpose")


@dataclass(frozen=True)
class Draft:
    project: Project
    file: YamlFile
    roster: Roster
    found: Mapping[str, str | None]  # by path, each file as it was read; None if there was none
    prompts: Mapping[str, str]  # by path, the new text of prompt files

    @classmethod
    def open(cls, project: Project) -> "Draft":
        """Where the project has no roster yet, saving writes the one that it runs on."""
        text = roster_source(project)
        found = {ROSTER: text if project.is_set_up else None}
        return _resolved(project, YamlFile(project.roster, ROSTER, text), found, {})

    @property
    def changes(self) -> dict[str, str]:
        """The new text of each file that would change. The roster is last, since it names the others."""
        roster = BOM * (self.found[ROSTER] or "").startswith(BOM) + self.file.text
        used = {path for entry in self.roster.settings.agents for path in _prompt_paths(entry)}
        texts = {**{path: text for path, text in self.prompts.items() if path in used}, ROSTER: roster}
        return {path: text for path, text in texts.items() if text != self.found[path]}

    def entry(self, name: str) -> AgentEntry:
        """The agent as it is written, with nothing inherited."""
        return self.roster.settings.agents[self._index(name)]

    def set(self, location: Location, value: Any) -> "Draft":
        """Any key, such as `["checks", "test"]`. None unsets it."""
        return self._with(rewrite.set_value(self.file, location, value))

    def set_key(self, name: str, key: str, value: Any) -> "Draft":
        return self._with(_set(self.file, ["agents", self._index(name)], key, value))

    def set_writes(self, name: str, globs: Sequence[str] | None) -> "Draft":
        """None is anywhere, whatever `defaults` says."""
        if globs is None and self.roster.settings.defaults.writes is not None:
            globs = ["**"]
        return self.set_key(name, "writes", None if globs is None else list(globs))

    def add_agent(self, name: str, **keys: Any) -> "Draft":
        if name.lower() in self.roster.agents:
            raise ImpError(f"There is already an agent named `{name.lower()}`. Give another name.")
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ImpError("An agent's name is one word of letters, digits, `_`, `.` and `-`.")
        return self._with(rewrite.insert(self.file, ["agents"], {"name": name, **keys}))

    def remove_agent(self, name: str) -> "Draft":
        """Its prompt files stay."""
        return self._with(rewrite.remove(self.file, ["agents"], self._index(name)))

    def set_target(self, name: str, position: int, target: EngineChoice) -> "Draft":
        """Position 0 is the agent's own engine, and its fallbacks follow. The others stay as they are."""
        chain = self.roster.agent(name).chain
        if target.model != self._at(name, position).model:
            _check_model(target.model)
        draft = (self._own_fallbacks(name) if position else self)._aim(name, position, target)
        for at in range(1, len(chain)) if not position else ():
            # A fallback follows the agent's level and billing, but must not drift to another model.
            now = draft._at(name, at)
            kept = replace(chain[at], level=now.level, billing=now.billing)
            if kept != now:
                draft = draft._own_fallbacks(name)._aim(name, at, kept)
        return draft

    def adjust(self, name: str, position: int, was: EngineChoice, to: EngineChoice) -> "Draft":
        """Only what differs between the two, since the roster may have changed since `was` was read."""
        position = position and self.find_fallback(name, position, was)
        now = self._at(name, position)
        target = replace(
            now if _program(to) == _program(was) else to,
            level=(now if to.level == was.level else to).level,
            billing=(now if to.billing == was.billing else to).billing,
        )
        return self.set_target(name, position, target)

    def find_fallback(self, name: str, position: int, was: EngineChoice) -> int:
        """Where the fallback that was at `position` is now."""
        chain = self.roster.agent(name).chain
        found = [at for at in range(1, len(chain)) if _program(chain[at]) == _program(was)]
        if not found:
            raise ImpError(f"The {name} no longer has the fallback {was}.")
        return position if position in found else found[0]

    def set_model(self, name: str, choice: str, level: str = "") -> "Draft":
        """`choice` is `[ENGINE:]MODEL [LEVEL]`. A level that is kept is clamped; a given one must exist."""
        target, level_given = retarget(self._at(name, 0), choice, repr(choice))
        if level:
            target, level_given = replace(target, level=level.strip().lower()), True
        if level_given and target.level not in (ladder := ENGINES[target.engine].levels):
            has = f"It has {', '.join(ladder)}." if ladder else "It takes none."
            raise UsageError(f"{target.engine} has no level `{target.level}`. {has}")
        return self.set_target(name, 0, target)

    def add_fallback(self, name: str, target: EngineChoice) -> "Draft":
        position = len(self.roster.agent(name).chain)
        if position > MOST_FALLBACKS:
            raise ImpError(f"An agent has at most {MOST_FALLBACKS} fallbacks. Remove one first.")
        _check_model(target.model)
        draft = self._own_fallbacks(name)
        choice: dict[str, Any] = {"coding_agent": target.engine}
        choice |= {"command": list(target.command)} if target.command else {}
        draft = draft._with(rewrite.insert(draft.file, self._fallbacks(name), choice))
        return draft._aim(name, position, target)

    def remove_fallback(self, name: str, position: int) -> "Draft":
        self._at(name, position)
        draft = self._own_fallbacks(name)
        return draft._with(rewrite.remove(draft.file, self._fallbacks(name), position - 1))

    def move_fallback(self, name: str, position: int, step: Literal[-1, 1]) -> "Draft":
        first = min(position, position + step)
        if first < 1 or first + 1 >= len(self.roster.agent(name).chain):
            return self
        draft = self._own_fallbacks(name)
        return draft._with(rewrite.swap(draft.file, self._fallbacks(name), first - 1))

    def set_prompt_file(self, name: str, part: Prompt, path: str | None) -> "Draft":
        """None goes back to the built-in prompt, and leaves the file where it is."""
        paths = self.entry(name).prompt_engineering.model_dump(exclude_none=True) | {part: path}
        return self.set_key(name, "prompt_engineering", paths if any(paths.values()) else None)

    def set_prompt(self, name: str, part: Prompt, text: str) -> "Draft":
        """A prompt that is built in, or shared, gets a file of the agent's own."""
        path: str | None = getattr(self.entry(name).prompt_engineering, part)
        old = self.prompts.get(path) or self.found[path] or "" if path else ""
        text = _retyped(old, text)
        if text == old and path:
            return self
        root, agents = self.project.root, self.roster.settings.agents
        users = [(root / used).resolve() for entry in agents for used in _prompt_paths(entry)]
        if path and users.count((root / path).resolve()) == 1:
            return replace(self, prompts={**self.prompts, path: text})._with(self.file)
        folder = self.project.data / "prompt_engineering" / name.lower()
        files = (folder / f"{part}{f'-{number}' * (number > 1)}.md" for number in count(1))
        free = next(file for file in files if not os.path.lexists(file) and file.resolve() not in users)
        path = os.path.relpath(free, root)
        draft = replace(self, found={**self.found, path: None}, prompts={**self.prompts, path: text})
        return draft.set_prompt_file(name, part, path)

    def _with(self, file: YamlFile) -> "Draft":
        return _resolved(self.project, file, self.found, self.prompts)

    def _index(self, name: str) -> int:
        return list(self.roster.agents).index(self.roster.agent(name).name)

    def _at(self, name: str, position: int) -> EngineChoice:
        chain = self.roster.agent(name).chain
        if position >= len(chain):
            raise ImpError(f"The {name} has no fallback number {position}.")
        return chain[position]

    def _fallbacks(self, name: str) -> Location:
        return ["agents", self._index(name), "fallbacks"]

    def _own_fallbacks(self, name: str) -> "Draft":
        """A list that is inherited is copied first, so that the other agents keep theirs."""
        inherited = self.file.get("defaults", "fallbacks")
        is_inherited = inherited and self.entry(name).fallbacks is None
        return self.set_key(name, "fallbacks", inherited) if is_inherited else self

    def _aim(self, name: str, position: int, target: EngineChoice) -> "Draft":
        """Write only the keys whose value in force differs. Each is judged once the one before is written."""
        place: Location = (
            [*self._fallbacks(name), position - 1] if position else ["agents", self._index(name)]
        )
        draft, engine = self, target.engine

        def write(differs: Callable[[EngineChoice], bool], **keys: Any) -> None:
            nonlocal draft
            if differs(draft._at(name, position)):
                file = draft.file
                for key, value in keys.items():
                    file = _set(file, place, key, value)
                draft = draft._with(file)

        if target.command:
            write(lambda now: now.command != target.command, command=list(target.command))
        write(lambda now: now.engine != engine, coding_agent=engine)
        write(lambda now: now.model != target.model, model=target.model or None)
        write(lambda now: now.model != target.model, model="")  # else it would be inherited
        write(lambda now: now.billing != target.billing, billing=target.billing)
        level = clamp(engine, target.level)
        keys: dict[str, str] = {ENGINES[engine].level_key: level}
        write(
            lambda now: clamp(engine, now.level) != level,
            **(keys if level else {"thinking": None, "effort": None}),
        )
        return draft


def _resolved(
    project: Project, file: YamlFile, found: Mapping[str, str | None], prompts: Mapping[str, str]
) -> Draft:
    seen = dict(found)

    def read_prompt(path: str) -> str:
        if path not in seen:
            seen[path] = read_text(project.root / path, path)
        return prompts.get(path, seen[path] or "")

    return Draft(project, file, resolve(file, read_prompt), seen, prompts)


def _set(file: YamlFile, place: Location, key: str, value: Any) -> YamlFile:
    after: Sequence[str] = _ORDER[: _ORDER.index(key)] if key in _ORDER else ()
    return rewrite.set_value(file, [*place, key], value, after)


def _program(target: EngineChoice) -> tuple[object, ...]:
    return target.engine, target.model, target.command


def _retyped(old: str, new: str) -> str:
    """A line that was not edited keeps its bytes: its ending, and what an editor cannot show."""
    was, typed = (re.findall(r".*\n|.+", words) for words in (old.removeprefix(BOM), new))
    lines = [line.replace("\n", "\r\n") for line in typed] if "\r\n" in old else typed[:]
    for source, place, size in SequenceMatcher(None, [*map(printable, was)], typed).get_matching_blocks():
        lines[place : place + size] = was[source : source + size]
    return BOM * old.startswith(BOM) + "".join(lines)


def _prompt_paths(entry: AgentEntry) -> list[str]:
    return list(entry.prompt_engineering.model_dump(exclude_none=True).values())


def _check_model(model: str) -> None:
    if not re.fullmatch(r"(?:\w\S{0,199})?", model) or not model.isprintable():
        raise UsageError("A model's name is one word, as in `opus` or `openai-codex/gpt-5.5`.")
