"""The tasks that a folder defines for make, just, tox, nox, hatch, PDM and Poe, as shell scripts."""

import re
import shlex
from pathlib import Path
from typing import Any

from runtime.config.detect.manifests import dig, text_of, toml_of
from runtime.suite import makefile


def make_targets(folder: Path) -> dict[str, str]:
    """Each with the recipes of what it needs."""
    rules = makefile.Makefile(_first(folder, *makefile.NAMES))
    return {
        target: "\n".join(line.lstrip("@+- ") for lines in rules.recipes([target]).values() for line in lines)
        for target in rules.targets
    }


def just_recipes(folder: Path) -> dict[str, str]:
    """Those that can be called without arguments. What a recipe needs is a call of `just`."""
    if not (text := _first(folder, "justfile", "Justfile", ".justfile")):
        return {}
    found = {}
    heading = (
        r"""^@?([\w-]+)(?: +\$?(?:\*\$?\w+|[+*]?\$?\w+=(?:"[^"\n]*"|'[^'\n]*'|\w+)))* *:(?!=)([^#\n]*).*"""
    )
    for name, needs, body in re.findall(heading + r"((?:\n(?:[ \t].*)?(?=\n|\Z))*)", text, re.M):
        calls = [f"just {need}" for need in re.findall(r"[\w-]+", needs)]
        found[name] = "\n".join([*calls, *(line.lstrip(" \t@-") for line in body.splitlines())])
    return found


def python_tasks(folder: Path) -> dict[str, str]:
    """By a name such as `tox typing`. The default environment of tox is `tox test`."""
    tool = toml_of(folder / "pyproject.toml").get("tool")
    found = _tox_ini(text_of(folder / "tox.ini"))
    tox = toml_of(folder / "tox.toml") or dig(tool, "tox")
    for name, env in [("test", dig(tox, "env_run_base")), *_items(dig(tox, "env"))]:
        if isinstance(commands := dig(env, "commands"), list):
            lines = [_join(words) for words in commands if isinstance(words, list)]
            found[f"tox {name}"] = _exports(_items(dig(env, "set_env"))) + "\n".join(lines)
    for name, body in re.findall(r"^def (\w+)\((.*?)(?=^\w|\Z)", text_of(folder / "noxfile.py"), re.M | re.S):
        calls = re.findall(r"""\.run\(((?:\s*"[^"\n]*"\s*,?)+)""", body.replace("'", '"'))
        found[f"nox {name}"] = "\n".join(shlex.join(re.findall('"([^"]*)"', call)) for call in calls)
    hatch = toml_of(folder / "hatch.toml") or dig(tool, "hatch")
    tables = {f"hatch {name}": dig(env, "scripts") for name, env in _items(dig(hatch, "envs"))}
    tables |= {"pdm": dig(tool, "pdm", "scripts"), "poe": dig(tool, "poe", "tasks")}
    for prefix, table in tables.items():
        for name, task in _items(table):
            script = dig(task, "cmd") or dig(task, "shell") or task
            lines = script if isinstance(script, list) else [script]
            found[f"{prefix} {name}"] = "\n".join(line for line in lines if isinstance(line, str))
    return {name: _filled(script) for name, script in found.items()}


def _tox_ini(text: str) -> dict[str, str]:
    if not text:
        return {}
    import configparser  # slow to load

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    found = {}
    for section in parser.values():
        if section.name.startswith("testenv") and (commands := section.get("commands")):
            variables = re.findall(
                r"^(\w+) *= *(.*)", section.get("setenv") or section.get("set_env") or "", re.M
            )
            start = f"cd {to}\n" if (to := section.get("changedir") or section.get("change_dir")) else ""
            # A line may be for some environments only, as in `!cov: pytest`.
            lines = re.sub(r"(?m)^(?:[\w!,{}.-]+: +)?(?:- *)?", "", commands.replace("\\\n", " "))
            found[f"tox {section.name.partition(':')[2] or 'test'}"] = _exports(variables) + start + lines
    return found


def _filled(script: str) -> str:
    """With the defaults of its placeholders."""
    script = re.sub(r"\{(?:toxinidir|tox_root|root)\}", ".", script)
    script = re.sub(r"\{env_?python\}", "python", re.sub(r"\{env_?bin_?dir\}/", "", script))
    return re.sub(r"\{(?:pos)?args(?::([^{}]*))?\}", r"\1", script)


def _join(words: list[Any]) -> str:
    defaults = (dig(word, "default") or [] if isinstance(word, dict) else [word] for word in words)
    return shlex.join(str(word) for each in defaults if isinstance(each, list) for word in each)


def _exports(variables: list[tuple[str, Any]]) -> str:
    return "".join(f"export {name}={shlex.quote(str(value))}\n" for name, value in variables)


def _items(value: object) -> list[tuple[str, Any]]:
    return list(value.items()) if isinstance(value, dict) else []


def _first(folder: Path, *names: str) -> str:
    return next((text_of(folder / name) for name in names if (folder / name).is_file()), "")
