"""How long the first run in the queue waits for others, when the suite takes 10 s."""

import pytest

from runtime.landing.batch import Patience


@pytest.mark.parametrize(("joins", "gives_up"), [([], 5), ([3], 8), ([2, 4], 9), ([4, 8, 9], 10), ([6], 5)])
def test_it_waits_while_runs_keep_joining_but_never_beyond_two_suites(joins, gives_up):
    patience = Patience(5, began=100)
    holds = (patience.holds(100 + now, 1 + sum(at <= now for at in joins)) for now in range(20))
    assert [*holds].index(False) == gives_up


def test_it_does_not_wait_for_a_suite_that_takes_no_time():
    assert not Patience(0, began=100).holds(100, 1)
