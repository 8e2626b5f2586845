"""imp as its users have it: from a wheel, compiled, in an environment of its own.

A developer's environment runs its `.pth` files at every start. That slows a baseline as much as imp, and so
flatters the ratio between them.
"""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import NamedTuple

from tests.support.tools import REPO


class Install(NamedTuple):
    imp: str
    python: str

    @property
    def baseline(self):
        """The least that a Python command which reads a trace could cost."""
        return [self.python, "-c", "import argparse, sqlite3, json"]


def install(scratch):
    """Made once, and shared by the benchmarks. The dependencies are this environment's own, by links."""
    folder = scratch / "installed"
    made = Install(str(folder / "bin/imp"), str(folder / "bin/python"))
    if not folder.exists():
        venv.create(folder, symlinks=True)
        packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
        for each in Path(sysconfig.get_path("purelib")).iterdir():
            if each.suffix != ".pth" and not each.name.startswith("imp_tui"):
                (packages / each.name).symlink_to(each)
        _python("hatchling", "build", "-t", "wheel", "-d", folder)
        _python("pip", "--python", made.python, "install", "--no-deps", "--no-index", *folder.glob("*.whl"))
    return made


def _python(*args):
    subprocess.run([sys.executable, "-m", *args], cwd=REPO, check=True, capture_output=True)
