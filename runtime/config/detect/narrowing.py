"""Whether a detected command checks less than the one that was detected before it."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from typing import NamedTuple

from runtime.base.globs import is_within
from runtime.config.detect.hints import launched

_PART = re.compile(r"\(cd ('[^']*'|\S+) && (.*?)\)(?= && |$)|(?!&& )(\S.*?)(?= && |$)")
_MANAGER = re.compile(r"npm|pnpm|yarn|bun")
_HAS_SUBCOMMAND = re.compile(
    r"ruff|ty|go|cargo|golangci-lint|vitest|make|just|django|.*manage\.py|.*rails|rake"
)
_VALUED = re.compile(
    r"-[cmkp]|--?tags|--(?:ds|ignore(?:-glob)?|extend-ignore|deselect|import-mode|config(?:-file|uration)?|select"
    r"|exclude(?:-tag)?|max-line-length|package|project|settings|pythonpath|features|filter)"
)
_LIMITS = re.compile(r"(?:-[mk]|-short|--(?:(?:extend-)?ignore[\w-]*|deselect|exclude[\w-]*))(?:=.*)?")
_WIDENS = re.compile(r"--(?:strict|all-features|doctest-modules|workspaces?|recursive|features=.*)")
_NEUTRAL = re.compile(r"--import-mode=.*|--noinput|--if-present|(?:TZ|PYTHONPATH|SKIP_ENV_VALIDATION)=.*")


class _Call(NamedTuple):
    tool: tuple[str, ...]  # with its folder first
    options: set[str]
    paths: set[str]  # none stands for all


def narrows(old: str, new: str, existed: Callable[[str], bool]) -> bool:
    """What cannot be told to check as much counts. `existed` tells whether the start had a path."""
    calls = list(_calls(new))
    return not all(any(_covers(now, was, existed) for now in calls) for was in _calls(old))


def _covers(new: _Call, old: _Call, existed: Callable[[str], bool]) -> bool:
    def spares_only_new_files(option: str) -> bool:
        name, _, path = option.partition("=")
        is_place = name == "--ignore" and new.tool[1] == "pytest"
        return is_place and not existed(posixpath.normpath(posixpath.join(new.tool[0], path)))

    return (
        (
            new.tool == old.tool
            or (old.tool, new.tool) == tuple((new.tool[0], x) for x in ("unittest", "pytest"))
        )
        and all(_WIDENS.fullmatch(each) or spares_only_new_files(each) for each in new.options - old.options)
        and all(_LIMITS.fullmatch(each) for each in old.options - new.options)
        and (not new.paths or (bool(old.paths) and all(is_within(path, new.paths) for path in old.paths)))
    )


def _calls(command: str) -> Iterator[_Call]:
    for folder, inner, plain in _PART.findall(command):
        for part in (inner or plain).split(" && "):
            yield _call(folder.strip("'"), re.findall(r"\S+", part) if "(cd " in part else shlex.split(part))


def _call(folder: str, words: list[str]) -> _Call:
    variables = [word for word in words if re.match(r"[A-Z_]+=", word)]
    argv = launched([word for word in words if word not in variables]) or words
    options, named, rest = set(variables), [], iter(argv[1:])
    for word in rest:
        if _VALUED.fullmatch(word):
            options.add(f"{word}={next(rest, '')}")
        elif word.startswith("-"):
            options.add(word)
        else:
            named.append(word)
    tool: tuple[str, ...]
    program = posixpath.basename(argv[0])
    if _MANAGER.fullmatch(program):  # each runs the same script
        tool, named = ("script", *(word for word in named if word != "run")), []
    elif program == "unittest":
        tool, named, options = (program,), named[1:], options - {"-s"}
    else:
        count = bool(_HAS_SUBCOMMAND.fullmatch(program))
        tool, named = (program, *named[:count]), named[count:]
    paths = {posixpath.normpath(path) for path in named}
    options = {each for each in options if not _NEUTRAL.fullmatch(each)}
    return _Call((folder, *tool), options, set() if "." in paths else paths)
