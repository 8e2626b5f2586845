"""How scheduling grows with the plan."""

from runtime.goal.schedule import Schedule
from runtime.plan.plan import Plan
from tests.benchmarks.figures import Figure, wall
from tests.support import tasks


def measure(scratch):
    small, large = (wall(lambda size=size: _schedule(size)) / size for size in (100, 1000))
    yield Figure("Reading and scheduling one of 1,000 tasks, against one of 100", large / small, "x", 1.5)


def _schedule(size):
    planned = {n: {"after": [each for each in (n - 1, n // 2) if each]} for n in range(1, size + 1)}
    schedule, done = Schedule(Plan.of(tasks.files(planned)), is_wide=True), 0
    while (number := schedule.pop()) is not None:
        schedule.finish(number)
        done += 1
    assert done == size
