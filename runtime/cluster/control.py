"""Starting and stopping this machine's scheduler."""

import os
import re
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

from runtime.base.errors import ImpError, UsageError
from runtime.base.files import write_private
from runtime.base.processes import liveness
from runtime.cluster.status import Status, folder, read_status

PORT = 8786

_ADDRESS = re.compile(r"(?:tls://)?(?P<host>[\w.-]+|\[[\da-fA-F:]+\])(?::(?P<port>\d{1,5}))?", re.ASCII)


def check_extra() -> None:
    if not find_spec("distributed"):
        raise ImpError(
            "Several machines need the extra `cluster`. In imp's source folder, run "
            "`pipx install --force '.[cluster]'` or `uv tool install '.[cluster]'`."
        )


def check_ready() -> None:
    """For a goal that is about to begin."""
    check_extra()
    if not (status := running()).workers:
        raise ImpError(f"The cluster has no worker. `imp cluster join {status.address}` makes a machine one.")


def running() -> Status:
    if not (status := read_status()):
        raise ImpError("No cluster is running on this machine. `imp cluster start` starts one.")
    return status


def full_address(typed: str) -> str:
    """As HOST:PORT."""
    if not (found := _ADDRESS.fullmatch(typed.strip())) or int(port := found["port"] or PORT) > 65535:
        raise UsageError(f"`{typed}` is no address. Write HOST or HOST:PORT, as in 192.168.1.5:{PORT}.")
    if not found["host"].strip("0.:[]"):
        raise UsageError(f"{found['host']} names no machine. Give the address by which workers reach it.")
    return f"{found['host']}:{int(port)}"


def start(address: str, lease: float) -> Status:
    """Returns once workers can join. The scheduler outlives the terminal."""
    check_extra()
    address, log = full_address(address), folder() / "scheduler.log"
    if status := read_status():
        raise ImpError(f"A cluster is running already, at {status.address}. `imp cluster stop` ends it.")
    write_private(log, "")
    with log.open("ab") as output:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "runtime.cluster.scheduler", address, str(lease)],
            cwd=folder(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    while child.poll() is None:
        if (status := read_status()) and status.pid == child.pid:
            return status
        time.sleep(0.05)
    raise ImpError(log.read_text(errors="replace").strip().rpartition("\n")[2])


def stop() -> None:
    status = running()
    os.kill(status.pid, signal.SIGTERM)
    while liveness.is_alive(status.pid, status.pid_started):
        time.sleep(0.05)
