"""imp's two names. impactus also installs an `imp`, so whatever runs unattended calls the second."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

OWN_NAME = "imp-tui"
# Below the home folder. Hooks are committed and shared, so this is the same on every machine.
LINK_FOLDER = ".local/state/imp"


def leave_link() -> None:
    """For the hooks of an engine whose PATH lacks imp, such as an editor started from the desktop."""
    link, beside = Path.home() / LINK_FOLDER / OWN_NAME, os.path.dirname(sys.executable)
    found = shutil.which(OWN_NAME, path=beside) or shutil.which(OWN_NAME)
    if found and (program := os.path.realpath(found)) != os.path.realpath(link):
        with suppress(OSError):  # the hooks then say that they cannot reach imp
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(program)


def namesake() -> Path | None:
    """The `imp` that a shell would start, if that is another program. It is read, and never run."""
    if not (found := shutil.which("imp")):
        return None
    file = Path(found)
    if file.parent.name == "shims" and file.with_name(OWN_NAME).exists():  # pyenv's, asdf's or mise's
        return None
    with suppress(OSError), file.open("rb") as stream:
        if b"imp_tui" in stream.read(4096):
            return None
    return file


def clash() -> str:
    """The cause and the fix, or nothing."""
    if not (file := namesake()):
        return ""
    if "impactus" in str(file.resolve()):
        what, fix = "impactus's program", "run `npm uninstall -g impactus` and install imp again"
    else:
        what, fix = "another program", "put imp's folder first on PATH"
    return f"`imp` starts {what}, {file}. Type `{OWN_NAME}` in its place, or {fix}."
