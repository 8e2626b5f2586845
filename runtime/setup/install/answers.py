"""All that the wizard asks. Each answer is also a flag of `imp init`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from runtime.base.errors import UsageError
from runtime.config.commands import COMMANDS
from runtime.engines.catalog import FINDABLE, named
from runtime.engines.events import EngineName
from runtime.plan.stack import choices
from runtime.plan.stack.catalog import LAYERS, RECOMMENDED
from runtime.setup.templates.source import Source

Start = Literal["existing", "choose", "later", "template"]
Harness = list[EngineName] | Literal["none"]  # an empty list is only the part that all engines share

_SHORTCUTS: dict[str, Start] = {
    **dict.fromkeys(("recommended", "recomendada", "custom", "propria"), "choose"),
    **dict.fromkeys(("later", "depois"), "later"),
    "existing": "existing",
}


class Answers(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    root: Path
    start: Start | None = None  # None: whichever suits the folder
    stack: dict[str, str] = {}
    tools: list[str] = []
    checks: dict[str, str] = {}
    engines: list[EngineName] = []  # empty: those that are logged in
    llm: list[str] = []
    harness: Harness | None = None  # None: whichever suits the folder
    agent_files: Literal["add", "replace"] = "add"
    impactus: Literal["keep", "replace"] = "keep"
    git: bool = True
    commit: bool = False
    template: Source | None = None
    preset: str = ""
    addons: list[str] = []  # each is LIST or GROUP=LIST
    install: bool = True  # the template's packages
    services: list[str] = []
    keys_file: Path | None = None
    keys: dict[str, str] = Field(
        default={}, exclude=True, repr=False
    )  # typed ones are never saved with these

    def but(self, **changes: Any) -> "Answers":
        return self.model_copy(update=changes)

    def command_line(self, folder: str) -> str:
        source = self.template or Source(place="")
        words = {
            "--template": source.place,
            "--template-ref": source.ref,
            "--api": source.api,
            "--preset": self.preset,
        }
        harness = ",".join(self.harness) if isinstance(self.harness, list) else self.harness
        pairs = [
            *[("--start", self.start)] * bool(self.start and not self.template),
            *((flag, word) for flag, word in words.items() if word),
            *(("--addons", names) for names in self.addons),
            *[("--no-install",)] * (not self.install),
            *[("--stack", choices.spell(self.stack))] * bool(self.stack),
            *[("--with", ",".join(self.tools))] * bool(self.tools),
            *[("--services", ",".join(self.services))] * bool(self.services),
            *[("--keys", self.keys_file or "FILE")] * bool(self.keys_file or self.keys),
            *(("--check", f"{name}={command}") for name, command in self.checks.items()),
            *(("--engine", engine) for engine in self.engines),
            *(("--llm", spec) for spec in self.llm),
            *[("--harness", harness)] * bool(harness),
            *[("--agent-files", "replace")] * (self.agent_files == "replace"),
            *[("--impactus", "replace")] * (self.impactus == "replace"),
            *[("--no-git",)] * (not self.git),
            *[("--commit",)] * self.commit,
        ]
        return shlex.join(["imp", "init", folder, "--yes", *(str(word) for pair in pairs for word in pair)])


def stack_flags(start: Start | None, values: Sequence[str]) -> dict[str, Any]:
    """The answers in `--start` and in each `--stack`."""
    preset: dict[str, str] = {}
    for word in (value.strip().lower() for value in values if "=" not in value):
        if word not in _SHORTCUTS:
            raise UsageError(
                f"--stack `{word}` is unknown. Give recommended, existing, later, "
                f"or LAYER=OPTION for any of {', '.join(LAYERS)}."
            )
        if start not in (None, _SHORTCUTS[word]):
            raise UsageError(f"--stack {word} does not go with the start `{start}`. Give one of them.")
        start, preset = _SHORTCUTS[word], RECOMMENDED if word.startswith("recom") else preset
    pairs = ",".join(value for value in values if "=" in value)
    stack = preset | (choices.parse(pairs) if pairs else {})
    if start == "later" and stack:
        raise UsageError("Either decide the stack later or name its layers. Layers you leave out stay open.")
    return {"start": start, "stack": stack} if start or stack else {}


def harness_flags(names: Sequence[str]) -> Harness | None:
    """An engine may also go by the name of its program."""
    words = {named(name) or name for name in names}
    if words == {"none"}:
        return "none"
    if unknown := sorted(words - {*FINDABLE, "all"}):
        raise UsageError(
            f"--harness: `{unknown[0]}` is no engine. Give any of {', '.join(FINDABLE)}; or all or none."
        )
    return [engine for engine in FINDABLE if {engine, "all"} & words] or None


def check_flags(values: Sequence[str]) -> dict[str, str]:
    checks = {}
    for name, equals, command in (value.partition("=") for value in values):
        if not equals or name.strip().lower() not in COMMANDS:
            raise UsageError(f"--check takes NAME=COMMAND, where NAME is one of {', '.join(COMMANDS)}.")
        checks[name.strip().lower()] = command.strip()
    return checks
