"""How much sooner three workers finish a goal than one, with agents that only sleep."""

import time

from tests.benchmarks.figures import Figure
from tests.support import tasks
from tests.support.cluster import cluster
from tests.support.project import Sandbox

TASKS, SECONDS = 6, 20


def measure(scratch):
    one, three = (_seconds(scratch / f"cluster-{len(names)}", names) for names in (["a"], ["a", "b", "c"]))
    name = f"{TASKS} tasks of {SECONDS} s on three workers, against one"
    yield Figure(name, one / three, "x", 2.5, at_least=True)
    yield Figure("Those on one worker, against their agents alone", one / (TASKS * SECONDS), "x")


def _seconds(folder, names):
    (home := folder / "home").mkdir(parents=True)
    box = Sandbox(folder, home)
    box.write(tasks.files({number: {} for number in range(1, TASKS + 1)}))
    box.roster(["builder"], checks={"test": "! grep -s BUG *.txt"})
    box.commit().agent(build=tasks.by_task(f"sleep {SECONDS}; echo $WORKER > t$N.txt"))
    with cluster(box) as machines:
        machines.join(*names)
        began = time.perf_counter()
        assert f"{TASKS} done" in box.start("goal", "--cluster").communicate()[0]
        seconds = time.perf_counter() - began
    assert {file.read_text().strip() for file in box.root.glob("t*.txt")} == {*names}
    return seconds
