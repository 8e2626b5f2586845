"""A task's proof means something, and goes on passing."""

import pytest

from tests.support import tasks
from tests.support.project import APPROVE, Python, put, report
from tests.support.tasks import by_task, landed_tasks

BREAKS_FIRST = by_task(t2="rm t1.txt; echo done > t2.txt")


@pytest.fixture
def two(box):
    box.write(tasks.files({1: {}, 2: {"after": [1]}}))
    return box.commit()


def test_breaking_an_earlier_proof_goes_back(two):
    two.agent(build=BREAKS_FIRST, fix="echo done > t1.txt")
    two.imp("goal", "--light")
    assert "task 01 is broken" in two.prompt("fix_1") and (two.root / "t1.txt").exists()
    assert len(two.json("runs")) == 2


def test_the_reviewer_may_retire_a_proof_that_is_replaced_on_purpose(two):
    two.write(tasks.files({3: {"after": [2]}}))
    two.commit().agent(build=BREAKS_FIRST, fix=report(summary="Task 02 replaces it"), retire_review=APPROVE)
    two.imp("goal", "--light")
    assert "Task 02 replaces it" in two.prompt("retire_review_1") and landed_tasks(two) == [1, 2, 3]
    assert "Imp-Retires: 01" in two.git("log", "-1", "--format=%B", "HEAD~")


def test_a_proof_that_the_reviewer_holds_to_stays(two):
    two.agent(build=BREAKS_FIRST, fix=report(summary="It is in my way"))
    two.imp("task", "1")
    assert "task 01 is broken" in two.attempt("task", "2", outcome="no_progress")["outcome_reason"]


def test_a_goal_does_not_end_well_on_a_head_that_fails_a_proof(two):
    two.agent(build=by_task(t2="echo done > t2.txt; user 'git rm -q t1.txt; git commit -qm Oops'"))
    ended = two.json("goal", "--light", code=1)
    assert landed_tasks(two) == [1, 2] and not ended["ok"]
    assert "task 01 is broken" in ended["failed"][0]["reason"]


def test_a_failure_before_a_pipe_fails_the_proof(box):
    box.write(tasks.files({1: {"proof": "cat t1.txt | tee /dev/null"}}))
    box.commit().agent(build="echo other > new.txt", fix="echo done > t1.txt")
    box.attempt("task", "1")
    assert box.calls == ["plan", "build", "fix_1"]


def test_the_reviewer_decides_on_a_proof_whose_script_was_changed(box):
    box.write({**tasks.files({1: {"proof": "sh prove.sh"}}), "prove.sh": "test -e t1.txt\n"})
    box.commit().agent(build="echo 'exit 0' > prove.sh")
    assert "prove.sh" in box.attempt("task", "1", outcome="no_progress")["outcome_reason"]
    assert "+exit 0" in box.prompt("proof_review_1")


def test_the_reviewer_decides_on_a_proof_that_shows_nothing_new(pycalc):
    pycalc.write(tasks.files({1: {}, 2: {}}, proof="python -m pytest -q"))
    pycalc.commit().agent(build="echo '# later' >> calc.py", proof_review=APPROVE)
    assert "runs no new test" in pycalc.attempt("task", "1")["outcome_reason"]
    pycalc.agent(build=put(Python.honest()))
    pycalc.attempt("task", "2")
    assert pycalc.calls.count("proof_review_1") == 1


def test_without_a_reviewer_that_decision_is_the_users(box):
    box.write(tasks.files({1: {"proof": "test -e a.txt"}}))
    box.roster(["builder"], checks=box.checks)
    box.commit()
    assert "passed before the work" in box.attempt("task", "1", outcome="not_landed")["outcome_reason"]
    box.attempt("land", box.id)
    assert box.calls == ["build"] and landed_tasks(box) == [1]
