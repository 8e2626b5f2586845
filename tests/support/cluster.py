"""A scheduler and workers with homes of their own: on loopback, or each on a host that the test makes."""

import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from itertools import count

import psutil

from tests.support.project import IMP, wait_for
from tests.support.tools import need

KEY = ".config/imp/cluster/key.pem"


class Network:
    """Network namespaces on one bridge, inside a user namespace. The machine's own network is not touched."""

    address = "10.77.0.1"

    def __init__(self, stack):
        self._stack, self._ip, self._numbers, self._cables = stack, str(need("ip")), count(2), {}
        self.home = self._enter(self._hold("--map-root-user"))
        self._set(
            self.home, "link add lan type bridge", f"addr add {self.address}/24 dev lan", "link set lan up"
        )

    def host(self, name):
        """The words before a command that is to run on it."""
        pid, number = self._hold(within=self.home), next(self._numbers)
        cable = self._cables[name] = f"cable{number}"
        self._set(self.home, f"link add {cable} type veth peer name eth0 netns {pid}", f"link set {cable} up")
        self._set(self._enter(pid), f"addr add 10.77.0.{number}/24 dev eth0", "link set eth0 up")
        self.plug(name)
        return self._enter(pid)

    def plug(self, name):
        self._set(self.home, f"link set {self._cables[name]} master lan")

    def unplug(self, name):
        """Its packets are lost, and neither side is told."""
        self._set(self.home, f"link set {self._cables[name]} nomaster")

    def _hold(self, *options, within=()):
        argv = [*within, need("unshare"), *options, "--net", "sh", "-c", "echo; exec cat"]
        holder = self._stack.enter_context(
            subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        )
        assert holder.stdout.readline(), "this machine lets no namespace be made"
        return holder.pid

    def _enter(self, pid):
        return (str(need("nsenter")), f"--target={pid}", "--user", "--net", "--preserve-credentials")

    def _set(self, host, *commands):
        lines = "\n".join(["link set lo up", *commands, ""])
        subprocess.run([*host, self._ip, "-batch", "-"], input=lines, text=True, check=True)


class Cluster:
    def __init__(self, stack, box, lease, network):
        self._stack, self._box, self.network, self.processes = stack, box, network, {}
        box.launcher = network.home if network else ()
        box.env["WORKER"] = "home"
        host = network.address if network else "127.0.0.1"
        stack.callback(box.imp, "cluster", "stop", code=None)
        self.address = box.json("cluster", "start", "--address", f"{host}:0", "--lease", str(lease))[
            "address"
        ]

    def home(self, name):
        return self._box.out.with_name(name)

    def start(self, name, slots=1, key=None, **env):
        """`imp cluster join` on a machine of its own. Its agents know it as `$WORKER`."""
        (copy := self.home(name) / KEY).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(key or self._box.home / KEY, copy)
        host = self.network.host(name) if self.network else ()
        process = self.processes[name] = subprocess.Popen(
            [*host, IMP, "cluster", "join", self.address, "--name", name, "--slots", str(slots)],
            cwd=self.home(name),
            env=self._box.env | {"HOME": str(self.home(name)), "WORKER": name, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def join(self, *names, **options):
        for process in [self.start(name, **options) for name in names]:
            assert "works for" in (said := process.stdout.readline()), said + process.stdout.read()
        wait_for(lambda: {*names} <= self.workers())

    def workers(self):
        return {each["name"] for each in self._box.json("cluster")["workers"]}

    def below(self, name):
        """Every process that a worker has started."""
        return psutil.Process(self.processes[name].pid).children(recursive=True)


def are_gone(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


@contextmanager
def cluster(box, lease=30, in_namespaces=False):
    with ExitStack() as stack:
        yield Cluster(stack, box, lease, Network(stack) if in_namespaces else None)
