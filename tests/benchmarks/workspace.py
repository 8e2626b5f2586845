"""What workspaces cost: in a repository of 50,000 files, beside a large `node_modules`, and 32 at once."""

import os
import shutil
import statistics
import subprocess
import time

from runtime.base import clock
from runtime.project import Project
from runtime.trace import queries
from runtime.trace.reader import read
from tests.benchmarks.figures import Figure, wall
from tests.support import tasks
from tests.support.project import Sandbox

AGENTS, SECONDS = 32, 20
# Half a second of work. On two cores, 32 of them at once would take twice the time limit.
COMPUTES = "python -Sc 'import time\nwhile time.process_time() < 0.5: pass'"
LIMIT_SECONDS = 4


def measure(scratch):
    yield from _many_files(scratch)
    yield from _large_packages(scratch)
    yield from _many_agents(scratch)


def _many_files(scratch):
    """With an agent that takes no time."""
    box = Sandbox(scratch / "big-repository", scratch)
    box.write({f"src/{n // 1000}/{n // 50 % 20}/file_{n}.txt": f"{n}\n" for n in range(50_000)})
    box.roster(checks={"test": "true"})
    box.agent(build='echo "$FIA_FDA_RUN" >> src/0/0/file_0.txt')
    box.git("config", "gc.auto", "0")
    box.commit()
    runs = [_phase_seconds(box) for _ in range(8)][1:]  # the first one makes the workspace
    status = wall(lambda: box.git("status"))
    for title, phase, target in (
        ("An agent's phase", "build", 3),
        ("Making a reused workspace ready", "setup", 10),
        ("A test phase", "test_1", None),
        ("Landing", "commit", None),
    ):
        seconds = statistics.median(run[phase] for run in runs)
        yield Figure(f"{title}, against one `git status`", seconds / status, "x", target)


def _large_packages(scratch):
    """1.4 GB in 100,000 files."""
    (home := scratch / "packages-home").mkdir()
    box, content = Sandbox(scratch / "packages", home), os.urandom(14_000)
    box.write({f"node_modules/p{n // 50}/d{n // 10 % 5}/{n}.js": content for n in range(100_000)})
    box.write({".gitignore": "node_modules\n"})
    box.roster(checks={"test": "test -s node_modules/p1999/d4/99999.js"})
    box.commit().agent(build="echo new > new.txt")
    seconds, began = _phase_seconds(box)["setup"], time.perf_counter()
    subprocess.run(["cp", "-R", "node_modules", box.out / "copy"], cwd=box.root, check=True)
    copying = time.perf_counter() - began
    share = 100 * _kilobytes(home) / _kilobytes(box.out / "copy")
    shutil.rmtree(scratch / "packages")
    yield Figure("A new workspace beside a 1.4 GB node_modules", seconds, "s", 2)
    yield Figure("The same, against `cp -R` of that folder", seconds / copying, "x")
    yield Figure("Its disk space, against that copy's", share, "%", 5)


def _kilobytes(folder):
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0])


def _many_agents(scratch):
    box = Sandbox(scratch / "many-agents", scratch)
    box.write(tasks.files({number: {} for number in range(1, AGENTS + 1)}))
    box.roster(["builder"], checks={"test": COMPUTES, "timeout_minutes": LIMIT_SECONDS / 60})
    box.commit().agent(build=tasks.by_task(f"sleep {SECONDS}; touch t$N.txt"))
    began = time.perf_counter()
    box.start("goal", "--jobs", str(AGENTS)).communicate()
    seconds = time.perf_counter() - began
    logs = "".join(file.read_text() for file in box.root.glob("imp/data/sessions/*/events.jsonl"))
    lost = AGENTS - len(tasks.landed_tasks(box))
    name = f"{AGENTS} agents that sleep {SECONDS} s at --jobs {AGENTS}"
    yield Figure(f"{name}, against their sleep in a row", AGENTS * SECONDS / seconds, "x")
    yield Figure("Their tasks that did not land", lost, "", 0)
    yield Figure("Their agent calls beyond one for each task", len(box.calls) - AGENTS, "", 0)
    yield Figure("Their checks that timed out", logs.count('"timed out after'), "", 0)


def _phase_seconds(box):
    phases = read(Project(box.root).db, queries.phases(box.run()))
    return {
        phase["name"]: clock.epoch(phase["ended_at"]) - clock.epoch(phase["started_at"]) for phase in phases
    }
