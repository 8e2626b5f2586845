"""Running one of imp's modules in a process that outlives the terminal and the cockpit."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from runtime.base.errors import ImpError
from runtime.base.files import append_private, write_private


def spawn(
    module: str, *args: str, cwd: Path, log: Path, stdin: int = subprocess.DEVNULL
) -> "subprocess.Popen[bytes]":
    """What it prints is added to `log`."""
    with append_private(log) as output:
        argv = [sys.executable, "-P", "-m", module, *args]
        return subprocess.Popen(
            argv, cwd=cwd, stdin=stdin, stdout=output, stderr=output, start_new_session=True
        )


def start(
    module: str, *args: str, cwd: Path, log: Path, is_ready: Callable[[int], object]
) -> "subprocess.Popen[bytes]":
    """Returns once `is_ready` holds for its pid. If it fails first, raises the last line of a new `log`."""
    write_private(log, "")
    child = spawn(module, *args, cwd=cwd, log=log)
    while child.poll() is None and not is_ready(child.pid):
        time.sleep(0.05)
    if child.returncode:
        raise ImpError(log.read_text(errors="replace").strip().rpartition("\n")[2])
    return child


def reap(child: "subprocess.Popen[bytes]") -> None:
    """For a parent that lives on, such as the cockpit: a child that nobody waits for stays a zombie."""
    threading.Thread(target=child.wait, daemon=True).start()
