"""Plain words for the trace's names. Scripts read the names, and people the words."""

import re

from runtime.trace.rows import RunRow

# The reasons of work that waits only to be looked at. Any other names what stands in its way.
LEFT_FOR_REVIEW = "Left for your review, as you asked."
PLAN_FOR_REVIEW = "The plan needs your approval."
READY = "ready for review"

_OUTCOMES = {
    "goal_met": "done",
    "blocked": "asks",
    "verification_failed": "checks failed",
    "attempt_cap": "out of tries",
    "budget_exhausted": "over budget",
    "breadth_exceeded": "too many files",
    "blocked_by_gate": "refused",
    "engine_exhausted": "no engine left",
    "stopped_by_request": "stopped",
    "aborted": "cut off",
}
_STATES = {"success": "passed", "fail": "failed", "aborted": "cut off"}
_CHECKS = ("evidence", "generate", "lint", "typecheck", "build", "test", "quality")
_GATES = {  # by the words of their ids
    "artifacts exist": "reported files",
    "changed something": "a real change",
    "checklist": "the brief's boxes",
    "checks kept": "the checks of later runs",
    "claimed changes": "reported changes",
    "committable": "work that a commit can hold",
    "deliverables": "promised files",
    "document sound": "the document",
    "earlier proofs": "proofs of finished tasks",
    "env files": "no new .env file",
    "evidence": "tests of the new code",
    "files non empty": "content of reported files",
    "fresh clone": "a fresh clone",
    "holdout": "hidden tests",
    "measure": "the gain of the whole change",
    "measure kept": "the measuring script",
    "phase green": "the phase's tests",
    "plan sound": "the plan",
    "probes sound": "new hidden tests",
    "proof sound": "strength of the proof",
    "qa sound": "new browser tests",
    "red test": "the bug's failing test",
    "reproduction passes": "the bug's test",
    "rules kept": "existing lint rules",
    "still ignored": "ignored files",
    "tests kept": "existing tests",
    "ui": "the UI review",
    "unproven": "the review of untested code",
    "users files": "your uncommitted files",
    "verdict consistent": "the reviewer's verdict",
}


def of_outcome(outcome: str, reason: str = "") -> str:
    if outcome == "not_landed" and reason.startswith((LEFT_FOR_REVIEW, PLAN_FOR_REVIEW)):
        return READY
    return _OUTCOMES.get(outcome.replace(" ", "_")) or outcome.replace("_", " ")


def of_state(state: str) -> str:
    """Of a phase."""
    return _STATES.get(state, state)


def of_stage(name: str, by_agent: bool = False) -> str:
    """The project's checks are one stage."""
    return name if by_agent else "checks" if name in _CHECKS else "land" if name == "commit" else name


def of_run(run: RunRow) -> str:
    """How it stands."""
    if run["status"] == "running":
        return "asks" if run["waits_for"] else "waiting" if run["waits_until"] else "running"
    if run["outcome"] == "goal_met" and run["commit_sha"]:
        return "landed"
    if run["outcome"] == "goal_met" and run["pr_url"]:
        return "pushed"
    outcome = run["outcome"] or ("goal_met" if run["status"] == "success" else "failed")
    return of_outcome(outcome, run["outcome_reason"] or "")


def of_gate(name: str) -> str:
    """What it looks at. The gate of a project's own workflow keeps its name, in separate words."""
    spaced = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return _GATES.get(spaced, spaced)
