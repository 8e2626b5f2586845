"""The part of a file of many settings that is about tests."""

import json
import re
import tomllib
from typing import Any

_PACKAGE_KEYS = ("scripts", "jest", "mocha", "ava", "tap", "vitest")


def test_part(name: str, content: str) -> str:
    if name == "package.json":
        package, scripts = json_object(content), package_scripts(content)
        settings = [json.dumps(package[key], sort_keys=True) for key in _PACKAGE_KEYS[1:] if key in package]
        return "\n".join([*(scripts[name] for name in sorted(_test_scripts(scripts))), *settings])
    if name.endswith(".toml"):
        try:
            data = tomllib.loads(content)
            plugins = data.get("project", {}).get("entry-points", {}).get("pytest11")
            return str([data.get("tool", {}).get("pytest"), plugins, data.get("test"), data.get("lib")])
        except (tomllib.TOMLDecodeError, AttributeError):
            return content
    return content if "test" in content else ""


def with_old_scripts(old: str, new: str) -> str:
    """A package.json with the new dependencies, and the old scripts and runner settings."""
    was, now = json_object(old), json_object(new)
    merged = {key: now[key] for key in now if key not in _PACKAGE_KEYS}
    return json.dumps(merged | {key: was[key] for key in _PACKAGE_KEYS if key in was})


def package_scripts(content: str) -> dict[str, str]:
    scripts = json_object(content).get("scripts")
    return {name: str(script) for name, script in scripts.items()} if isinstance(scripts, dict) else {}


def json_object(content: str) -> dict[str, Any]:
    try:
        value = json.loads(content)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _test_scripts(scripts: dict[str, str]) -> set[str]:
    """Those named for tests, and all that they name in turn, by whatever tool."""
    found: set[str] = set()
    pending = [" ".join(name for name in scripts if "test" in name)]
    while pending:
        for word in re.findall(r"[\w:.-]+", pending.pop()):
            named = {word, f"pre{word}", f"post{word}"} & scripts.keys() - found
            found |= named
            pending += (scripts[name] for name in named)
    return found
