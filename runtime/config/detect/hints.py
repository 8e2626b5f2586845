"""How a project's CI and task files call its tools. No such line is run: only known options are taken."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from runtime.base.patterns import lazy
from runtime.config.detect import ci, tasks
from runtime.config.detect.manifests import text_of, upwards

# Jobs, tasks and paths that are not about the plain suite.
SPECIAL = lazy(
    r"(?i)(?<![a-z])(?:e2e|end.to.end|integration|browser|playwright|cypress|selenium|smoke|bench\w*|fuzz\w*"
    r"|perf|nightly|downstream|release|publish|deploy|docs?|examples?|wasm|miri|watch|update)(?![a-z])"
)
_USUAL_TASK = lazy(
    r"(?:.*[ /])?(?:(?:run[_-]?)?tests?|unit|lint|style|check|typ\w+|type-check|mypy)(?:\.sh)?"
)
# Variables that say how to start a tool, or have it do less. None names a server or holds a secret.
_VARIABLE = lazy(r"DJANGO_(?:SETTINGS_MODULE|CONFIGURATION)|PYTHONPATH|TZ|SKIP_ENV_VALIDATION")
_PLAIN = lazy(r"\w[\w./+-]*|\.(?:/[\w/]*)?")
_LAUNCHER = lazy(
    r"(?:uv|poetry|pipenv|pdm|hatch|coverage) run |(?:pnpm|npm|bundle) exec |(?:npx|bunx|python[\d.]*) "
)
_LAUNCHER_VALUE = lazy(
    r"-[WXp]|--(?:(?:no-|only-)?group|extra|with[\w-]*|python|package|env-file|source|omit|include|rcfile)"
)
_DEEPEST = 4  # of tasks that call tasks


class Call(NamedTuple):
    job: str
    folder: Path
    env: Mapping[str, str]
    argv: list[str]  # without what launches the program, such as `uv run` or `python -m`


class Hints:
    def __init__(self, root: Path) -> None:
        tops = (each for each in upwards(root) if any((each / name).exists() for name in ci.PLACES))
        self._top = next(tops, root.absolute())
        self._of_tasks: dict[Path, list[Call]] = {}

    @cached_property
    def of_ci(self) -> list[Call]:
        return [
            call
            for step in ci.steps(self._top)
            if not SPECIAL.search(step.job)
            for call in self._calls(step.job, step.folder, step.env, step.script)
        ]

    def calls(self, folder: Path, pattern: str) -> list[Call]:
        """The calls in `folder` that start as `pattern` says: those of CI, or else of the usual tasks."""

        def matching(calls: list[Call]) -> list[Call]:
            here = (call for call in calls if call.folder == folder.absolute())
            return [call for call in here if re.match(f"(?:{pattern})(?: |$)", " ".join(call.argv))]

        return matching(self.of_ci) or matching(self._tasks(folder.absolute()))

    def behind(self, folder: Path, command: str) -> list[Call]:
        """All that a command starts, through make, just and shell scripts."""
        return list(self._calls("", folder.absolute(), {}, command))

    def _tasks(self, folder: Path) -> list[Call]:
        if folder not in self._of_tasks:
            scripts = tasks.python_tasks(folder) | tasks.make_targets(folder) | tasks.just_recipes(folder)
            scripts |= {
                f"scripts/{path.name}": f"sh scripts/{path.name}" for path in folder.glob("scripts/*")
            }
            self._of_tasks[folder] = [
                call
                for name, script in sorted(scripts.items())
                if _USUAL_TASK.fullmatch(name) and not SPECIAL.search(name)
                for call in self._calls(name, folder, {}, script)
            ]
        return self._of_tasks[folder]

    def _calls(
        self, job: str, folder: Path, env: Mapping[str, object], script: str, depth: int = 0
    ) -> Iterator[Call]:
        from runtime.base import shell  # slow to load, and not every project has a script to read

        variables = {name: str(value) for name, value in env.items()}
        script = re.sub(r"(?<!\$)\{\{.*?\}\}|\$\{\{.*?\}\}", "$UNKNOWN", script)
        for name, value in re.findall(r"""(?m)^\s*(?:export )?(\w+)=["']?([\w ./-]+)["']?$""", script):
            script = re.sub(rf"\${name}\b|\$\{{{name}\}}", value, script)
        script = re.sub(r"\$\{\w+\}(?=[a-z])", "", re.sub(r"\$\{\w+:-([\w ./-]*)\}", r"\1", script))
        folder = Path(os.path.normpath(folder))
        for command in shell.every_command(shell.parse(script).pipelines):
            words = [word.text for word in command.words]
            own = words if command.program == "export" else words[: len(words) - len(command.argv)]
            assigned = dict(word.split("=", 1) for word in own if re.match(r"\w+=", word))
            if command.program == "export":
                variables |= assigned
            elif command.program == "cd":
                folder = Path(os.path.normpath(folder / command.argv[-1]))
            elif (argv := launched(command.argv)) and folder.is_relative_to(self._top):
                yield Call(job, folder, variables | assigned, argv)
                for inner in self._started(folder, argv) if depth < _DEEPEST else []:
                    yield from self._calls(job, folder, variables | assigned, inner, depth + 1)

    def _started(self, folder: Path, argv: list[str]) -> list[str]:
        if argv[0] in ("make", "just"):
            known = tasks.make_targets(folder) if argv[0] == "make" else tasks.just_recipes(folder)
            return [known[word] for word in argv[1:] if word in known and not SPECIAL.search(word)]
        name = argv[1] if argv[0] in ("sh", "bash") and argv[1:] else argv[0]
        if re.fullmatch(r"(?:\./)?\w[\w/-]*(?:/[\w-]+|\.sh)", name) and not SPECIAL.search(name):
            text = text_of(folder / name)
            return [text] if name.endswith(".sh") or re.match(r"#!.*sh\b", text) else []
        return []


def launched(argv: list[str]) -> list[str]:
    while launcher := _LAUNCHER.match(" ".join([*argv[:2], ""])):
        argv = argv[len(launcher[0].split()) :]
        while argv and argv[0].startswith("-"):
            argv = argv[2 if _LAUNCHER_VALUE.fullmatch(argv[0]) else 1 :]
    if argv and (inner := re.fullmatch(r"(?:.*(?:venv/bin|node_modules/\.bin)/|\./)(.+)", argv[0])):
        return launched([inner[1], *argv[1:]])
    return argv


def options(calls: Sequence[Call], flags: str = "", valued: str = "") -> list[str]:
    """Of the options that the patterns allow, those on which all calls agree."""

    def given(argv: list[str]) -> Iterator[tuple[str, ...]]:
        for word, following in zip(argv, [*argv[1:], ""], strict=True):
            name, equals, value = word.partition("=")
            value = value if equals else following
            if flags and re.fullmatch(flags, word):
                yield (word,)
            elif (
                valued
                and re.fullmatch(valued, name)
                and re.fullmatch(r"(?!.*\.\.)[\w(.][\w ./:,()*-]*", value)
            ):
                yield (word,) if equals else (word, value)

    each = [list(given(call.argv)) for call in calls]
    agreed = [option for option in (each[0] if each else []) if all(option in other for other in each)]
    return [word for option in agreed for word in option]


def paths(calls: Sequence[Call], valued: str) -> list[str]:
    """All the files and folders that the calls name, or none if one of them runs everything.

    `valued` are the options whose value may look like a path.
    """
    found: list[str] = []
    for call in calls:
        named = [
            os.path.normpath(word)
            for before, word in zip(call.argv, call.argv[1:], strict=False)
            if _PLAIN.fullmatch(word) and ".." not in word and not re.fullmatch(valued, before)
            if (call.folder / word).exists()
        ]
        if not named or "." in named:
            return []
        found += [name for name in named if not SPECIAL.search(name) or len(named) > 1]
    return [name for name in dict.fromkeys(found) if not any(name.startswith(f"{other}/") for other in found)]


def variables(calls: Sequence[Call]) -> str:
    """Assignments to put before a command. Settings that are named for CI would need its servers."""
    found = ""
    for name, value in calls[0].env.items() if calls else ():
        is_agreed = all(call.env.get(name) == value for call in calls)
        if _VARIABLE.fullmatch(name) and _PLAIN.fullmatch(value) and is_agreed and not is_for_ci(value):
            # The first keeps imp's reporter on the path.
            found += (
                f'{name}="{value}:$PYTHONPATH" ' if name == "PYTHONPATH" else f"{name}={shlex.quote(value)} "
            )
    return found


def is_for_ci(text: str) -> bool:
    return bool(re.search(r"(?<![a-z])(?:ci|github|gitlab|docker|prod\w*|staging)(?![a-z])", text))
