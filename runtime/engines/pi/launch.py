"""Pi's arguments, for a run and for a chat."""

import json
import re
from dataclasses import replace
from pathlib import Path

from runtime.base.assets import ASSETS
from runtime.engines.adapter import Launch, option
from runtime.engines.catalog import clamp
from runtime.engines.events import Request
from runtime.engines.fields import Json
from runtime.engines.host import Status
from runtime.engines.pi.engine import STATE

_SKILLS = {"--skill": [".pi/skills/**/SKILL.md", ".agents/skills/**/SKILL.md"]}
_PROMPTS = {
    "--system-prompt": [".pi/SYSTEM.md"],
    "--append-system-prompt": [".pi/APPEND_SYSTEM.md"],
    "--prompt-template": [".pi/prompts/*.md"],
}
# Of pi-subagents. Its children would work where neither a run's budget nor a chat's guard sees them.
_DELEGATING = ("subagent", "subagents_enable", "subagent_supervisor", "contact_supervisor", "bg_wait")


def for_run(request: Request, file: str, system_file: str) -> Launch:
    args = ["--session", file, *option("--model", request.target.model)]
    args += option("--thinking", clamp("pi", request.target.level))
    args += option("--append-system-prompt", system_file)
    request = replace(request, extensions=[*request.extensions, str(ASSETS / "engines" / "pi-desktop.js")])
    tools = [*request.tools]
    # A list hides the MCP tools that it does not name, unless it only adds to Pi's own or has `codemode`.
    if tools and not tools[0].startswith(("+", "-")) and "codemode" not in tools:
        tools += [f"mcp__{server.name}__*" for server in request.mcp]
    return _launch(request, [*args, *option("--tools", ",".join(tools))], _SKILLS)


def for_chat(request: Request, status: Status) -> Launch:
    """A saved session knows its own name, model and level."""
    args = ["-e", str(ASSETS / "chat" / "guard.ts")]
    if status.is_saved:
        args += ["--session", status.file]
    else:
        chosen = {"--session-id": status.session, "--model": status.model, "--thinking": status.thinking}
        args += [word for pair in {**chosen, "--name": status.name}.items() for word in option(*pair)]
    settings = request.cwd / ".pi" / "settings.json"
    if not request.trusts and settings.is_file() and Json.parse(settings.read_bytes())["sessionDir"]:
        # The one setting that Pi takes from a project before it is trusted.
        usual = STATE.path(request.env) / "sessions" / f"--{re.sub(r'[/:]', '-', str(request.cwd)[1:])}--"
        args += ["--session-dir", request.env.get("PI_CODING_AGENT_SESSION_DIR") or str(usual)]
    return _launch(request, args, _PROMPTS | _SKILLS)


def _launch(request: Request, args: list[str], words: dict[str, list[str]]) -> Launch:
    root = request.cwd.resolve()
    args = ["--mode", "rpc", *args, "--approve" if request.trusts else "--no-approve"]
    if not {"subagent", "+subagent"}.intersection(request.tools):
        args += ["--exclude-tools", ",".join(_DELEGATING)]
    # Words run nothing, so like AGENTS.md they need no trust. A link must not lead to another kind of file.
    for flag, patterns in () if request.trusts else words.items():
        for path in sorted(path for pattern in patterns for path in root.glob(pattern)):
            if path.is_file() and (real := path.resolve()).is_relative_to(root) and real.suffix == ".md":
                args += [flag, str(request.executor.seen_cwd / path.relative_to(root))]
    for skill in request.skills:
        args += [] if Path(skill).is_relative_to(request.cwd) else ["--skill", str(skill)]
    servers = {
        each.name: {"command": each.command[0], "args": each.command[1:], "env": {**each.env}}
        for each in request.mcp
    }
    for extension in [*request.extensions, *[str(ASSETS / "engines" / "pi-mcp.js")] * bool(servers)]:
        args += ["-e", extension]
    return Launch(args, env={"IMP_PI_MCP": json.dumps(servers)})
