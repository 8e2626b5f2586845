"""A project's own tools and HTTP routes, in `imp/tools/*.py`. They run only as the user has trusted them."""

import asyncio
import inspect
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

from runtime.base import text
from runtime.base.errors import ImpError
from runtime.chat import trust
from runtime.chat.tools.names import BUILT_IN
from runtime.project import OWN_TOOLS, Project

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


class Refusal(ImpError):
    """Raise it in a tool or a route to answer with an error of your own words."""


class Crash(ImpError):
    """A project's own function raised what it did not mean to."""


class Route(NamedTuple):
    method: str
    path: str
    function: Function


@dataclass
class OwnCode:
    tools: dict[str, Function] = field(default_factory=dict)
    routes: list[Route] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why something was left out


_loading = ContextVar[OwnCode | None]("loading", default=None)


def tool(function: F) -> F:
    """Offer this function to agents. They read its docstring, and the names and types of its parameters."""
    name = function.__name__
    if not re.fullmatch(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)*", name) or len(name) > 50:
        raise ImpError(f"Rename `{name}`: a tool's name has up to 50 lower-case letters, digits and `_`.")
    if not inspect.getdoc(function):
        raise ImpError(f"Give `{name}` a docstring. It tells the agent when to call the tool.")
    if own := _loading.get():
        if name in (*BUILT_IN, *own.tools):
            raise ImpError(f"There is already a tool `{name}`. Rename this one.")
        own.tools[name] = function
    return function


def route(method: str, path: str = "") -> Callable[[F], F]:
    """Have `imp serve` answer a request with this function, as in `@route("GET", "/orders/{id}")`."""
    if str(method).upper() not in METHODS or not path.startswith("/"):
        raise ImpError(f'Write `@route("GET", "/path")`. The methods are {", ".join(METHODS)}.')

    def register(function: F) -> F:
        if own := _loading.get():
            if any(each[:2] == (method.upper(), path) for each in own.routes):
                raise ImpError(f"There is already a route {method.upper()} {path}. Change this one.")
            own.routes.append(Route(method.upper(), path, function))
        return function

    return register


def load(project: Project) -> OwnCode:
    """A file that fails is left out whole, and the others still load."""
    sources = trust.trusted_tools(project)
    if sources is None:
        advice = "Read the files, then run `imp mcp --trust`."
        return OwnCode(problems=[f"{OWN_TOOLS}/ is new or has changed, so it is not loaded. {advice}"])
    own = OwnCode()
    for file, source in sources.items():
        grown = OwnCode({**own.tools}, [*own.routes], own.problems)
        token = _loading.set(grown)
        try:
            _run(file, source)
            own = grown
        except (Exception, SystemExit) as error:
            own.problems.append(mistake(file, error))
        finally:
            _loading.reset(token)
    return own


async def call(function: Function, arguments: dict[str, Any]) -> Any:
    """A plain function runs in a thread, so that it holds up nothing else."""
    try:
        if inspect.iscoroutinefunction(function):
            return await function(**arguments)
        return await asyncio.to_thread(function, **arguments)
    except ImpError:
        raise
    except (Exception, SystemExit) as error:
        raise Crash(mistake(file_of(function), error)) from error


def file_of(function: Function) -> Path:
    return Path(inspect.unwrap(function).__code__.co_filename)


def mistake(file: Path, error: BaseException) -> str:
    """The error, after the line of the user's file from which it came."""
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
    ]
    said = str(error) if isinstance(error, ImpError) else f"{type(error).__name__}: {error}"
    return f"{OWN_TOOLS}/{file.name}{f':{lines[-1]}' if lines else ''}: {text.headline(said, 1000)}"


def _run(file: Path, source: bytes) -> None:
    """The very bytes that were trusted, and not the file or a cached copy of it."""
    module = ModuleType(f"imp_tools_{file.stem}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # dataclasses and pydantic look a class's module up
    with redirect_stdout(sys.stderr):  # standard output is for MCP, or for JSON
        exec(compile(source, file, "exec"), vars(module))
