"""When a task leaves the old tests that it did not touch to its landing, where a batch runs them once."""

from runtime.trace import queries
from runtime.trace.reader import read
from runtime.verify.gate import Candidate


def postpones(candidate: Candidate) -> bool:
    """Only if it is likely to be tested again there, beside other work."""
    work = candidate.work
    if candidate.is_landing or not candidate.record.may_postpone:
        return False
    return work.repo.head() != work.start.head or len(read(work.repo.project.db, queries.live_runs())) > 1
