"""The outside programs that tests drive. `.ci/tools` installs them into .tools/."""

import os
import shutil
import sys
from pathlib import Path

import pytest

REPO = Path(__file__).parents[2]
FIXTURES = REPO / "tests" / "fixtures"
PATH = os.pathsep.join(
    [
        str(Path(sys.executable).parent),
        str(REPO / ".tools/npm/bin"),
        str(REPO / ".tools/conda/bin"),
        str(REPO / ".tools/managers"),
        str(REPO / ".tools/glab/bin"),
        os.environ["PATH"],
    ]
)


def need(program):
    """The path of a program. Without it the test is skipped, which fails in CI."""
    found = shutil.which(program, path=PATH)
    if not found:
        pytest.skip(f"{program} is not installed; `bash .ci/tools` installs it")
    return Path(found)


def newest_git():
    """A PATH on which git is the newest release."""
    return f"{need(str(REPO / '.tools/git/bin/git')).parent}{os.pathsep}{PATH}"


def copy_sample(folder):
    """A copy of the project that impactus wrote."""
    return Path(shutil.copytree(FIXTURES / "impactus-project", folder / "tabsplit"))
