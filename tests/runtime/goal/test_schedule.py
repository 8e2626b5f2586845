from runtime.goal.schedule import Schedule
from runtime.plan.plan import Plan
from tests.support import tasks


def order(planned, is_wide):
    schedule = Schedule(Plan.of(tasks.files(planned)), is_wide=is_wide)
    return list(iter(schedule.pop, None))


def test_with_several_jobs_the_heads_of_the_longest_chains_start_first():
    planned = {1: {}, 2: {}, 3: {}, 4: {"after": [2]}, 5: {"after": [3]}, 6: {"after": [5]}, 7: {}}
    planned |= {8: {"after": [1], "status": "deferred"}, 9: {"after": [7, 10]}, 10: {"after": [9]}}
    assert order(planned, is_wide=True) == [3, 2, 1, 7]
    assert order(planned, is_wide=False) == [1, 2, 3, 7]
