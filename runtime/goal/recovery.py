"""What a goal does next about a task or a milestone whose run has ended. Every way round is bounded."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from runtime.base import text
from runtime.goal.journal import Record, Standing, Step

MOST_ATTEMPTS = 2  # before the planner reworks a task, and as many after
MOST_MISHAPS = 2
MOST_ROUNDS = 2  # of repair tasks for one milestone, from the validator and again from QA

CLOSING: tuple[Step, ...] = ("validate", "qa", "write_up")  # in order


class Ending(NamedTuple):
    outcome: str
    reason: str
    is_mishap: bool = False  # the infrastructure failed, not the work
    passed: bool = True  # the validator's verdict, or QA's
    lack: str = ""  # why this machine cannot run QA
    may_be_done: bool = False  # the task has a proof, and other work has landed since it was tried


def advance(record: Record, ending: Ending, agents: Container[str], closing: Sequence[Step]) -> None:
    """`closing` are the steps that a milestone's record takes."""
    record.reason = ending.reason
    if ending.outcome in ("blocked", "not_landed", "stopped_by_request"):
        record.standing = "held"
    elif ending.is_mishap:
        record.mishaps += 1
        record.standing = "queued" if record.mishaps <= MOST_MISHAPS else "held"
    else:
        record.run, record.mishaps = None, 0
        if record.task is None:
            record.step, record.standing = _after_closing(record, ending, closing)
        else:
            record.step, record.standing = _after_task(record, ending, agents)


def _after_task(record: Record, ending: Ending, agents: Container[str]) -> tuple[Step, Standing]:
    met = ending.outcome == "goal_met"
    if record.step == "rework":
        record.is_reworked = True
        if met:
            record.attempts = 0
            return "build", "queued"
    elif met:
        return record.step, "done"
    elif record.step == "build":
        record.attempts += 1
        record.history.append(text.shorten(" ".join(ending.reason.split()), 600))
        if ending.may_be_done:
            return "prove", "queued"
    record.reason = record.history[-1] if record.history else record.reason
    if record.attempts < MOST_ATTEMPTS:
        return "build", "queued"
    return ("rework", "queued") if not record.is_reworked and "planner" in agents else ("build", "failed")


def _after_closing(record: Record, ending: Ending, closing: Sequence[Step]) -> tuple[Step, Standing]:
    if ending.lack and not record.attempts:  # once it has failed, only a pass will do
        record.title = (
            f"{text.headline(record.title, 40)} (no browser QA: {ending.lack}; run {record.runs[-1]})"
        )
    elif ending.outcome != "goal_met":
        return record.step, "failed"
    elif not ending.passed:
        record.attempts += 1
        if record.attempts > MOST_ROUNDS:
            record.reason = f"Still not met after {MOST_ROUNDS} rounds of repairs. {ending.reason}"
            return record.step, "failed"
        return record.step, "queued"
    record.attempts = 0
    step = next((each for each in CLOSING[CLOSING.index(record.step) + 1 :] if each in closing), None)
    return (step, "queued") if step else (record.step, "done")
