"""Reading a large trace from the command line. It gains a run before each measurement, as in daily work."""

from contextlib import closing

from tests.benchmarks import big_trace
from tests.benchmarks.figures import Figure, ratio
from tests.benchmarks.installed import install
from tests.screens.stage import Stage

TARGETS = {"runs": 3, "cost": 3, "models": 5, "health": 5}


def measure(scratch):
    project, ours = big_trace.project(scratch), install(scratch)

    def figure(name, command):
        argv, add_a_run = [ours.imp, command], lambda: big_trace.fill(project, 1)
        return Figure(name, ratio(argv, ours.baseline, project.root, 25, add_a_run), "x", TARGETS[command])

    for command in TARGETS:
        yield figure(f"CPU of `imp {command}`, against importing argparse, sqlite3 and json", command)
    with closing(Stage(project)) as stage:
        live = stage.run("live", "Add more").agent("build")
        yield figure("  the same while a run is under way", "health")
        live.end()
