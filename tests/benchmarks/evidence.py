"""The evidence for a tested change of three places, beside 20 files of tests that each take a while."""

import statistics

from runtime.base import clock
from tests.benchmarks.figures import Figure
from tests.support.hollow import Python
from tests.support.project import Sandbox, put

SLOW_TEST = "import time\n\n\ndef test_waits():\n    time.sleep(0.5)\n    assert time.time()\n"


def measure(scratch):
    box = Sandbox(scratch / "evidence", scratch)
    box.write(Python.files() | {f"tests/test_{n}.py": SLOW_TEST for n in range(20)})
    box.roster(evidence={})
    box.commit()
    tests = [Python.test(name, Python.check(name, value)) for name, value in (("mul", 6), ("mod", 1))]
    box.agent(build=put(Python.honest({"mul": "a * b", "mod": "a % b"}, tests)))
    found = [_once(box) for _ in range(3)]  # the first one compiles Python's bytecode
    yield Figure("The first evidence in a workspace, against one suite", found[0][0], "x")
    yield Figure(
        "Later evidence, against one suite", statistics.mean(ratio for ratio, _ in found[1:]), "x", 0.5
    )
    yield Figure("Runs of tests for three places", found[-1][1], "", 5)


def _once(box):
    assert box.run()["evidence"] == "proven"
    box.git("reset", "-q", "--hard", "HEAD~")
    starts, ends = (
        [clock.epoch(each["ts"]) for each in box.events(kind) if each["name"] == "quality:test"]
        for kind in ("tool_start", "tool_call")
    )
    evidence = box.events("evidence")[-1]["payload"]
    suite = max(end - start for start, end in zip(starts, ends, strict=True))  # the others ran a part of it
    return evidence["seconds"] / suite, evidence["runs"]
