"""What a benchmark reports, and the clocks that it uses."""

import resource
import statistics
import subprocess
import sys
import timeit
from pathlib import Path
from typing import NamedTuple

IMP = str(Path(sys.executable).with_name("imp"))


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    target: float | None = None
    at_least: bool = False  # the target is a floor, not a ceiling

    @property
    def is_met(self):
        return self.target is None or (
            self.value >= self.target if self.at_least else self.value <= self.target
        )


def cpu(argv, cwd, rounds):
    """The median CPU seconds of a command and its children, after one run that warms the caches."""
    return _median(lambda: cpu_once(argv, cwd), rounds)


def cpu_once(argv, cwd):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(argv, cwd=cwd, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def wall(work, rounds=9):
    return _median(lambda: timeit.timeit(work, "gc.enable()", number=1), rounds)


def _median(measure, rounds):
    measure()
    return statistics.median(measure() for _ in range(rounds))
