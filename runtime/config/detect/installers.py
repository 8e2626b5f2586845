"""The command that installs a set of dependencies."""

import json
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from runtime.base.errors import ImpError
from runtime.config.detect.install import GO, NODE, PYTHON, RUBY, RUST, Dependencies, requirement_lines, table
from runtime.config.detect.scripts import REACHES_OUT, Scripts

_LAYER = shlex.quote(str(Path(__file__).with_name("venv_layer.py")))
_MANAGERS = {"pnpm": "pnpm-", "yarn": "yarn.", "bun": "bun."}
_ON_INSTALL = ("preinstall", "install", "postinstall", "prepare")
_FOR_DEVELOPMENT = re.compile(r"(^|[-_./])(dev|development|local|tests?|testing)([-_.]|$)")
_MAIN = re.compile(r"requirements(/(base|common|main))?\.txt")


class Installer(NamedTuple):
    command: str
    by_hand: str = ""  # what the user would type, unless their next build does it
    makes_folder: bool = False  # so nothing is installed until that is there


def installer(wanted: Dependencies, start: Dependencies | None, folder: Path) -> Installer | None:
    """For `folder` as it is. What has changed since `start` must agree with its lockfile, as in CI."""
    is_strict = bool(wanted.lock) and not (start and start.key == wanted.key)
    if wanted.stack is NODE:
        return _node(wanted, folder, is_strict)
    if wanted.stack is PYTHON:
        return _python(wanted, start, folder, is_strict)
    if wanted.stack is RUBY:
        # Beside the gems that the machine has, which a sandbox keeps as they are.
        own = 'mkdir -p .gems && GEM_PATH="$(gem env path)" GEM_HOME="$PWD/.gems" '
        return Installer(f"{own}{'BUNDLE_FROZEN=true ' * is_strict}bundle install", "bundle install")
    if wanted.stack is RUST:
        return Installer("cargo fetch" + " --locked" * is_strict)
    return Installer("go mod download") if wanted.stack is GO else None


def _node(wanted: Dependencies, folder: Path, is_strict: bool) -> Installer:
    named = [wanted.lock, *wanted.files]
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        named.insert(0, json.loads(wanted.files["package.json"])["packageManager"].partition("@")[0])
    found = (
        tool for name in named for tool, mark in _MANAGERS.items() if name == tool or name.startswith(mark)
    )
    manager = "npm" if named[0] == "npm" or "package-lock.json" in named[:2] else next(found, "npm")
    strict, loose = {
        "npm": ("npm ci --no-audit --no-fund", "npm install --no-audit --no-fund"),
        "pnpm": ("pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"),
        # Yarn 1 ignores the variable, and later ones still take the flag.
        "yarn": ("yarn install --frozen-lockfile", "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install"),
        "bun": ("bun install --frozen-lockfile", "bun install"),
    }[manager]
    steps = [*_without_reaching_out(wanted, folder), strict if is_strict else loose]
    return Installer(" && ".join(steps), f"{manager} install", makes_folder=True)


def _without_reaching_out(wanted: Dependencies, folder: Path) -> Iterator[str]:
    """Take out of the copy each script with which an install would, say, migrate the user's database."""
    for place in (posixpath.dirname(path) for path in wanted.files if path.endswith("package.json")):
        with suppress(ImpError):  # the install will say that it is broken
            scripts = Scripts(folder / place)
            if keys := [f"scripts.{name}" for name in _ON_INSTALL if REACHES_OUT.search(scripts.text(name))]:
                yield shlex.join(["npm", f"--prefix=./{place}", "pkg", "delete", *keys])


