"""The part of a file of many settings that is about tests."""

import json
import re
import tomllib
from contextlib import suppress
from typing import Any

MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "setup.cfg")
_PACKAGE_KEYS = ("scripts", "jest", "mocha", "ava", "tap", "vitest")
_TOML_SETTINGS = (("test",), ("lib",), ("project", "entry-points", "pytest11"))  # and every tool's table
_MANAGERS = {"uv", "poetry", "pdm", "hatch", "flit", "setuptools", "setuptools_scm", "maturin"}
_DECLARES = re.compile(r"\[(metadata|options(?!\.entry_points))")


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


def with_old_settings(name: str, old: str, new: str) -> str:
    """One of `MANIFESTS` as it was, but with the dependencies that the new code needs."""
    with suppress(ValueError, AttributeError):  # its own tools will say that it is broken
        if name == "package.json":
            was, now = json_object(old), json_object(new)
            merged = {key: now[key] for key in now if key not in _PACKAGE_KEYS}
            return json.dumps(merged | {key: was[key] for key in _PACKAGE_KEYS if key in was})
        if name.endswith(".toml"):
            was, data = tomllib.loads(old), tomllib.loads(new)
            tools = {*was.get("tool", {}), *data.get("tool", {})} - _MANAGERS
            for path in (*_TOML_SETTINGS, *(("tool", tool) for tool in sorted(tools))):
                _put_back(was, data, *path)
            import tomlkit

            return tomlkit.dumps(data)
        kept = (each for each in _sections(new) if _DECLARES.match(each))
        return "\n".join([*(each for each in _sections(old) if not _DECLARES.match(each)), *kept])
    return old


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


def _put_back(old: dict[str, Any], new: dict[str, Any], key: str, *inner: str) -> None:
    if inner and (key in old or key in new):
        _put_back(old.get(key, {}), new.setdefault(key, {}), *inner)
    elif key in old:
        new[key] = old[key]
    else:
        new.pop(key, None)


def _sections(ini: str) -> list[str]:
    return re.split(r"(?m)^(?=\[)", ini)
