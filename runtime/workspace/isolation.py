"""Which sandbox a project's programs get, and at what path they find the workspace."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from runtime.base.processes.caches import cache_rules
from runtime.base.processes.sandbox import Kind, Rule, Sandbox
from runtime.base.processes.sandbox_trial import best_kind
from runtime.config.roster.models import RosterFile
from runtime.engines import catalog
from runtime.engines.events import EngineChoice
from runtime.git.repo import Repo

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
    ]
    for path in added:
        if not path.exists():  # a sandbox can only name what is there
            path.mkdir(parents=True)
        rules.append(Rule(path, "write"))
    # At the checkout's path, a rule would bring the real files back.
    rules = [rule for rule in rules if not (at_checkout and rule.path.is_relative_to(repo.top))]
    return Isolation(Sandbox(kind, tuple(rules)), at_checkout)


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
