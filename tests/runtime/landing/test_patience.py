"""How long the first run in the queue waits for others, when the suite takes 10 s."""

import pytest

from runtime.landing.batch import Patience, is_near


@pytest.mark.parametrize(("joins", "gives_up"), [([], 5), ([3], 8), ([2, 4], 9), ([4, 8, 9], 10), ([6], 5)])
def test_it_waits_while_runs_keep_joining_but_never_beyond_two_suites(joins, gives_up):
    patience = Patience(5, began=100)
    holds = (patience.holds(100 + now, 1 + sum(at <= now for at in joins)) for now in range(20))
    assert [*holds].index(False) == gives_up


def test_it_does_not_wait_for_a_suite_that_takes_no_time():
    assert not Patience(0, began=100).holds(100, 1)


@pytest.mark.parametrize(
    ("name", "kind", "age", "expected"),
    [
        ("test_1", "code", 4, False),
        ("test_2", "code", 6, True),
        ("evidence_1", "code", 0, True),
        ("review_1", "agent", 60, False),
        ("lint_1", "code", 60, False),
    ],
)
def test_only_a_run_that_is_half_through_its_suite_is_worth_the_wait(name, kind, age, expected):
    phase = {"name": name, "kind": kind, "started_at": "1970-01-01T00:00:00.000Z"}
    assert is_near(phase, suite=10, now=age) == expected
