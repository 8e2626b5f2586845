"""Handing the terminal to the user's editor."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from runtime.base.errors import ImpError
from runtime.plan.editor import open_in_editor


def visit(app: App[Any], root: Path, path: str, line: int, refuse: Callable[[str], None]) -> bool:
    """False where there is no terminal to hand over."""
    try:
        with app.suspend():
            try:  # an exception that left the block would leave the terminal suspended
                open_in_editor(root / path, line)
            except (ImpError, OSError, KeyboardInterrupt) as error:
                refuse(str(error) or "The editor was interrupted.")
    except SuspendNotSupported:
        refuse(f"An editor needs a terminal of your own. The place is {path}:{line}.")
        return False
    return True
