"""The checks of a Node project: its package.json scripts, or those of its workspaces."""

import shlex
from pathlib import Path

from runtime.base.yamlfile import YamlFile
from runtime.config.detect.manifests import package_json, upwards

_SCRIPTS = {
    "test": ("test",),
    "lint": ("lint",),
    "typecheck": ("typecheck", "type-check"),
    "build": ("build",),
}
_MARKERS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-workspace.yaml": "pnpm",
}
# Yarn is missing because its two generations share no such command.
_IN_EVERY_WORKSPACE = {
    "npm": "npm run {} --workspaces --if-present",
    "pnpm": "pnpm --recursive run {}",
    "bun": "bun run --filter '*' {}",
}


def node_checks(root: Path) -> dict[str, str]:
    if not (root / "package.json").is_file() and not (root / "pnpm-workspace.yaml").is_file():
        return {}
    manager, own = _manager(root), _scripts(root)
    members = {folder.relative_to(root).as_posix(): _scripts(folder) for folder in _workspaces(root)}
    found = {}
    for check, names in _SCRIPTS.items():
        if name := next((name for name in names if _is_real(own.get(name))), None):
            found[check] = _run(manager, name)
        elif commands := [command for name in names for command in _in_members(manager, name, members)]:
            found[check] = " && ".join(commands)
    return found


def overdue_install(root: Path) -> str | None:
    """The command that installs the dependencies, if they have changed since they last were."""
    package = package_json(root)
    if not (package.get("dependencies") or package.get("devDependencies")):
        return None
    installed = [path.stat().st_mtime for path in root.glob("node_modules/.*") if path.is_file()]
    declared = [path.stat().st_mtime for name in _MARKERS if (path := root / name).is_file()]
    is_there = any((folder / "node_modules").is_dir() for folder in upwards(root))
    # A manager writes its lockfile a moment after its own marks.
    is_stale = installed and declared and max(declared) > max(installed) + 5
    return f"{_manager(root)} install" if is_stale or not is_there else None


def _in_members(manager: str, name: str, members: dict[str, dict[str, str]]) -> list[str]:
    having = [folder for folder, scripts in members.items() if name in scripts]
    real = [folder for folder in having if _is_real(members[folder][name])]
    if real and real == having and manager in _IN_EVERY_WORKSPACE:
        return [_IN_EVERY_WORKSPACE[manager].format(name)]
    return [f"(cd {shlex.quote(folder)} && {_run(manager, name)})" for folder in real]


def _run(manager: str, script: str) -> str:
    # `bun test` would start bun's own runner and not the script.
    return f"{manager} test" if script == "test" and manager != "bun" else f"{manager} run {script}"


def _is_real(script: str | None) -> bool:
    return bool(script and script.strip() and "no test specified" not in script)


def _scripts(folder: Path) -> dict[str, str]:
    scripts = package_json(folder).get("scripts")
    if not isinstance(scripts, dict):
        return {}
    return {name: script for name, script in scripts.items() if isinstance(script, str)}


def _manager(root: Path) -> str:
    for folder in upwards(root):
        declared = str(package_json(folder).get("packageManager")).partition("@")[0]
        if declared in _MARKERS.values():
            return declared
        for marker, manager in _MARKERS.items():
            if (folder / marker).is_file():
                return manager
    return "npm"


def _workspaces(root: Path) -> list[Path]:
    patterns = package_json(root).get("workspaces")
    if isinstance(patterns, dict):
        patterns = patterns.get("packages")
    if (listing := root / "pnpm-workspace.yaml").is_file():
        patterns = YamlFile(listing, str(listing)).get("packages")
    members: set[Path] = set()
    for pattern in map(str, patterns if isinstance(patterns, list) else []):
        try:
            manifests = list(root.glob(f"{pattern.removeprefix('!')}/package.json"))
        except (ValueError, NotImplementedError):  # a pattern that pathlib does not take
            continue
        folders = {path.parent for path in manifests if "node_modules" not in path.relative_to(root).parts}
        members = members - folders if pattern.startswith("!") else members | folders
    return sorted(members - {root})
