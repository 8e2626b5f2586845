"""Which steps end a milestone."""

from collections.abc import Container

from runtime.git.repo import Repo
from runtime.goal.journal import Step
from runtime.goal.recovery import CLOSING
from runtime.landing.pulls.remote import PUSHED
from runtime.plan.values import QA_REPORTS, Milestone
from runtime.verify.frontend import is_frontend
from runtime.workflows.catalog import find_workflow


class Closing:
    def __init__(self, repo: Repo, agents: Container[str]) -> None:
        self._repo = repo
        needs = {step: find_workflow(repo.project, step, unlisted=True).agents for step in CLOSING}
        self._staffed = [step for step in CLOSING if all(agent in agents for agent in needs[step])]

    def steps(self, milestone: Milestone) -> list[Step]:
        return [step for step in self._staffed if step != "qa" or self._has_ui(milestone)]

    def is_owed(self, milestone: Milestone) -> bool:
        """Whether one that an earlier goal has built still waits for a verdict."""
        if milestone.status == "done":
            return False
        reports = (self._repo.project.root / QA_REPORTS).glob(f"{milestone.id}-*.md")
        return "validate" in self._staffed or (any(reports) and "qa" in self.steps(milestone))

    def _has_ui(self, milestone: Milestone) -> bool:
        """By the commits of its tasks."""
        tasks = [f"--grep=^Imp-Task: {number:02}$" for number in milestone.tasks]
        options = ("--basic-regexp", "--format=", "--name-only", "--diff-filter=d", "-z")
        tasks += ["HEAD", PUSHED] * bool(tasks)
        changed = self._repo.git.maybe("log", *options, *tasks, "--", str(self._repo.prefix)) if tasks else ""
        return any(is_frontend(self._repo.in_project(path)) for path in (changed or "").split("\0") if path)
