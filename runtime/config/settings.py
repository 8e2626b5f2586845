"""Settings that come from more than one place: defaults, detection, this machine and the roster."""

import re
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from runtime.base.text import headline
from runtime.base.yamlfile import YamlFile
from runtime.config.commands import check_commands
from runtime.config.machine import machine_file
from runtime.config.roster.load import load_roster
from runtime.config.roster.models import Embeddings, Notify, NotifyTarget, RosterFile, Section, Word
from runtime.config.roster.validate import validate
from runtime.config.tools import Database, Fetch
from runtime.engines.catalog import DEFAULT
from runtime.engines.events import Billing
from runtime.project import ROSTER, Project

Tier = Literal["off", "readonly", "coding"]
Thinking = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
# The kind of each name that a rule may use.
TOOL_KINDS = {
    **dict.fromkeys(("read", "grep", "find", "ls"), "read"),
    **dict.fromkeys(("write", "edit"), "write"),
    "bash": "bash",
}


def _rule(rule: str) -> str:
    """A deny that could never match must not pass for one that holds."""
    tool, *pattern = rule.split(maxsplit=1) or [""]
    kind = TOOL_KINDS.get(tool.lower())
    if not re.fullmatch(r"[\w*-]+", tool) or (pattern and not kind):
        raise ValueError("write `read path`, `write path`, `bash command`, or only the name of a tool")
    if kind != "bash" and "".join(pattern).startswith(("~", "../")):
        raise ValueError("a rule's path starts at the top of the project; all outside it is refused anyway")
    return " ".join([kind or tool.lower(), *pattern]).strip()


Rule = Annotated[str, AfterValidator(_rule)]
Seconds = Annotated[float, Field(gt=0)]


class Rules(Section):
    allow: list[Rule] = []
    ask: list[Rule] = []
    deny: list[Rule] = []


class ChatSettings(Section):
    """Only the machine has these: a project's files must not be able to loosen them."""

    engine: str = DEFAULT
    command: list[str] = []  # for the engine `acp`
    billing: Word[Billing] = "subscription"
    tools: Word[Tier] = "coding"
    model: str = ""
    thinking: Word[Thinking] | None = None
    knowledge: bool = True  # the engine gets the tools of `imp mcp`
    rules: Rules = Rules()
    conversations: Annotated[int, Field(ge=1)] = 8
    answer_seconds: Seconds = 300
    tool_seconds: Seconds = 1200
    idle_seconds: Seconds = 600


def _keys(given: object) -> str:
    """One key, several with commas between them, or a list. YAML reads a digit as a number."""
    parts = given if isinstance(given, list) else [given] if given == "," else str(given).split(",")
    keys = ["comma" if key == "," else str(key).strip() for key in parts]
    if not isinstance(given, str | int | list) or not (keys and all(keys)):
        raise ValueError("name a key, as in `x`, `ctrl+x` or `f2`")
    return ",".join(key if len(key) == 1 else key.lower() for key in keys)


class MachineSettings(Section):
    chat: ChatSettings = ChatSettings()
    notify: Notify = Notify()
    embeddings: Embeddings | None = None
    databases: dict[str, Database] = {}
    fetch: Fetch = Fetch()
    bell: bool = False  # the cockpit rings the terminal's bell when a run ends
    keys: dict[str, Annotated[str, BeforeValidator(_keys)]] = {}  # the cockpit's, by the id of their action


class Setting(NamedTuple):
    key: str
    value: Any
    source: str


def machine_settings() -> MachineSettings:
    path = machine_file()
    return validate(YamlFile(path, str(path)), MachineSettings) if path.exists() else MachineSettings()


def project_settings(project: Project) -> RosterFile:
    return load_roster(project).settings if project.is_set_up else RosterFile()


def notify_settings(roster: RosterFile) -> Notify:
    """The project's keys over the machine's."""
    own = {key: getattr(roster.notify, key) for key in roster.notify.model_fields_set}
    return machine_settings().notify.model_copy(update=own)


def describe_target(target: NotifyTarget) -> str:
    """The rest of the URL is a secret."""
    try:
        return f"{target.kind} → {urlsplit(target.url).hostname or '?'}"
    except ValueError:
        return f"{target.kind} → ?"


def explain(project: Project) -> list[Setting]:
    """Every value in force, with where it comes from."""
    roster, machine = project_settings(project), machine_settings()
    found = []

    def add(prefix: str, section: Section, key: str, value: Any, otherwise: str = "default") -> None:
        found.append(
            Setting(f"{prefix}.{key}", value, ROSTER if key in section.model_fields_set else otherwise)
        )

    for key in ("relay", "session_rotation_context"):
        add("defaults", roster.defaults, key, getattr(roster.defaults, key))
    commands = check_commands(project, roster.checks)
    named = (each.command or each.url or each.ready or f"port {each.port}" for each in roster.checks.services)
    services = [headline(" ".join(name.split()), 60) for name in named]
    for key, value in (dict(roster.checks) | {"services": services}).items():
        add(
            "checks",
            roster.checks,
            key,
            commands.get(key, value),
            "detected" if key in commands else "default",
        )
    add("landing", roster.landing, "mode", roster.landing.mode)
    for key, value in roster.forge:
        add("forge", roster.forge, key, value)
    add("cluster", roster.cluster, "send", roster.cluster.send)
    for key, value in roster.stop:
        add("stop", roster.stop, key, value)
    for key, value in notify_settings(roster):
        shown = [describe_target(target) for target in value] if key == "targets" else value
        source = str(machine_file()) if key in machine.notify.model_fields_set else "default"
        add("notify", roster.notify, key, shown, source)
    for key, value in machine.chat.model_dump().items():
        source = str(machine_file()) if key in machine.chat.model_fields_set else "default"
        found.append(Setting(f"chat.{key}", value, source))
    found += [Setting(f"keys.{name}", keys, str(machine_file())) for name, keys in machine.keys.items()]
    source = str(machine_file()) if "bell" in machine.model_fields_set else "default"
    return [*found, Setting("bell", machine.bell, source)]
