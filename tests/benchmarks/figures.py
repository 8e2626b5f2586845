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


def cpu_once(argv, cwd, codes=(0,), **options):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(argv, cwd=cwd, capture_output=True, **options)
    assert done.returncode in codes and b"imp itself failed" not in done.stderr, done.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def wall(work, rounds=9):
    return _median(lambda: timeit.timeit(work, "gc.enable()", number=1), rounds)


def _median(measure, rounds):
    measure()
    return statistics.median(measure() for _ in range(rounds))


def ratio(argv, other, cwd, rounds, before=lambda: None):
    """Of their CPU seconds. The machine's speed drifts, so each ratio is taken within one turn."""

    def turn():
        before()
        return cpu_once(argv, cwd) / cpu_once(other, cwd)

    return _median(turn, rounds)
