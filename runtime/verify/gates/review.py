"""An independent review of the whole change."""

from collections.abc import Awaitable, Callable

from runtime.base import text
from runtime.config.templates import Prompt
from runtime.verify.gate import Candidate, Gate, Problem, Question, Verdict


class Review(Gate):
    name = stage = "review"
    repair, outcome = "revise", "verification_failed"

    def __init__(self, panel: Callable[[int, str], Awaitable[list[str]]] | None = None) -> None:
        self._panel = panel

    async def judge(self, candidate: Candidate) -> Verdict:
        return Question(
            candidate.log.next_name("review", bare=True),
            "Review the change",
            str(candidate.team.state.edits),
            None if self._panel else Prompt("reviews/change"),
            _refused,
            unreviewed=Problem("the roster has no `reviewer`. Add one", owner="environment"),
            is_routine=True,
            panel=self._panel,
        )


def _refused(objections: list[str]) -> Problem:
    job = Prompt("repairs/review", objections=objections)
    return Problem(f"the reviewer did not approve: {text.listing(objections)}", job)
