"""Reading a large trace from the command line."""

from tests.benchmarks import big_trace
from tests.benchmarks.figures import Figure, ratio
from tests.benchmarks.installed import install

TARGETS = {"runs": 3, "cost": 3, "models": 5, "health": 5}


def measure(scratch):
    project, ours = big_trace.project(scratch), install(scratch)
    root = project.root
    for command, target in TARGETS.items():
        value = ratio([ours.imp, command], ours.baseline, root, rounds=25)
        yield Figure(
            f"CPU of `imp {command}`, against importing argparse, sqlite3 and json", value, "x", target
        )
    value = ratio([ours.imp, "health"], ours.baseline, root, rounds=25, before=project.db.touch)
    yield Figure("  the same when the trace has changed since the last time", value, "x")
