"""How a conversation's Pi is started."""

import json
import os
import re
import sys
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.chat import trust
from runtime.chat.knowledge.registration import server_command
from runtime.chat.paths import is_secret, pi_folder
from runtime.chat.transcripts import terminal
from runtime.chat.transcripts.lines import opening
from runtime.config.harness.packaged import packaged
from runtime.config.settings import machine_settings
from runtime.engines.fields import Json
from runtime.engines.pi.rpc import Launch, PiError
from runtime.project import Project

ASSETS = Path(__file__).parents[1] / "assets" / "chat"
TOKEN_VARIABLE = "IMP_SERVE_TOKEN"

_TEXTS = {
    "--system-prompt": [".pi/SYSTEM.md"],
    "--append-system-prompt": [".pi/APPEND_SYSTEM.md"],
    "--prompt-template": [".pi/prompts/*.md"],
    "--skill": [".pi/skills/**/SKILL.md", ".agents/skills/**/SKILL.md"],
}


def program() -> str:
    try:
        return terminal.find("pi")
    except ImpError as error:
        raise PiError(str(error)) from None


def plan_launch(project: Project, options: list[str]) -> Launch:
    argv = [program(), "--mode", "rpc", "-e", str(ASSETS / "guard.ts"), *options]
    argv += ["--approve"] if trust.is_trusted(project) else ["--no-approve", *_without_code(project.root)]
    harness = packaged("pi")
    # The guard lets Pi read a skill's folder. This skill's holds all the files that the commands refer to.
    argv += ["-e", str(harness.loader), "--skill", str(harness.root / "SKILL.md")]
    # With the server's token, the agent could approve its own calls.
    env = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
    env["PATH"] = os.pathsep.join(
        [*os.get_exec_path(), os.path.dirname(sys.executable)]
    )  # prompts call `imp`
    env["IMP_CHAT_MCP"] = json.dumps(server_command() if machine_settings().chat.knowledge else [])
    return Launch(argv, project.root, env)


def _without_code(root: Path) -> list[str]:
    """Words run nothing and cannot move the guard, so like AGENTS.md they need no trust."""
    options = []
    for flag, patterns in _TEXTS.items():
        for path in sorted(path for pattern in patterns for path in root.glob(pattern)):
            if path.is_file() and path.resolve().is_relative_to(root) and not is_secret(path.resolve()):
                options += [flag, str(path)]
    settings = root / ".pi" / "settings.json"
    if settings.is_file() and Json.parse(opening(settings))["sessionDir"]:
        # The one setting that Pi takes from a project before it is trusted.
        usual = pi_folder() / "sessions" / f"--{re.sub(r'[/:]', '-', str(root)[1:])}--"
        options += ["--session-dir", os.environ.get("PI_CODING_AGENT_SESSION_DIR") or str(usual)]
    return options
