"""Reading the files in which a project describes itself."""

import json
from pathlib import Path
from typing import Any

from runtime.base.errors import ImpError
from runtime.base.patterns import lazy
from runtime.project import is_git_top

CHECKS = ("test", "lint", "typecheck", "build")

_ASIDE = lazy(
    r"(?i)(?:.*[_-])?(?:examples?|samples?|demos?|docs?|website|fixtures?|tests?|e2e|bench(?:es|marks?)?|fuzz)"
    r"|documentation|templates?|testdata|playgrounds?|scripts|tools|hack|(?:example|test|demo)[_-]?(?:app|proj).*"
)


def text_of(path: Path) -> str:
    """Empty for a file that is not there."""
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def valid_toml(path: Path) -> dict[str, Any]:
    """Empty for a file that is not there."""
    if not path.is_file():
        return {}
    import tomllib  # slow to load

    try:
        return tomllib.loads(text_of(path))
    except tomllib.TOMLDecodeError as error:
        raise ImpError(f"{path} is not valid TOML: {error}. Correct the file.") from error


def toml_of(path: Path) -> dict[str, Any]:
    """Also empty for one that is not valid. Its own tool will say what is wrong."""
    try:
        return valid_toml(path)
    except ImpError:
        return {}


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def is_aside(folder: Path, root: Path) -> bool:
    """Whether a package is an example, a fixture or the like, and no part of the product."""
    return any(_ASIDE.fullmatch(part) for part in folder.relative_to(root).parts)


def package_json(folder: Path) -> dict[str, Any]:
    path = folder / "package.json"
    if not path.is_file():
        return {}
    try:
        package = json.loads(text_of(path))
    except json.JSONDecodeError as error:
        raise ImpError(f"{path}:{error.lineno}: not valid JSON: {error.msg}. Correct the file.") from error
    if not isinstance(package, dict):
        raise ImpError(f"{path}:1: not a JSON object. Correct the file.")
    return package


def upwards(root: Path) -> list[Path]:
    """A project's folder and its parents, as far as the top of its repository."""
    folders = []
    for folder in (root.absolute(), *root.absolute().parents):
        folders.append(folder)
        if is_git_top(folder):
            break
    return folders
