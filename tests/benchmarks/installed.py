"""imp as its users have it: from a wheel, compiled, in an environment of its own.

A developer's environment runs its `.pth` files at every start. That slows a baseline as much as imp, and so
flatters the ratio between them.
"""

from typing import NamedTuple

from tests.support import wheel
from tests.support.project import Sandbox


class Install(NamedTuple):
    imp: str
    python: str

    @property
    def baseline(self):
        """The least that a Python command which reads a trace could cost."""
        return [self.python, "-c", "import argparse, sqlite3, json"]


def install(scratch):
    """Made once, and shared by the benchmarks."""
    folder = scratch / "wheel"
    if not folder.exists():
        wheel.install(Sandbox(folder, folder))
    return Install(*(str(folder / "out/venv/bin" / name) for name in ("imp", "python")))
