"""What a goal decides from a run's result."""

import pytest

from runtime.goal.journal import PROOFS, Record
from runtime.goal.recovery import CLOSING, advance
from runtime.run.spec import Findings, RunResult


def after(record, outcome, agents=("planner",), may_be_done=False, **more):
    record.run, record.runs = "run", ["run"]
    advance(record, RunResult(outcome=outcome, reason="Why.", **more), agents, CLOSING, may_be_done)
    return record.step, record.standing


def test_a_task_is_tried_twice_reworked_once_and_tried_twice_more():
    record = Record("01", "A task")
    outcomes = ["attempt_cap", "no_progress", "goal_met", "attempt_cap", "attempt_cap"]
    assert [after(record, outcome) for outcome in outcomes] == [
        *[("build", "queued"), ("rework", "queued")],
        *[("build", "queued"), ("build", "queued"), ("build", "failed")],
    ]


def test_without_a_planner_two_attempts_are_all():
    record = Record("01", "A task")
    assert [after(record, "attempt_cap", agents=())[1] for _ in range(2)] == ["queued", "failed"]


def test_a_proof_is_tried_when_other_work_has_landed():
    record = Record("01", "A task")
    assert after(record, "attempt_cap", may_be_done=True) == ("prove", "queued")
    assert after(record, "goal_met") == ("prove", "done")


@pytest.mark.parametrize("outcome", ["blocked", "not_landed", "stopped_by_request"])
def test_what_needs_the_user_is_held_with_its_run(outcome):
    record = Record("01", "A task")
    assert after(record, outcome) == ("build", "held") and (record.run, record.attempts) == ("run", 0)


def test_a_failing_machine_costs_no_attempt_and_is_bounded():
    record = Record("01", "A task")
    standings = [after(record, "aborted", is_infrastructure_failure=True)[1] for _ in range(3)]
    assert standings == ["queued", "queued", "held"] and record.attempts == 0


def test_a_milestone_takes_its_steps_with_bounded_repairs():
    record, met, unmet = (
        Record("M1", "A stage", "validate"),
        Findings(milestone="met"),
        Findings(milestone="repairable"),
    )
    assert after(record, "goal_met", findings=unmet) == ("validate", "queued")
    assert after(record, "goal_met", findings=met) == ("qa", "queued")
    assert [after(record, "goal_met", findings=unmet)[1] for _ in range(3)] == ["queued", "queued", "failed"]


def test_qa_that_cannot_run_here_is_passed_over_unless_it_has_failed():
    lack = Findings(unavailable="no browser")
    assert after(Record("M1", "A stage", "qa"), "failed", findings=lack) == ("write_up", "queued")
    assert after(Record("M1", "A stage", "qa", attempts=1), "failed", findings=lack) == ("qa", "failed")


def test_the_last_look_at_the_proofs_is_final():
    assert after(Record(PROOFS, "Proofs", "recheck"), "verification_failed") == ("recheck", "failed")
