"""Starting and stopping this machine's scheduler."""

import os
import re
import shlex
import signal
import time
from importlib.util import find_spec

from runtime.base.errors import ImpError, UsageError
from runtime.base.processes import detached, liveness
from runtime.cluster.status import Status, folder, read_status
from runtime.config.machine import cluster_key
from runtime.project import Project

PORT = 8786
LEASE = 30  # seconds

_ADDRESS = re.compile(r"(?:tls://)?(?P<host>[\w.-]+|\[[\da-fA-F:]+\])(?::(?P<port>\d{1,5}))?", re.ASCII)


def check_extra() -> None:
    if not find_spec("distributed"):
        raise ImpError(
            "Several machines need the extra `cluster`. In imp's source folder, run "
            "`pipx install --force '.[cluster]'` or `uv tool install '.[cluster]'`."
        )


def check_ready(project: Project) -> None:
    """For a goal that is about to begin."""
    from runtime.cluster.obstacles import obstacle
    from runtime.config.roster.load import load_roster
    from runtime.git.repo import Repo

    check_extra()
    repo = Repo(project)
    if why := obstacle(repo, load_roster(project).settings.cluster.send, repo.head()):
        raise ImpError(f"{why} Without the cluster, the goal is built on this machine.")
    if not (status := running()).workers:
        raise ImpError(f"The cluster has no worker. `imp cluster join {status.address}` makes a machine one.")


def running() -> Status:
    if not (status := read_status()):
        raise ImpError("No cluster is running on this machine. `imp cluster start` starts one.")
    return status


def how_to_join(status: Status) -> list[str]:
    """Paragraphs. One that is indented is a command."""
    join = f"  imp cluster join {status.address}"
    if status.address.startswith(("127.", "localhost:", "[::1]")):
        only = "Only this machine can reach it. For others, start it with the address that they know it by."
        return [only, "To add a worker, run:", join]
    return [
        "To make a machine a worker, install imp there with the extra `cluster`, and log in to your engines. "
        "Copy the key to it. Whoever has the key can run programs on every machine of the cluster.",
        "  ssh WORKER mkdir -p .config/imp/cluster",
        f"  scp {shlex.quote(str(cluster_key()))} WORKER:.config/imp/cluster/",
        "Then run there:",
        join,
    ]


def full_address(typed: str) -> str:
    """As HOST:PORT."""
    if not (found := _ADDRESS.fullmatch(typed.strip())) or int(port := found["port"] or PORT) > 65535:
        raise UsageError(f"`{typed}` is no address. Write HOST or HOST:PORT, as in 192.168.1.5:{PORT}.")
    if not found["host"].strip("0.:[]"):
        raise UsageError(f"{found['host']} names no machine. Give the address by which workers reach it.")
    return f"{found['host']}:{int(port)}"


def start(address: str, lease: float = LEASE) -> Status:
    """Returns once workers can join. The scheduler outlives the terminal."""
    check_extra()
    address, log = full_address(address), folder() / "scheduler.log"
    if status := read_status():
        raise ImpError(f"A cluster is running already, at {status.address}. `imp cluster stop` ends it.")

    def is_ready(pid: int) -> bool:
        return bool((status := read_status()) and status.pid == pid)

    detached.start("runtime.cluster.scheduler", address, str(lease), cwd=folder(), log=log, is_ready=is_ready)
    return running()


def stop() -> None:
    status = running()
    os.kill(status.pid, signal.SIGTERM)
    while liveness.is_alive(status.pid, status.pid_started):
        time.sleep(0.05)
