"""The holdout probes pass. No repair follows: a builder that saw a probe could write for it."""

import shutil
from pathlib import Path

from runtime.base import text
from runtime.base.files import remove
from runtime.plan.words import number_of
from runtime.verify import holdout
from runtime.verify.blame import judge_commit
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Verdict
from runtime.verify.views import View
from runtime.workspace.private import PrivateWorkspace


class Holdout(Gate):
    name = phase = "holdout"
    description = "Run the hidden probes"
    on_commit, repair, outcome = True, None, "blocked_by_gate"

    def applies(self, candidate: Candidate) -> bool:
        return bool(_due(candidate))

    async def judge(self, candidate: Candidate) -> Verdict:
        return await judge_commit(candidate, lambda view: _run(view, _due(candidate)))


def _due(candidate: Candidate) -> list[Path]:
    """On a branch that has moved, also those of the tasks that have landed meanwhile."""
    work = candidate.work
    if candidate.head != work.start.head:
        own = candidate.job.task or number_of(candidate.brief.path or "")
        return holdout.due(work.repo.project, own, holdout.plan_for(work, candidate.head))
    return [probe for probe in holdout.probes(work.repo.project) if probe.name in work.state.probes]


async def _run(view: View, probes: list[Path]) -> Pass | Problem:
    """The probes are in the workspace only for this moment, at the path from which they import."""
    repo = view.checks.work.repo
    async with view.checks.checked_out(view.after) as workspace:
        copy = workspace.top / repo.probes
        lend = isinstance(workspace, PrivateWorkspace) and not repo.probes.startswith("../")
        try:
            if lend:
                shutil.copytree(holdout.folder(repo.project), copy, dirs_exist_ok=True)
            results = {
                each.name: await view.now("holdout", holdout.command(repo.project, each)) for each in probes
            }
        finally:
            if lend:
                remove(copy)
    failed = [name for name, result in results.items() if not result.passed]
    return Problem(f"holdout probes failed: {text.listing(failed)}") if failed else Pass()
