"""A project and a home outside the temporary folder, where the sandbox has a say."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.project import Sandbox
from tests.support.tools import need

PLACES = ("bubblewrap", "Landlock", "not-root")  # the last under bubblewrap
_AS_ON_UBUNTU = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n"


def without_bubblewrap(folder):
    """A folder for the start of PATH."""
    folder.mkdir(exist_ok=True)
    (folder / "bwrap").write_text(_AS_ON_UBUNTU)
    (folder / "bwrap").chmod(0o755)
    return folder


@contextmanager
def confined(place, tmp_path):
    need("bwrap")
    with tempfile.TemporaryDirectory(dir="/var/tmp", prefix="imp-test-") as name:
        (home := Path(name, "home")).mkdir()
        box = Sandbox(tmp_path, home, top=home / "project")
        if place == "Landlock":
            box.env["PATH"] = f"{without_bubblewrap(tmp_path / 'ubuntu')}:{box.env['PATH']}"
        if place == "not-root":  # the same files under another id, and with no capability
            box.launcher = (str(need("unshare")), "--map-user=1000", "--map-group=1000")
        yield box
