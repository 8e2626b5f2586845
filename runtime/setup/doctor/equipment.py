"""Whether Pi has its subagents and web tools, and `/test-ui` its browser. No run needs any of them."""

import os
from collections.abc import Iterator
from contextlib import suppress

from runtime.base.errors import ImpError
from runtime.base.processes.executor import Executor
from runtime.plan.records import env
from runtime.plan.records.checkpoints import has_screens
from runtime.project import Project
from runtime.setup.doctor.findings import Finding, Section
from runtime.setup.harness import browser
from runtime.setup.harness.pi_packages import PACKAGES, configured, pi_program
from runtime.setup.install.preview import Preview
from runtime.setup.install.tools import servers_in
from runtime.workflows.qa.kit import browser_version

_ADAPTER = "pi-mcp-adapter"  # impactus installs it


async def equipment(project: Project) -> list[Section]:
    found = [*_packages(project), *await _browser(project)] if project.is_set_up else []
    return [Section("Equipment", found)] * bool(found)


def _packages(project: Project) -> Iterator[Finding]:
    if not pi_program():
        return
    for kind, package in PACKAGES.items():
        source = configured(package.name, project.root)
        if not source:
            yield Finding(package.name, "info", f"Not installed. Run `imp init --with pi:{kind}`.")
        elif source.startswith(f"npm:{package.name}") and source != package.source:
            fix = f"imp is tested with {package.version}: run `pi install {package.source}`."
            yield Finding(package.name, "info", f"Pi has {source}, and {fix}")
        else:
            yield Finding(package.name, "ok", source)
    if source := configured(_ADAPTER, project.root):
        said = "It turns off Pi's own MCP support, through which Pi gets imp's tools."
        yield Finding(_ADAPTER, "warn", f"{said} Run `pi remove {source}`.")


async def _browser(project: Project) -> list[Finding]:
    """One that is registered is started, since a browser that is there may still not run."""
    preview = Preview(project.root)
    entries = (servers_in(preview, path).get(browser.NAME) for path in browser.servers())
    if not any(isinstance(entry, dict) and "--browser" in str(entry.get("args")) for entry in entries):
        with suppress(ImpError):  # the plan's own finding names a stack that cannot be read
            if has_screens(env.choices(project.root)):
                return [Finding("browser", "info", "/test-ui has none. Run `imp init --with browser`.")]
        return []
    try:
        package = browser.playwright(project.root, os.environ)
        version = await browser_version(package, Executor(project.root, os.environ))
    except ImpError as error:
        return [Finding("browser", "warn", str(error))]
    return [Finding("browser", "ok", f"Chromium {version}")]
