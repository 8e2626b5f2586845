"""What imp adds to a run in a repository of 50,000 files, with an agent that takes no time."""

import statistics

from runtime.base import clock
from runtime.project import Project
from runtime.trace import queries
from runtime.trace.reader import read
from tests.benchmarks.figures import Figure, wall
from tests.support.project import Sandbox


def measure(scratch):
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


def _phase_seconds(box):
    phases = read(Project(box.root).db, queries.phases(box.run()))
    return {
        phase["name"]: clock.epoch(phase["ended_at"]) - clock.epoch(phase["started_at"]) for phase in phases
    }
