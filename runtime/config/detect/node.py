"""The checks of a Node project: its package.json scripts, or those of its workspaces."""

import re
import shlex
from pathlib import Path

from runtime.config.detect import hints
from runtime.config.detect.hints import Call, Hints
from runtime.config.detect.manifests import CHECKS, is_aside, package_json, upwards
from runtime.config.detect.scripts import RUNNER, Scripts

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
_BARE = {
    "vitest": "vitest run",
    "jest": "jest",
    "ava": "ava",
    "bun test": "bun test",
    "node --test": "node --test",
}


class NodeProject:
    def __init__(self, folder: Path, known: Hints) -> None:
        self._folder, self._hints, self._manager = folder, known, manager_of(folder)
        self.members = _workspaces(folder)
        self._scripts = Scripts(folder, map(Scripts, self.members))
        calls = (call for call in known.of_ci if call.folder == folder.absolute())
        self._of_ci = [(name, call) for call in calls if (name := self._script_of(call))]

    def checks(self, *, plain: bool = True) -> dict[str, str]:
        """Unless `plain`, the tests may be ones that need browsers or containers."""
        of_ci = [name for name, _ in self._of_ci if not hints.SPECIAL.search(name)]
        test = self._scripts.choose("test", of_ci, plain=plain)
        found = {}
        for check in CHECKS:
            name = test if check == "test" else self._scripts.choose(check)
            if name is None:
                found[check] = self._in_members(check, plain)
            elif name in (check, test) or not (test and name in self._scripts.reached(test)):
                calls = [call for each, call in self._of_ci if each == name]
                found[check] = hints.variables(calls) + _run(self._manager, name)
        found["test"] = found["test"] or self._bare_runner()
        if test and found.get("build") and self._needs_build(test):
            found["test"] = f"{found['build']} && {found['test']}"
        return {check: command for check, command in found.items() if command}

    def behind(self, check: str) -> str:
        """The text of the scripts that a check goes through."""
        return self._scripts.text(self._scripts.choose(check) or "")

    @property
    def is_installed(self) -> bool:
        """For a package that is no member of a workspace, and so has its own `node_modules`."""
        package = self._scripts.package
        has_needs = package.get("dependencies") or package.get("devDependencies")
        return not has_needs or any((self._folder / name).exists() for name in ("node_modules", ".pnp.cjs"))

    @property
    def has_lockfile(self) -> bool:
        return any((self._folder / name).is_file() for name in _MARKERS)

    def _script_of(self, call: Call) -> str | None:
        words = [word for word in call.argv[1:] if word != "run" and not word.startswith("-")]
        is_script = call.argv[0] in (*_MARKERS.values(), "nr") and words and words[0] in self._scripts.all
        return words[0] if is_script else None

    def _in_members(self, check: str, plain: bool) -> str:
        members, commands = self._scripts.members, []
        wanted = [each for each in members if check == "test" or not is_aside(each.folder, self._folder)]
        chosen = {each.folder: each.choose(check, plain=plain) for each in wanted}
        for name in dict.fromkeys(filter(None, chosen.values())):
            folders = [folder for folder in chosen if chosen[folder] == name]
            places = [folder.relative_to(self._folder).as_posix() for folder in folders]
            is_all = folders == [each.folder for each in members if name in each.all]
            if is_all and self._manager in _IN_EVERY_WORKSPACE:
                commands.append(_IN_EVERY_WORKSPACE[self._manager].format(shlex.quote(name)))
            elif self._manager == "pnpm":  # which keeps them in the order of their dependencies
                commands.append(shlex.join(["pnpm", *(f"--filter=./{each}" for each in places), "run", name]))
            else:
                commands += [f"(cd {shlex.quote(each)} && {_run(self._manager, name)})" for each in places]
        return " && ".join(commands)

    def _bare_runner(self) -> str:
        """For a package without a script for its tests."""
        calls = self._hints.calls(self._folder, f"(?:(?:pnpm|yarn) )?(?:{RUNNER})")
        for program, command in _BARE.items():
            if any(re.search(rf"\b{program}\b", " ".join(call.argv)) for call in calls):
                return command
        has_tests = any(
            any(self._folder.glob(f"{place}*.test.[jt]s")) for place in ("", "src/**/", "test*/**/")
        )
        return (
            "bun test" if self._manager == "bun" and has_tests and not self._scripts.all.get("test") else ""
        )

    def _needs_build(self, test: str) -> bool:
        """Whether CI always builds first, and a package points at files that no build has made yet."""
        order = [(call.job, name) for name, call in self._of_ci]
        runs = [at for at, (_, name) in enumerate(order) if name == test]
        if not runs or not all((order[at][0], "build") in order[:at] for at in runs):
            return False
        return "build" not in self._scripts.reached(test) and any(
            not (each.folder / built).exists()
            for each in (self._scripts, *self._scripts.members)
            for key in ("main", "exports", "bin")
            for built in re.findall(r"'(?:\./)?(dist|lib|build|out)/", repr(each.package.get(key)))
        )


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
    return f"{manager_of(root)} install" if is_stale or not is_there else None


def _run(manager: str, script: str) -> str:
    # `bun test` would start bun's own runner and not the script.
    return (
        f"{manager} test" if script == "test" and manager != "bun" else f"{manager} run {shlex.quote(script)}"
    )


def manager_of(root: Path) -> str:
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
        from runtime.base.yamlfile import YamlFile  # slow to load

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
