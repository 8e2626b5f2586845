"""Which sandbox a project's programs get, and at what path they find the workspace."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from runtime.base.processes.caches import cache_rules
from runtime.base.processes.executor import Executor
from runtime.base.processes.sandbox import Kind, Rule, Sandbox
from runtime.base.processes.sandbox_trial import best_kind
from runtime.config.machine import cluster_key
from runtime.config.roster.models import RosterFile
from runtime.engines import catalog
from runtime.engines.events import EngineChoice
from runtime.git.repo import Repo
from runtime.workspace.environment import environment

# These hand paths to a server outside the sandbox, for which the checkout's path is the real checkout.
_DAEMONS = {
    "docker podman": r"(?:docker|container)file.*|.*compose.*\.ya?ml|supabase",
    "java": r"gradlew|.*\.gradle(?:\.kts)?",
    "bazel bazelisk": r"module\.bazel|workspace(?:\.bazel)?",
    "node": r"nx\.json|turbo\.json",
    "watchman": r"package\.json",
    "sccache": r"cargo\.toml",
    "ruby": r"spring",
}
_COMMANDS = ("package.json", "pyproject.toml", "Makefile", "justfile", "Taskfile.yml", "tox.ini", "go.mod")
_CONTAINERS = re.compile(r"\b(?:docker|podman|testcontainers)\b")


@dataclass(frozen=True)
class Isolation:
    sandbox: Sandbox | None = None  # with the rules that all workspaces share
    at_checkout: bool = False  # the workspace appears at the checkout's path
    why_none: str = ""


async def choose(repo: Repo, settings: RosterFile, commands: Iterable[str] = ()) -> Isolation:
    if not settings.sandbox.enabled:
        return Isolation(why_none="`sandbox.enabled` is false")
    env = os.environ
    programs = [catalog.locate(EngineChoice(name), env) for name in catalog.FINDABLE]
    kind, passed_over = await best_kind(env, [*filter(None, programs)])
    if not kind:
        return Isolation(why_none="; ".join(f"{name}: {why}" for name, why in passed_over.items()))
    at_checkout = _may_take_path(repo, kind, commands, env)
    added = [(repo.project.root / os.path.expanduser(path)).resolve() for path in settings.sandbox.write]
    rules = [
        *cache_rules(env),
        Rule(repo.home, "read"),
        Rule(repo.top, "read"),
        Rule(repo.common_dir, "read"),
        Rule(cluster_key().parent.resolve(), "secret"),  # it would run programs outside any sandbox
    ]
    for path in added:
        if not path.exists():  # a sandbox can only name what is there
            path.mkdir(parents=True)
        rules.append(Rule(path, "write"))
    # At the checkout's path, a rule would bring the real files back.
    rules = [rule for rule in rules if not (at_checkout and rule.path.is_relative_to(repo.top))]
    return Isolation(Sandbox(kind, tuple(rules)), at_checkout)


async def over_checkout(repo: Repo, isolation: Isolation) -> Executor | None:
    """Runs programs on the checkout's own files, if that can be done without any change to them."""
    root = repo.project.root
    plain = Executor(root, environment(repo.top, repo.top, root), isolation.sandbox)
    executor = plain.with_rules([Rule(repo.top, "read"), Rule(repo.common_dir, "read")])
    if not executor.sandbox or executor.sandbox.may_write(repo.top):
        return None
    if executor.sandbox.kind == "bubblewrap":  # from 0.11 on, and not on every disk
        overlay = executor.with_rules([Rule(repo.top, "overlay")])
        return executor if (await overlay.capture(["true"], 20)).code else overlay
    return executor


def _may_take_path(repo: Repo, kind: Kind, commands: Iterable[str], env: Mapping[str, str]) -> bool:
    needed = (Path.home(), repo.home, Path(__file__), Path(sys.executable).parent)
    if kind != "bubblewrap" or any(path.resolve().is_relative_to(repo.top) for path in needed):
        return False
    root, installed = repo.project.root, {}
    for programs, pattern in _DAEMONS.items():
        if any(shutil.which(name, path=env.get("PATH")) for name in programs.split()):
            installed[programs] = pattern
    if "docker podman" in installed:
        files = (root / name for name in _COMMANDS if (root / name).is_file())
        if any(map(_CONTAINERS.search, [*commands, *(file.read_text(errors="replace") for file in files)])):
            return False
    markers = re.compile("|".join(installed.values()), re.IGNORECASE)
    names = (
        path.name for folder in {root, repo.top} for path in (*folder.glob("*"), *folder.glob("[!.]*/*"))
    )
    return not any(map(markers.fullmatch, names))
