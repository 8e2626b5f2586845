import ast
import re
import tomllib

import textual
from textual._compositor import Compositor
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver

from tests.support.tools import REPO

MODULE = REPO / "widgets/textual_private.py"


def private_names(path):
    """The attributes, methods and imports from Textual that a file names. A plain function is its own."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Attribute):
            names.add(node.attr)
        elif isinstance(node, ast.ClassDef):
            names.update(getattr(each, "name", "") for each in node.body)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("textual"):
            names.update([*node.module.split("."), *(each.name for each in node.names)])
    return {name for name in names if re.match(r"_[a-z]|UPDATE_PERIOD", name)}


async def textuals_names(with_driver=False):
    async with App().run_test() as pilot:
        owners = (pilot.app, pilot.app.screen, textual.screen)
        owners += (textual, LinuxDriver(pilot.app), Compositor()) * with_driver  # their names are common ones
        return {name for owner in owners for name in dir(owner)}


async def test_textual_still_has_each_name():
    used = private_names(MODULE)
    assert used >= {"_fatal_error", "_compositor_refresh", "_render_chops", "UPDATE_PERIOD"}
    assert used - await textuals_names(with_driver=True) == {
        "_known",
        "_lines",
        "_areas",
        "_stretches",
    }  # ours


async def test_no_other_module_uses_one():
    theirs = await textuals_names()
    paths = [path for package in ("imp_tui", "screens", "widgets") for path in (REPO / package).rglob("*.py")]
    drawing = [
        path
        for path in paths
        if re.search(r"(?m)^(?:from|import) (?:textual|screens|widgets)", path.read_text())
    ]
    assert [path for path in drawing if private_names(path) & theirs] == [MODULE]


def test_the_version_that_these_tests_see_is_the_only_one_allowed():
    project = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]
    assert f"textual=={textual.__version__}" in project["dependencies"]
