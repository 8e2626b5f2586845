"""An independent review of the whole change."""

from collections.abc import Awaitable, Callable

from runtime.base import text
from runtime.base.assets import asset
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
            lambda: "" if self._panel else asset("jobs/review").strip(),
            _refused,
            unreviewed=Problem("the roster has no `reviewer`. Add one", owner="environment"),
            panel=self._panel,
        )


def _refused(objections: list[str]) -> Problem:
    job = (
        f"The reviewer did not approve. Deal with each of these:\n\n{text.bullets(objections)}\n\n"
        "Where one is mistaken, leave the code and give the evidence in your summary, which the "
        "reviewer reads."
    )
    return Problem(f"the reviewer did not approve: {text.listing(objections)}", job)
