"""What a conversation's engine is started with."""

import os
import sys
from pathlib import Path

from runtime.base.assets import asset
from runtime.base.errors import UsageError
from runtime.base.files import private_dir
from runtime.base.processes.executor import Executor
from runtime.base.text import listing
from runtime.chat import trust
from runtime.config.harness.packaged import packaged, skills_text
from runtime.config.own_server import GUARDED, own_server
from runtime.config.settings import ChatSettings, machine_settings
from runtime.engines import catalog
from runtime.engines.catalog import ENGINES
from runtime.engines.descriptor import Engine, home
from runtime.engines.events import EngineChoice, Request, Timeouts
from runtime.engines.host import Status
from runtime.engines.session import Command, EngineError
from runtime.forges.catalog import TOKENS
from runtime.git.home import home_of
from runtime.project import Project

TOKEN_VARIABLE = "IMP_SERVE_TOKEN"
# Those that can be made to ask before they use a tool.
CHATTING = {name: engine for name, engine in ENGINES.items() if engine.guarded != "never"}


def engine_named(word: str) -> Engine:
    if (name := catalog.named(word.lower()) or "") not in CHATTING:
        raise UsageError(f"Chat cannot talk to `{word}`. It talks to {listing(list(CHATTING), 20)}.")
    return CHATTING[name]


def choice(settings: ChatSettings, status: Status) -> EngineChoice:
    command = () if ENGINES[status.engine].program else tuple(settings.command)
    return EngineChoice(status.engine, status.model, status.thinking, settings.billing, command)


def program(engine: str = "") -> str:
    settings = machine_settings().chat
    target = choice(settings, Status("", engine=engine_named(engine or settings.engine).name))
    if path := catalog.locate(target, os.environ):
        return path
    name, hint = catalog.program_name(target, os.environ), catalog.install_hint(target.engine)
    raise EngineError(f"The program `{name}` was not found. {hint} Or choose another engine.")


def plan_request(project: Project, status: Status) -> Request:
    program(status.engine)
    settings, engine, harness = machine_settings().chat, ENGINES[status.engine], packaged(status.engine)
    # With the server's token, the agent could approve its own calls.
    env = {name: value for name, value in os.environ.items() if name not in {TOKEN_VARIABLE, *TOKENS}}
    env[GUARDED] = "1"
    env["PATH"] = os.pathsep.join(
        [*os.get_exec_path(), os.path.dirname(sys.executable)]
    )  # prompts call `imp`
    has_loader = harness.loader.is_file()
    return Request(
        target=choice(settings, status),
        system=asset("chat/note").strip() + skills_text(engine.name, project.root),
        prompt="",
        executor=Executor(project.root, env),
        folder=private_dir(home_of(project) / "chat" / engine.name),
        extensions=[str(harness.loader)] * has_loader,
        skills=[harness.root] if has_loader else sorted(harness.skills.glob("*/")),
        timeouts=Timeouts(silent=0),
        mcp=[own_server({GUARDED: "1"})] * settings.knowledge,
        trusts=trust.engine_trusts(project, engine.name),
    )


def skill_places(engine: Engine, commands: list[Command], root: Path) -> list[Path]:
    """The folders of imp's skills and the user's. A project's own get no way out of it."""
    files = [Path(command.path) for command in commands if command.source == "skill"]
    real = [file.resolve() for file in files if not file.is_relative_to(root)]
    usual = [home(os.environ) / ".agents", *([engine.state.path(os.environ)] if engine.state else [])]
    return [
        *(file.parent if file.name == "SKILL.md" else file for file in real),
        *((folder / "skills").resolve() for folder in usual),
        *(packaged(engine.name, for_run).root for for_run in (False, True)),
    ]
