"""Reading the files in which a project describes itself."""

import json
from pathlib import Path
from typing import Any

from runtime.base.errors import ImpError
from runtime.project import is_git_top


def text_of(path: Path) -> str:
    """Empty for a file that is not there."""
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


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