def _python(
    wanted: Dependencies, start: Dependencies | None, folder: Path, is_strict: bool
) -> Installer | None:
    venv = next((mark.parent for mark in folder.glob("*env*/pyvenv.cfg")), None)
    installed = {_name(each.name) for each in venv.glob("lib/*/site-packages/*-info")} if venv else set()
    now, before = _groups(wanted), _groups(start) if start else {}
    has_setup = any(name in wanted.files for name in ("setup.py", "setup.cfg"))
    # Beside a package's own list, a requirements.txt may hold only its maintainers' tools.
    needed = [group for group in now if _MAIN.fullmatch(group) and not (has_setup or now[""])]
    chosen = [
        group
        for group in now
        if group in ("", *needed) or _is_used(group, now[group], before.get(group), installed)
    ]
    dropped = sorted(installed & _names(*before.values()) - _names(*now.values()))
    python = f"{shlex.quote(venv.name) if venv else '.venv'}/bin/python"
    has_uv = bool(shutil.which("uv"))
    install, uninstall = f"{python} -m pip install", f"{python} -m pip uninstall --yes"
    if venv and has_uv and "pip" not in installed:
        install, uninstall = (f"uv pip {verb} --python {python}" for verb in ("install", "uninstall"))
    # One that another package needs comes back with the install.
    steps = [f"{uninstall} {shlex.join(dropped)}"] * bool(dropped)
    pyproject = wanted.files.get("pyproject.toml", "")
    tools, flags = table(pyproject, "tool"), [group for group in chosen if group.startswith("--")]

    if has_uv and (wanted.lock == "uv.lock" or ("uv" in tools and not wanted.lock)):
        sync = "uv sync" + " --all-packages" * ("workspace" in table(pyproject, "tool", "uv"))
        # Inexact, so that what the user installed by hand stays.
        steps.append(" ".join([sync, "--inexact", *["--locked"] * is_strict, *map(shlex.quote, flags)]))
        return Installer(" && ".join(steps), sync, makes_folder=True)
    if shutil.which("poetry") and (wanted.lock == "poetry.lock" or "poetry" in tools):
        extras = [flag.replace("--extra=", "--extras=").replace("--group=", "--with=") for flag in flags]
        steps += [f"poetry run python {_LAYER}"] * (not venv)
        steps.append(" ".join([f'VIRTUAL_ENV="$PWD/{python.partition("/")[0]}" poetry install', *extras]))
        return Installer(" && ".join(steps), "poetry install", makes_folder=True)

    own = _name(str(table(pyproject, "project").get("name", "")))
    files = [word for group in chosen if group.endswith(".txt") for word in ("-r", group)]
    lines = [line for group in chosen if not group.endswith(".txt") for line in now[group]]
    is_package = own in installed or has_setup
    if tools and not (own or is_package or files or lines or steps):  # the file holds only tools' settings
        return None
    itself = ["-e", "."] * (is_package or not files + lines)
    words = [*files, *(line for line in lines if _name(line) != own), *itself]
    steps += [f"python3 {_LAYER}"] * (not venv)
    steps.append(f"{install} {shlex.join(words)}")
    return Installer(" && ".join(steps), f"pip install {shlex.join(files + itself or ['-e', '.'])}")


def _groups(wanted: Dependencies) -> dict[str, list[str]]:
    """Requirements by their file, or by the flag that selects them. The project's own are under ""."""
    groups = {path: requirement_lines(text) for path, text in wanted.files.items() if "requirements" in path}
    text = wanted.files.get("pyproject.toml", "")
    groups[""] = table(text, "project").get("dependencies", [])
    groups |= {
        f"--extra={name}": each for name, each in table(text, "project", "optional-dependencies").items()
    }
    groups |= {f"--group={name}": each for name, each in table(text, "dependency-groups").items()}
    return {
        group: [line for line in lines if isinstance(line, str)]
        for group, lines in groups.items()
        if isinstance(lines, list)
    }


def _is_used(group: str, now: list[str], before: list[str] | None, installed: set[str]) -> bool:
    """Projects declare sets that nobody installs together, so go by what the environment has."""
    if before is None:
        return True
    is_for_tests = bool(_MAIN.fullmatch(group) or _FOR_DEVELOPMENT.search(group.rpartition("=")[2]))
    if installed <= {"pip", "setuptools", "wheel"}:
        return is_for_tests
    names = _names(before)
    return (is_for_tests or now != before) and 2 * len(names & installed) >= len(names)


def _names(*groups: Iterable[str]) -> set[str]:
    return {_name(line) for lines in groups for line in lines} - {""}


def _name(requirement: str) -> str:
    """Also of a folder such as `my_tool-1.0.dist-info`."""
    found = re.match(r"[A-Za-z0-9][\w.-]*", re.sub(r"(-\d[^-]*)?\.(dist|egg)-info$", "", requirement))
    return re.sub(r"[-_.]+", "-", found[0]).lower() if found else ""
