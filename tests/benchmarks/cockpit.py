"""The cockpit on a large trace, in a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import sys
import termios
import threading
import time
from contextlib import contextmanager

import psutil

from imp_tui.app import LOGIN_DELAY
from runtime.base import text
from runtime.project import Project
from tests.benchmarks import big_trace
from tests.benchmarks.figures import IMP, Figure, cpu_once
from tests.screens.stage import Stage

SIZE = 160, 45
BARE = f"""
from textual.app import App
from textual.widgets import Static

class Bare(App):
    def compose(self):
        yield Static("Hello")

async def one_frame(pilot):
    await pilot.pause()
    pilot.app.exit()

Bare().run(headless=True, size={SIZE}, auto_pilot=one_frame)
"""


def measure(scratch):
    project = big_trace.project(scratch)
    yield from _first_frame(project, _set_up(scratch / "no-runs"))
    yield from _reports(project)
    yield from _in_a_terminal(project)


def _set_up(root):
    project = Project(root)
    project.roster.parent.mkdir(parents=True)
    project.roster.write_text("agents: []\n")
    return project


def _first_frame(project, empty):
    once = [IMP, "tui", "--once", "--size", "{}x{}".format(*SIZE)]
    commands = (once, project.root), (once, empty.root), ([sys.executable, "-c", BARE], empty.root)
    # The machine's speed drifts by more than the 10% at stake, so each ratio is taken within one turn.
    turns = [[cpu_once(*command) for command in commands] for _ in range(41)]
    to_empty, to_bare = (statistics.median(turn[0] / turn[other] for turn in turns) for other in (1, 2))
    yield Figure("CPU to one frame with data, against a bare Textual app", to_bare, "x", 1.5)
    yield Figure("CPU to one frame with data, against an empty project", to_empty, "x", 1.1)


def _reports(project):
    for key, tab, sign in (
        ("5", "Agents, with all the spend", "at list prices"),
        ("8", "Health", "runs_accepted"),
    ):
        with Terminal(project.root) as terminal:
            terminal.wait_for("Latest runs")
            before = terminal.cpu()
            yield Figure(f"Time to open {tab}", terminal.press(key, sign) * 1000, "ms")
            yield Figure("  CPU", (terminal.cpu() - before) * 1000, "ms")


def _in_a_terminal(project):
    with Terminal(project.root) as terminal:
        terminal.wait_for("Latest runs")
        terminal.drain(LOGIN_DELAY + 2)  # starting ends with a look at the roster's engines
        yield Figure("CPU when idle", terminal.load(), "%", 0.5)
        with _ten_events_a_second(project):
            terminal.wait_for("Live")
            yield Figure("CPU on Home while 10 events/s arrive", terminal.load(), "%", 5)
            terminal.press("3", "▌. benchrun  Keep")
            yield Figure("CPU on Runs, following that run", terminal.load(), "%", 5)
        terminal.press("n", "Plan, build, test and repair")  # this loads all that the keys can need
        yield Figure("Peak memory, with the form for a new run opened too", terminal.peak / 1e6, "MB", 100)


@contextmanager
def _ten_events_a_second(project):
    done = threading.Event()

    def write():
        stage = Stage(project)
        run, number = stage.run("benchrun", "Keep busy").agent("build"), 0
        while not done.wait(0.1):
            number += 1
            if number % 10:
                run.emit("tool_call", f"read: src/file{number}.py", agent="builder", ok=True)
            else:
                run.spend(1000, 0.01)
        run.end()
        stage.close()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()


def p95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


class Terminal:
    def __init__(self, root):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", *SIZE[::-1], 0, 0))
        env = {
            "HOME": os.environ["HOME"],
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "COLORTERM": "truecolor",
        }
        self._cockpit = psutil.Popen([IMP], cwd=root, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self.peak, self.shown = 0, ""
        self.spent = []  # the CPU seconds of each key of the last `p95`

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._cockpit.kill()
        self._cockpit.wait()
        os.close(self._ours)

    def press(self, key, pattern):
        """The seconds from the key until the terminal is sent that."""
        began = time.perf_counter()
        os.write(self._ours, key.encode())
        self.wait_for(pattern)
        took = time.perf_counter() - began
        self.peak = max(self.peak, self._cockpit.memory_info().rss)
        return took

    def p95(self, presses):
        """Milliseconds from key to paint, for keys that come a tenth of a second apart."""
        waits, self.spent = [], []
        for key, pattern in presses:
            before = self._own_cpu()
            waits.append(self.press(key, pattern))
            self.spent.append(self._own_cpu() - before)
            self.drain(0.1)
        return p95(waits) * 1000

    def keys(self, name, presses, target):
        """On the clock, and in CPU time, which other work on the machine changes less."""
        yield Figure(name, self.p95(presses), "ms", target)
        yield Figure("  CPU", p95(self.spent) * 1000, "ms")

    def wait_for(self, pattern):
        sent, deadline = b"", time.monotonic() + 30
        while not re.search(pattern, shown := text.printable(sent.decode(errors="ignore"))):
            assert time.monotonic() < deadline, f"{pattern!r} never showed"
            sent += self.read(1)
        self.shown += shown

    def drain(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.shown += text.printable(self.read(left).decode(errors="ignore"))

    def cpu(self):
        """Seconds so far, with those of its children that have ended."""
        return sum(self._cockpit.cpu_times()[:4])

    def load(self, seconds=15):
        """Percent of one core."""
        self.drain(1)
        before = self._own_cpu()
        self.drain(seconds)
        return (self._own_cpu() - before) / seconds * 100

    def _own_cpu(self):
        """To the nanosecond: Linux has a clock for each process."""
        return time.clock_gettime(~self._cockpit.pid << 3 | 2)

    def read(self, seconds):
        return os.read(self._ours, 1 << 16) if select.select([self._ours], [], [], seconds)[0] else b""
