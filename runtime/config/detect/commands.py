"""The test, lint, typecheck and build commands that a project's files imply. Nothing is run."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runtime.base.errors import ImpError
from runtime.base.patterns import lazy
from runtime.config.detect import python, stacks, tasks
from runtime.config.detect.hints import Hints
from runtime.config.detect.manifests import CHECKS, is_aside, text_of
from runtime.config.detect.node import NodeProject
from runtime.config.detect.python import PythonProject
from runtime.config.detect.scripts import REACHES_OUT

__all__ = ["CHECKS", "detect"]

_DEEPEST = 3  # of a package below the project's folder
_NOT_SOURCE = lazy(r"[._].*|node_modules|vendor|third[_-]?party|deps|dist|build|target|out|imp|tmp|.*\{.*")
_MANIFESTS = {
    *python.MARKERS,
    *("package.json", "Cargo.toml", "go.mod", "go.work", "Gemfile", ".rspec", "pom.xml"),
    *("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
}
_FETCHES = lazy(r"^(?:curl|wget|pre-commit|prek|tox|nox|build|(?:go|cargo|pip3?|brew) install)\b", re.M)
_STACKS = (  # each with its program, and the files with which a folder takes in the packages below it
    (stacks.rust_checks, "cargo", ("Cargo.toml",)),
    (stacks.go_checks, "go", ("go.work",)),
    (stacks.ruby_checks, "ruby", (".rspec", "Gemfile")),
    (stacks.java_checks, "java", ("pom.xml", "settings.gradle", "settings.gradle.kts")),
)


class _Found(NamedTuple):
    folder: Path
    commands: dict[str, str]
    is_ready: bool = True  # otherwise it needs more than is installed, and is the last choice


def detect(root: Path) -> dict[str, str]:
    """Shell commands by check. The packages' commands are chained."""
    root = Path(os.path.abspath(root))
    known, folders = Hints(root), [root, *_below(root, _DEEPEST)]
    packages = [*_node(root, folders, known), *_python(root, folders, known), *_others(root, folders, known)]
    found = {}
    for check in CHECKS:
        having = [each for each in packages if check in each.commands]
        ready = [each for each in having if each.is_ready]
        task = None if any(each.folder == root for each in ready) else _task(root, check, known)
        # A task at the top stands for all the packages below it.
        choices = [[task] if task and task.is_ready else [], ready, having, [task] if task else []]
        if check != "test" and any(each.is_ready and each.commands for each in packages):
            choices = choices[:2]
        if chosen := next(filter(None, choices), None):
            found[check] = " && ".join(dict.fromkeys(_from_root(root, each, check) for each in chosen))
    return found


def _from_root(root: Path, found: _Found, check: str) -> str:
    command, place = found.commands[check], found.folder.relative_to(root).as_posix()
    return command if place == "." else f"(cd {shlex.quote(re.sub('^-', './-', place))} && {command})"


def _below(folder: Path, depth: int) -> Iterator[Path]:
    """The folders that may be packages, each before those within it."""
    try:
        names = sorted(each.name for each in os.scandir(folder) if each.is_dir(follow_symlinks=False))
    except OSError:
        return
    for inner in (folder / name for name in names if not _NOT_SOURCE.fullmatch(name)):
        with suppress(OSError):
            held = os.listdir(inner)
            if {".git", "pyvenv.cfg", "CACHEDIR.TAG", "__init__.py"}.isdisjoint(held) or "manage.py" in held:
                if _MANIFESTS.intersection(held):
                    yield inner
                yield from _below(inner, depth - 1) if depth > 1 else ()


def _node(root: Path, folders: list[Path], known: Hints) -> Iterator[_Found]:
    members: set[Path] = set()
    workspaces: list[Path] = []
    above = ""  # the top's commands, with the scripts behind them
    for folder in folders:
        is_package = any((folder / name).is_file() for name in ("package.json", "pnpm-workspace.yaml"))
        if not is_package or folder in members or is_aside(folder, root):
            continue
        try:
            project = NodeProject(folder, known)
        except ImpError:
            if folder == root:
                raise
            continue  # such as a template
        if any(map(folder.is_relative_to, workspaces)) and not project.has_lockfile:  # it was left out
            continue
        members.update(project.members)
        workspaces += [folder] * bool(project.members)
        checks, is_ready = project.checks(), folder == root or project.is_installed
        place = re.escape(folder.relative_to(root).as_posix())
        if re.search(rf"(?:cd|--prefix|--cwd|--dir|-C)[ =](?:\./)?{place}(?![\w-])", above):
            continue
        above = project.behind("test") if folder == root else above
        yield _Found(folder, checks, is_ready)
        if "test" not in checks and (test := project.checks(plain=False).get("test")):
            yield _Found(folder, {"test": test}, is_ready=False)


def _python(root: Path, folders: list[Path], known: Hints) -> Iterator[_Found]:
    packages = [each for each in folders[1:] if python.is_package(each)]
    outer: list[tuple[Path, PythonProject, dict[str, str]]] = []
    for folder in (root, *(each for each in packages if not is_aside(each, root))):
        inner = [each for each in packages if folder in each.parents]
        project = PythonProject(root, folder, known, inner)
        checks = project.checks()
        for _, other, others in (each for each in outer if each[0] in folder.parents):
            # The linter and the type checker of a folder go through all that is below it.
            covered = others.keys() - ({"test"} if not other.tests_all_of(folder) else set())
            checks = {check: command for check, command in checks.items() if check not in covered}
        outer.append((folder, project, checks))
        yield _Found(folder, checks, folder == root or project.is_installed)


def _others(root: Path, folders: list[Path], known: Hints) -> Iterator[_Found]:
    for checks_of, program, markers in _STACKS:
        for folder in (each for each in folders if not is_aside(each, root)):
            above = (each for each in folder.parents if each.is_relative_to(root))
            if any((each / name).is_file() for each in above for name in markers):
                continue
            # A part that is built by the project around it has no checks that run alone.
            is_part = folder.name in ("android", "ios") or re.search(
                "extension-module|napi", text_of(folder / "Cargo.toml")
            )
            if (checks := checks_of(folder, known)) and (folder == root or not is_part):
                yield _Found(folder, checks, folder == root or bool(shutil.which(program)))


def _task(root: Path, check: str, known: Hints) -> _Found | None:
    """The target of make or just. Only tests are worth one that reaches outside the project."""
    runners = {
        "make": tasks.make_targets(root),
        "just": tasks.just_recipes(root) if shutil.which("just") else {},
    }
    for runner, targets in runners.items():
        for name in (check, "type-check") if check == "typecheck" else (check,):
            if name in targets:
                calls = "\n".join(" ".join(call.argv) for call in known.behind(root, f"{runner} {name}"))
                is_ready = not (REACHES_OUT.search(calls) or _FETCHES.search(calls))
                if is_ready or check == "test":
                    return _Found(root, {check: f"{runner} {name}"}, is_ready)
    return None
