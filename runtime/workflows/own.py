"""A project's own workflows, in `imp/workflows/*.py`. Only `load` runs any of their code."""

import ast
import keyword
import os
import re
import runpy
import traceback
from pathlib import Path

from runtime.base import text
from runtime.base.assets import ASSETS
from runtime.base.errors import ImpError, UsageError
from runtime.project import OWN_WORKFLOWS, Project
from runtime.run.run import Traits
from runtime.workflows.registry import Listing, Workflow

_FORM = (
    'Write `@flow.workflow("What it does", "builder", tested=True)`, with plain values, above an `async def`.'
)


def listings(project: Project, taken: set[str]) -> tuple[dict[str, Listing], dict[str, str]]:
    """The workflows by name, and by file name what keeps others from being listed."""
    found: dict[str, Listing] = {}
    problems = {}
    for file in sorted((project.root / OWN_WORKFLOWS).glob("[!_.]*.py")):
        try:
            for listing, line in _read(file):
                if listing.name.lower() in taken | found.keys():
                    raise _fault(line, f"There is already a workflow `{listing.name}`. Rename this one.")
                found[listing.name.lower()] = listing
        except SyntaxError as error:
            problems[file.stem] = f"{OWN_WORKFLOWS}/{file.name}:{error.lineno or 1}: {error.msg}"
        except (OSError, ValueError) as error:
            problems[file.stem] = f"{OWN_WORKFLOWS}/{file.name}:1: {error}"
    return found, problems


def load(listing: Listing) -> Workflow:
    found = runpy.run_path(str(listing.file), run_name=f"imp_workflow_{listing.file.stem}").get(listing.name)
    if not isinstance(found, Workflow):
        raise ImpError(f"{OWN_WORKFLOWS}/{listing.file.name}: `{listing.name}` is no workflow. {_FORM}")
    return found


def mistake(project: Project, error: BaseException) -> str | None:
    """Where in a project's workflow this error came from, if it did."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).parent == project.root / OWN_WORKFLOWS]
    if not own:
        return None
    said = str(error) if isinstance(error, ImpError) else f"{type(error).__name__}: {error}"
    return f"{os.path.relpath(own[-1].filename, project.root)}:{own[-1].lineno}: {text.shorten(said, 1000)}"


def scaffold(project: Project, name: str, taken: set[str]) -> Path:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or keyword.iskeyword(name) or name == "flow":
        raise UsageError("A workflow's name is a Python function's: lower-case letters, digits and `_`.")
    file = project.root / OWN_WORKFLOWS / f"{name}.py"
    if name in taken or os.path.lexists(file):
        raise ImpError(f"There is already a workflow `{name}`. Choose another name.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text((ASSETS / "workflow.txt").read_text("utf-8").replace("NAME", name), "utf-8")
    return file


def _read(file: Path) -> list[tuple[Listing, int]]:
    found = []
    for node in ast.parse(file.read_bytes()).body:
        for decorator in getattr(node, "decorator_list", ()):
            if ast.unparse(getattr(decorator, "func", decorator)).rpartition(".")[2] == "workflow":
                found.append((_listing(file, node, decorator), decorator.lineno))
    if not found:
        raise _fault(1, f"No workflow is in this file. {_FORM}")
    return found


def _listing(file: Path, node: ast.stmt, call: ast.expr) -> Listing:
    if isinstance(node, ast.AsyncFunctionDef) and isinstance(call, ast.Call):
        words = [getattr(each, "value", None) for each in call.args]
        options = {each.arg: getattr(each.value, "value", None) for each in call.keywords}
        tested = options.pop("tested", False)
        if (
            words
            and all(isinstance(word, str) for word in words)
            and isinstance(tested, bool)
            and not options
        ):
            description, *agents = map(str, words)
            return Listing(node.name, text.headline(description), tuple(agents), tested, file, Traits())
    raise _fault(call.lineno, _FORM)


def _fault(line: int, message: str) -> SyntaxError:
    return SyntaxError(message, ("", line, 0, ""))
