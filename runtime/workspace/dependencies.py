"""Telling whether a change declares other dependencies."""

import json
import posixpath
import re
from collections.abc import Mapping

from runtime.git.trees import Change, Trees

_MANIFEST = re.compile(
    r".*\.lockb?|.*-lock\.(?:json|yaml)|requirements.*\.(?:txt|in)|pyproject\.toml|setup\.(?:py|cfg)|Pipfile"
    r"|pnpm-workspace\.yaml|go\.(?:mod|sum)|Cargo\.toml|Gemfile|composer\.json"
)


def dependencies_changed(trees: Trees, changes: Mapping[str, Change]) -> bool:
    for path, change in changes.items():
        name = posixpath.basename(path)
        if name == "package.json":
            if _declared(trees.text(change.old)) != _declared(trees.text(change.new)):
                return True
        elif _MANIFEST.fullmatch(name):
            return True
    return False


def _declared(package_json: str) -> object:
    try:
        package = json.loads(package_json)
        return {key: package[key] for key in package if re.search(r"ependencies$|^(?:workspaces|name)$", key)}
    except (ValueError, TypeError):
        return package_json
