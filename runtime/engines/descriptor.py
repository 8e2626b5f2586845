"""All that the rest of imp knows about an engine. Each folder's `engine.py` fills one in."""

import json
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from runtime.base.program import LINK_FOLDER, OWN_NAME
from runtime.engines.events import EngineChoice, Request

if TYPE_CHECKING:
    from runtime.base.processes.child import Finished
    from runtime.engines.session import Session

Env = Mapping[str, str]

_XDG = {".config": "XDG_CONFIG_HOME", ".local/share": "XDG_DATA_HOME", ".local/state": "XDG_STATE_HOME"}


def home(env: Env) -> Path:
    return Path(env.get("HOME") or Path.home())


def in_home(name: str, env: Env) -> Path:
    """A path below the home folder, or where an XDG variable has moved it."""
    for folder, variable in _XDG.items():
        if name.startswith(f"{folder}/") and env.get(variable):
            return Path(env[variable], name.removeprefix(f"{folder}/"))
    return home(env) / name


class State(NamedTuple):
    """Where an engine keeps its sessions and logins, and which files there are the user's settings."""

    folder: str  # below the home folder
    variable: str = ""  # that moves it, with `/NAME` after it if it names the folder above
    settings: tuple[str, ...] = ()  # these can make the engine run a program, also outside a run
    also: tuple[str, ...] = ()  # more folders that it writes

    def path(self, env: Env) -> Path:
        variable, _, below = self.variable.partition("/")
        if not (named := env.get(variable)):
            return in_home(self.folder, env)
        return (home(env) / named[2:] if named.startswith("~/") else Path(named)) / below


@dataclass(frozen=True)
class Model:
    name: str
    note: str = ""
    levels: tuple[str, ...] = ()  # empty: all that its engine has


class Installed(NamedTuple):
    """An engine's program, for questions that call no model."""

    program: str
    env: Env

    async def ask(self, *args: str) -> "Finished":
        from runtime.base.processes.child import capture  # asyncio is slow to load, and a hook needs none

        return await capture([self.program, *args], cwd=Path(), env=self.env, timeout=20)


_GUARD_IS_OFF = f"imp did not answer, so its guard is off. Install it, or run {OWN_NAME} update here."


class Folders(NamedTuple):
    """Where an engine looks. One that takes no commands has no use for the specialists that they call."""

    skills: str = ".agents/skills"
    commands: str = ""
    agents: str = ""


class Hooks(NamedTuple):
    """How an engine asks `imp hook NAME` about a tool call."""

    name: str
    refusal: Callable[[str], dict[str, Any]]  # the answer that blocks the call, for this reason
    root_variable: str = ""  # names the project, if the hook may run in another folder
    guards_protected: bool = False  # it also refuses a change to the roster's protected files
    no_objection: str = "{}"  # the answer otherwise, as JSON
    warning_key: str = ""  # where that answer takes a message for the user


def hook_line(hooks: Hooks, is_warned: bool = False) -> str:
    """A run's own agents meet no objection. If imp is missing or fails, the call goes ahead with a warning.

    `is_warned`: the session's start has said so if imp is missing, as it may be for a team mate.
    """
    warning = {**json.loads(hooks.no_objection), hooks.warning_key: _GUARD_IS_OFF}
    passing, warn = f"echo '{hooks.no_objection}'", f"echo '{json.dumps(warning)}'"
    ask = f'PATH="$PATH:$HOME/{LINK_FOLDER}" {OWN_NAME} hook {hooks.name} 2>/dev/null'
    otherwise = f"{{ [ $? = 127 ] && {passing} || {warn}; }}" if is_warned else warn
    return f'[ -n "$FIA_FDA_RUN" ] && {passing} || {ask} || {otherwise}'


def command_file(front: Mapping[str, str], body: str, stands_for: str = "") -> str:
    """A slash command as a file. `stands_for` is its other name, if it has one that no engine has taken."""
    lines = "".join(f"{key}: {value}\n" for key, value in front.items())
    return f"---\n{lines}---\n\n{body}"


def specialist_file(front: Mapping[str, str], body: str) -> str:
    """As Claude Code reads one, which is also the form of the sources."""
    return command_file(front, body)


