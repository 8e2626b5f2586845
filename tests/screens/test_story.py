"""A run's events, as the entries of its transcript."""

import pytest

from widgets.transcript.of_run import Story


def check(kind, about, **more):
    payload = {"command": "pytest", "about": about, **more}
    return {"type": kind, "name": "quality:test", "payload": payload, "tokens": 0}


def test_checks_that_run_side_by_side_each_get_their_own_result():
    story, old = Story(), "with the old tests only"
    for event in (
        check("tool_start", ""),
        check("tool_start", old),
        check("tool_call", "", passed=True, summary="3 passed"),
        check("tool_call", old, passed=True, summary="2 passed"),
    ):
        story.take(event)
    new_suite, old_suite = story.entries
    assert "3 passed" in new_suite.text and "2 passed" in old_suite.text and old in old_suite.text


@pytest.mark.parametrize("more", [[], ["Task 01 is done."]])
def test_the_closing_words_do_not_repeat_the_warning_above_them(more):
    story, warning = Story(), "The test runner is unknown."
    story.take({"type": "log", "name": "runner", "payload": {"note": warning, "warning": True}, "tokens": 0})
    story.take({"type": "run_end", "name": "goal_met", "payload": {"reason": " ".join([*more, warning])}})
    assert [entry.text for entry in story.entries] == [warning, *more]
