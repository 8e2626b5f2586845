"""How long a user waits beyond the agents, with a suite that sleeps and one that computes."""

import time
from typing import NamedTuple

from tests.benchmarks.figures import Figure
from tests.support import tasks
from tests.support.project import Sandbox, put

TASKS, AGENT, SUITE = 8, 10, 5
SUITES = {
    "sleeps": f"time.sleep({SUITE})",
    "computes": f"while time.process_time() < {SUITE}: pass",
}
SLOW = """import os, time


def test_slow():
    assert open(os.environ["OUT"] + "/slow", "a").write("x")
    %s
"""
SETTINGS = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    ".gitignore": "__pycache__/\n",
}
CODE = "def part(a):\n    return a + 0\n"
TEST = "import part_0\n\n\ndef test_part():\n    assert part_0.part(1) == 1 + 0\n"
NEW_PART = f'sleep {AGENT}; for f in part tests/test_part; do sed "s/0/$N/g" ${{f}}_0.py > ${{f}}_$N.py; done'
COMMAND = 'printf x >> "$OUT/whole"; python -m pytest'


class Spent(NamedTuple):
    seconds: float
    suites: int  # runs of the whole command
    slow: int  # runs of the slow test, in those and in parts


def measure(scratch):
    for kind in SUITES:
        is_idle = kind == "sleeps"  # the targets are for that one
        box = _seen_project(scratch / kind / "one", kind)
        more = {"part_0.py": CODE + "\n\ndef twice(a):\n    return 2 * a\n"}
        more["tests/test_part_0.py"] = TEST + "\n\ndef test_twice():\n    assert part_0.twice(3) == 6\n"
        box.agent(build=f"sleep {AGENT}\n{put(more)}")
        seconds = _timed(box, "proven", "run", "build_test", "Add twice").seconds
        yield Figure(
            f"A suite that {kind}: one run, against its agent and one suite",
            seconds / (AGENT + SUITE),
            "x",
            1.3,
        )
        more["part_0.py"] = more["part_0.py"].replace("2 * a", "2 * (a or 0)")
        more["tests/test_part_0.py"] += "\n\ndef test_none():\n    assert part_0.twice(None) == 0\n"
        box.agent(build=f"sleep {AGENT}\n{put(more)}")
        seconds = _timed(box, "proven", "run", "build_test", "Take None too").seconds
        name = "  One that also changes old code"
        yield Figure(name, seconds / (AGENT + SUITE), "x", 1.3)
        box.agent(build="sed -i 's/a + 0/a/; s/2 \\* //' part_0.py", fix="echo '# tried' >> part_0.py")
        yield Figure(
            "  Whole suites for a refusal",
            _timed(box, "test_twice", "run", "build_test", "Break it").slow,
            "",
            3,
        )

        row, wide = (_goal(_seen_project(scratch / kind / f"new-{n}", kind), n) for n in (1, TASKS))
        name = "  Whole suites for each of 8 tasks in a row, after the first baseline"
        yield Figure(name, (row.suites - 1) / TASKS, "", 1.2)
        yield Figure("  Runs of the slow test for each, in those and in parts", (row.slow - 1) / TASKS, "")
        name = "  The same at --jobs 8, against in a row"
        yield Figure(name, row.seconds / wide.seconds, "x", 4 if is_idle else None, at_least=True)
        yield Figure("  Runs of the slow test for those 8", wide.slow, "", 11)
        if is_idle:
            stubs = {f"part_{n}.py": "def part(a):\n    return None\n" for n in range(1, TASKS + 1)}
            row, wide = (
                _goal(_seen_project(scratch / kind / f"old-{n}", kind, stubs), n) for n in (1, TASKS)
            )
            name = "  The same if each also changes old code"
            yield Figure(name, row.seconds / wide.seconds, "x", 4, at_least=True)
            yield Figure("  Runs of the slow test for those 8", wide.slow, "", 11)


def _seen_project(folder, kind, more=None):
    """imp has run its checks once, and the user has committed since."""
    box = Sandbox(folder, folder.parents[1])
    proofs = {n: {"proof": f"python -m pytest tests/test_part_{n}.py"} for n in range(1, TASKS + 1)}
    box.write({"part_0.py": CODE, "tests/test_part_0.py": TEST, "tests/test_slow.py": SLOW % SUITES[kind]})
    box.write({**SETTINGS, **tasks.files(proofs), **(more or {})})
    box.roster(["builder"], checks={"test": COMMAND}, evidence={"enabled": True})
    box.commit().agent(build="echo seen > NOTES.md")
    _timed(box, "landed", "run", "build_test", "Take a note")
    box.write({"NOTES.md": "The user's own\n"})
    return box.commit()


def _goal(box, jobs):
    box.agent(build=tasks.by_task(NEW_PART))
    return _timed(box, "8 done", "goal", "--jobs", str(jobs))


def _timed(box, expected, *args):
    counters = [box.out / "whole", box.out / "slow"]
    for counter in counters:
        counter.write_text("")
    began = time.perf_counter()
    said = "".join(box.start(*args).communicate())
    seconds = time.perf_counter() - began
    assert expected in said, said
    return Spent(seconds, *(len(counter.read_text()) for counter in counters))