@dataclass(frozen=True)
class Harness:
    """The form in which an engine reads imp's skills, commands and guard."""

    folders: Folders = field(default_factory=Folders)
    extensions: str = ""  # the folder for the guard, where that is an extension
    instructions: str = ""  # its own file beside AGENTS.md
    settings: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # by JSON file, what to merge in
    hooks: Hooks | None = None
    command_file: Callable[[Mapping[str, str], str, str], str] = command_file
    specialist_file: Callable[[Mapping[str, str], str], str] = specialist_file
    # How a run's agent gets skills: named in its system text, all as one plugin, or each as a folder.
    takes_skills: Literal["text", "plugin", "folders"] = "text"


class History(NamedTuple):
    """An engine's own session files, which imp can show and hand back to it."""

    # The files that may be of the project at a root, or with True of any. The folder named inside decides.
    files: Callable[[Path, Env, bool], Iterable[Path]]
    reader: str  # of a row, as MODULE:NAME
    resume: Callable[[Path, str], list[str]]  # the arguments that go on with a session, by its file and id
    is_by_project: bool = True  # where a file lies already says whose it is


def files_by_project(store: Path, root: Path, everywhere: bool) -> Iterator[Path]:
    """Engines name a folder after the project's path, cut short and with their own rules for punctuation."""
    prefix = "" if everywhere else _letters(str(root))[:80]
    for folder in store.glob("*"):
        if _letters(folder.name).startswith(prefix):
            yield from folder.glob("*.jsonl")


def _letters(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", name)


async def _no_telling(installed: Installed, target: EngineChoice) -> bool | None:
    return None


async def _no_list(installed: Installed) -> Iterable[Model]:
    return ()


@dataclass(frozen=True)
class Engine:
    name: str  # as `coding_agent:` has it
    driver: str = field(kw_only=True)  # its Session, or its Adapter for a ProcessSession, as MODULE:NAME
    program: str = ""  # empty: the agent's `command:`. Its name in capitals and _PATH overrides it.
    about: str = ""  # of an engine without a program of its own: what the `command:` must be
    also_in: str = ""  # a folder below home that is searched after PATH
    install: str = ""  # how, as the start of a sentence
    upgrade: str = ""  # the command, if it is not `PROGRAM update`
    state: State | None = None
    history: History | None = None
    harness: Harness = field(default_factory=Harness)
    # How a chat's guard gets its say: not at all, when the engine asks, or from inside, where it also
    # chooses the tools, adds to the system text and sifts searches.
    guarded: Literal["never", "asking", "inside"] = "asking"
    code: tuple[str, ...] = ()  # a project's files and folders that make it run programs, if it trusts them

    login: str = ""  # how, as a sentence
    logged_in: Callable[[Installed, EngineChoice], Awaitable[bool | None]] = _no_telling
    has_providers: bool = False  # its models are PROVIDER/ID, with a login for each provider
    keys: tuple[str, ...] = ()  # variables that pay per token, and beat its subscription
    stand_in_keys: Mapping[str, str] = field(default_factory=dict)  # by key, the one that fills it if unset
    billed_apart: tuple[str, str] | None = None  # a pattern of models that no plan covers here, and why

    levels: tuple[str, ...] = ()
    level_key: Literal["effort", "thinking"] = "effort"
    models: Callable[[Installed], Awaitable[Iterable[Model]]] = _no_list
    aliases: tuple[Model, ...] = ()  # models that it is known to have, installed or not
    families: str = ""  # a pattern for the start of those models' names that `--llm` sends here
    roster_models: tuple[str, str] = ("", "")  # for a new roster's deep thinkers, and for its other agents
    is_default: bool = False  # for an agent that names no engine

    def open(self, request: Request) -> "Session":
        """A new session, or the one that the request names. It starts nothing."""
        # Only now, so that knowing of an engine loads none of its code.
        from runtime.engines.send import ProcessSession
        from runtime.engines.session import Session

        driver = resolve_name(self.driver)
        session: Session = driver(request) if issubclass(driver, Session) else ProcessSession(driver, request)
        return session

    @property
    def title(self) -> str:
        return (self.program or "the agent").capitalize()

    @property
    def override(self) -> str:
        return f"{self.program.upper().replace('-', '_')}_PATH"

    @property
    def install_hint(self) -> str:
        if self.program:
            return f"{self.install}, or set {self.override}."
        return "Set the agent's `command:` to an executable file or a program on PATH."
