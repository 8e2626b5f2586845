"""The stack that a project's manifests and settings files show. Nothing is run."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from runtime.base.errors import ImpError
from runtime.config.detect.manifests import dig, package_json, text_of, toml_of
from runtime.plan.stack.catalog import FREE, LAYERS, REST, TECHNOLOGIES, UNSEEN

# Where a project keeps its parts. Examples and fixtures elsewhere say nothing of its own stack.
_PARTS = (
    "apps/*",
    "services/*",
    "packages/*",
    "frontend",
    "backend",
    "web",
    "api",
    "client",
    "server",
    "app",
)


def detect_stack(root: Path) -> dict[str, str]:
    folders = [root, *(folder for part in _PARTS for folder in sorted(root.glob(part)) if folder.is_dir())]
    needed = {sign for folder in folders for sign in _dependencies(folder)}

    def shows(signs: Iterable[str]) -> bool:
        files = (folder / sign[5:] for sign in signs if sign.startswith("file:") for folder in folders)
        return any(file.is_file() for file in files) or not needed.isdisjoint(signs)

    stack = {}
    for name, layer in LAYERS.items():
        options = [option for option in layer.options if shows(TECHNOLOGIES[option].signs)]
        others = [other for other, signs in layer.others.items() if shows(signs)]
        text = ", ".join(others if name == REST else others[:1])
        stack[name] = options[0] if options else FREE + text if text else UNSEEN
    return stack


def _dependencies(folder: Path) -> Iterator[str]:
    with suppress(ImpError):  # a broken one is reported where its scripts are needed
        package = package_json(folder)
        yield from (
            f"npm:{name}" for key in ("dependencies", "devDependencies") for name in _names(package, key)
        )
    pyproject, cargo = toml_of(folder / "pyproject.toml"), toml_of(folder / "Cargo.toml")
    for requirement in (
        *_names(pyproject, "project", "dependencies"),
        *_names(pyproject, "tool", "poetry", "dependencies"),
        *_names(toml_of(folder / "Pipfile"), "packages"),
        *text_of(folder / "requirements.txt").splitlines(),
    ):
        if found := re.match(r"\s*(\w[\w.-]*)", requirement):
            yield "py:" + re.sub(r"[-_.]+", "-", found[1]).lower()
    for name in (*_names(cargo, "dependencies"), *_names(cargo, "workspace", "dependencies")):
        yield f"cargo:{name}"
    direct = r"^\s*(?:require\s+)?(\S+?)(?:/v\d+)? v\S+\s*$"  # an indirect one ends in a comment
    yield from (f"go:{module}" for module in re.findall(direct, text_of(folder / "go.mod"), re.M))


def _names(table: Any, *keys: str) -> list[str]:
    return [str(name) for name in found] if isinstance(found := dig(table, *keys), dict | list) else []
