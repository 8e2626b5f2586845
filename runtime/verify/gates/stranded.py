"""All of the work is in the commit."""

from runtime.agents.reports import BuildOutput
from runtime.config.templates import Prompt
from runtime.verify.gate import Candidate, Gate, Problem, Verdict
from runtime.workspace.state import Stranded


class Committable(Gate):
    name, needs_green = "committable", False

    def applies(self, candidate: Candidate) -> bool:
        return bool(candidate.work.state.stranded.paths)

    def key(self, candidate: Candidate) -> str:
        state = candidate.work.state
        return f"{state.tree} {state.stranded!r}"

    async def judge(self, candidate: Candidate) -> Verdict:
        work, stranded = candidate.work, candidate.work.state.stranded
        names = work.repo.listing(stranded.paths, 20)
        reason = f"no commit can hold the change to {names}, in a submodule or ignored by git"
        if stranded.is_told or not candidate.team.state.author:
            return Problem(f"{reason}. It is kept in {work.kept}", owner="user")
        job = Prompt("repairs/stranded", files=names)
        stranded.asked_at = work.tree
        return Problem(reason, job)

    def repaired(self, candidate: Candidate, report: BuildOutput) -> None:
        state = candidate.work.state
        if state.stranded.asked_at in (None, state.tree):
            state.stranded.is_told = True
        else:  # it has left them alone, and found another way
            state.stranded = Stranded()
