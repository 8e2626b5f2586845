"""The skills, CLI and MCP server of each technology in the stack, and imp's own server. Each is asked for."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from runtime.base.errors import UsageError
from runtime.base.files import remove
from runtime.base.program import OWN_NAME
from runtime.chat.knowledge import registration
from runtime.config.detect.manifests import text_of
from runtime.engines.pi.engine import PI
from runtime.plan.records.checkpoints import has_screens
from runtime.plan.stack.catalog import LATER, NONE, Stack, technologies_of
from runtime.setup.harness import browser
from runtime.setup.harness.pi_packages import PACKAGES, configured, pi_program
from runtime.setup.install import merging
from runtime.setup.install.actions import Job, Run
from runtime.setup.install.agent_files import locked_skills
from runtime.setup.install.preview import Preview, Unusable

KINDS = {"skills": "skills", "cli": "CLI", "mcp": "MCP server"}
MCP_FILES = (".mcp.json", ".cursor/mcp.json", ".pi/mcp.json")  # Claude Code's, Cursor's and Pi's
OWN = "imp"


class Tool(NamedTuple):
    technology: str
    kind: str
    title: str
    is_there: bool
    argv: Sequence[str] = ()
    servers: Mapping[str, dict[str, Any]] = {}  # its entry in each file

    @property
    def name(self) -> str:
        return f"{self.technology}:{self.kind}"

    @property
    def is_outside(self) -> bool:
        """Whether it is installed on the machine, and not in the project."""
        return bool(self.argv) and self.kind != "skills"

    def is_among(self, names: Sequence[str]) -> bool:
        """By its own name, its technology, its kind, or `all`."""
        return not {self.name, self.technology, self.kind, "all"}.isdisjoint(names)

    @property
    def effect(self) -> str:
        if server := self.servers.get(MCP_FILES[0]):
            target = server.get("url") or shlex.join([server["command"], *server["args"]])
            return f"Adds `{target}` to {', '.join(MCP_FILES)}. Your agents connect to it when they start."
        where = "on this machine, outside the project" if self.is_outside else "into the project"
        return f"Downloads and installs {where}: `{shlex.join(self.argv)}`"


class AddSkills(Run):
    """The `skills` program replaces a skill of the same name without asking, so the user's is put back."""

    async def do(self, job: Job) -> None:
        root, saved = job.project.root, {}
        for file in (
            file for top in (".agents", ".claude") for file in root.glob(f"{top}/skills/*/SKILL.md")
        ):
            if not (skill := file.parent).is_symlink():
                saved[skill] = job.backup_of(f"before-skills/{skill.relative_to(root)}")
                if not saved[skill].exists():
                    shutil.copytree(skill, saved[skill], symlinks=True)
        await super().do(job)
        for skill, copy in saved.items():
            if skill.is_symlink() or text_of(skill / "SKILL.md") != text_of(copy / "SKILL.md"):
                remove(skill)
                shutil.copytree(copy, skill, symlinks=True)


def offers(preview: Preview, stack: Stack, asked: Sequence[str] = ()) -> list[Tool]:
    found, sources = [], locked_skills(preview).values()
    for name, entry in technologies_of(stack).items():
        titles = {kind: f"{entry.label} {words}" for kind, words in KINDS.items()}
        if skills := entry.skills:
            argv = ["npx", "-y", "skills", "add", skills.source, "-y"]
            argv += [*["--skill"] * bool(skills.names), *skills.names, "--agent", "claude-code", "cursor"]
            found.append(Tool(name, "skills", titles["skills"], skills.source in sources, argv))
        if (cli := entry.cli) and cli.install:
            found.append(Tool(name, "cli", titles["cli"], bool(shutil.which(cli.program)), cli.install))
        if entry.mcp:
            server = {"type": "http" if "url" in entry.mcp else "stdio", **entry.mcp}
            found.append(_server(preview, name, titles["mcp"], dict.fromkeys(MCP_FILES, server)))
    own = {path: settings["mcpServers"][OWN] for path, settings in registration.settings().items()}
    return [*found, _server(preview, OWN, "imp's docs and memory", own), *_equipment(preview, stack, asked)]


def _equipment(preview: Preview, stack: Stack, asked: Sequence[str]) -> Iterator[Tool]:
    """What the harness's commands work with: Pi's packages where there is a Pi, and a browser for screens."""
    if pi := pi_program():
        for kind, package in PACKAGES.items():
            argv = [PI.program if pi == shutil.which(PI.program) else pi, "install", package.source]
            yield Tool(PI.name, kind, package.title, bool(configured(package.name, preview.root)), argv)
    decided = {layer: choice for layer, choice in stack.items() if choice not in (LATER, NONE)}
    # Pages that a backend renders show in no layer, so it can always be asked for by name.
    if has_screens(decided) or any(name.partition(":")[0] == browser.NAME for name in asked):
        is_there = browser.has_playwright(preview.root, os.environ)
        yield Tool(browser.NAME, "cli", "Playwright", is_there, browser.INSTALL)
        yield _server(preview, browser.NAME, "A browser for /test-ui", browser.servers())


def picked(tools: Sequence[Tool], names: Sequence[str]) -> list[Tool]:
    for name in names:
        if name.partition(":")[0] == PI.name and not pi_program():
            raise UsageError("--with: Pi is not installed. Install it first, or leave `pi` out.")
        if name not in (*KINDS, "all") and not any(tool.is_among([name]) for tool in tools):
            known = ", ".join([*(tool.name for tool in tools), *KINDS, "all"])
            raise UsageError(f"--with: this stack offers no `{name}`. Give any of {known}.")
    return [tool for tool in tools if tool.is_among(names)]


def put(preview: Preview, tool: Tool) -> None:
    if tool.argv:
        preview.add(Run.of(tool.argv, "outside the project") if tool.is_outside else AddSkills.of(tool.argv))
    for path, server in tool.servers.items():
        with preview.sparing(path):
            text = preview.read(path)
            if tool.technology not in servers_in(preview, path):  # a merge would add to the user's own `args`
                settings = merging.merged(
                    merging.settings_in(text), {"mcpServers": {tool.technology: server}}
                )
                preview.write(path, merging.with_settings(text, settings), tool.title)


def renew_own_server(preview: Preview) -> None:
    """Before 0.3.0 it was registered as `imp`, which may be impactus's."""
    for path in outdated_servers(preview):
        with preview.sparing(path):
            settings = merging.settings_in(text := preview.read(path))
            settings["mcpServers"][OWN]["command"] = OWN_NAME
            preview.write(path, merging.with_settings(text, settings), f"imp's server is `{OWN_NAME} mcp`")


def outdated_servers(preview: Preview) -> list[str]:
    entries = {path: servers_in(preview, path).get(OWN) for path in MCP_FILES}
    return [path for path, own in entries.items() if isinstance(own, dict) and own.get("command") == "imp"]


def _server(preview: Preview, name: str, title: str, servers: Mapping[str, dict[str, Any]]) -> Tool:
    return Tool(
        name, "mcp", title, all(name in servers_in(preview, path) for path in servers), servers=servers
    )


def servers_in(preview: Preview, path: str) -> dict[str, Any]:
    with suppress(Unusable):
        servers = merging.settings_in(preview.read(path)).get("mcpServers")
        return servers if isinstance(servers, dict) else {}
    return {}
