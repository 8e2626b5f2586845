"""What a goal does next about a task or a milestone whose run has ended. Every way round is bounded."""

from collections.abc import Container, Sequence

from runtime.base import text
from runtime.goal.journal import Record, Standing, Step
from runtime.run.spec import RunResult

MOST_ATTEMPTS = 2  # before the planner reworks a task, and as many after
MOST_RESUMES = 2  # after an engine or the machine has failed
MOST_ROUNDS = 2  # of repair tasks for one milestone, from the validator and again from QA

CLOSING: tuple[Step, ...] = ("validate", "qa", "write_up")  # in order


def advance(
    record: Record, result: RunResult, agents: Container[str], closing: Sequence[Step], may_be_done: bool
) -> None:
    """`closing` are the steps that a milestone's record takes.

    `may_be_done`: the task has a proof, and other work has landed since its run began.
    """
    record.reason, record.head = result.reason, result.base
    if result.outcome in ("blocked", "not_landed", "stopped_by_request"):
        record.standing = "held"
    elif result.is_infrastructure_failure:
        record.infrastructure_failures += 1
        record.standing = "queued" if record.infrastructure_failures <= MOST_RESUMES else "held"
    else:
        record.run, record.infrastructure_failures = None, 0
        if record.step == "recheck":
            record.standing = "done" if result.outcome == "goal_met" else "failed"
        elif record.task is None:
            record.step, record.standing = _after_closing(record, result, closing)
        else:
            record.step, record.standing = _after_task(record, result, agents, may_be_done)


def _after_task(
    record: Record, result: RunResult, agents: Container[str], may_be_done: bool
) -> tuple[Step, Standing]:
    met = result.outcome == "goal_met"
    if record.step == "rework":
        record.is_reworked = True
        if met:
            record.attempts = 0
            return "build", "queued"
    elif met:
        return record.step, "done"
    elif record.step == "build":
        record.attempts += 1
        record.history.append(text.shorten(" ".join(result.reason.split()), 600))
        if may_be_done:
            return "prove", "queued"
    record.reason = record.history[-1] if record.history else record.reason
    if record.attempts < MOST_ATTEMPTS:
        return "build", "queued"
    return ("rework", "queued") if not record.is_reworked and "planner" in agents else ("build", "failed")


def _after_closing(record: Record, result: RunResult, closing: Sequence[Step]) -> tuple[Step, Standing]:
    lack, verdict = result.findings.unavailable, result.findings.milestone
    if lack and not record.attempts:  # once it has failed, only a pass will do
        record.title = f"{text.headline(record.title, 40)} (no browser QA: {lack}; run {record.runs[-1]})"
    elif result.outcome != "goal_met" or verdict == "unsound":  # an unsound one lands only to say so
        return record.step, "failed"
    elif verdict == "repairable":
        record.attempts += 1
        if record.attempts > MOST_ROUNDS:
            record.reason = f"Still not met after {MOST_ROUNDS} rounds of repairs. {result.reason}"
            return record.step, "failed"
        return record.step, "queued"
    record.attempts = 0
    step = next((each for each in CLOSING[CLOSING.index(record.step) + 1 :] if each in closing), None)
    return (step, "queued") if step else (record.step, "done")
