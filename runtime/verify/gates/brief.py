"""The work meets its brief: something was built, each box is ticked, and tests cover the spec."""

from pathlib import Path

from runtime.agents.team import Team
from runtime.base import text
from runtime.base.files import write_private
from runtime.config.templates import Prompt
from runtime.suite.files import is_test_code
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Verdict
from runtime.verify.gates import checklist, specs


class StillBuilt(Gate):
    name, repair, outcome = "changedSomething", None, "verification_failed"

    def applies(self, candidate: Candidate) -> bool:
        return "builder" in candidate.team.state.touched and not candidate.team.has_built()

    async def judge(self, candidate: Candidate) -> Verdict:
        return Problem("the repairs took back the whole change, so nothing was built")


class _BriefGate(Gate):
    description = "Hold the work against the brief"
    needs_green, repair, outcome = False, "fix_brief", "blocked_by_gate"

    def verdict(self, violations: list[str]) -> Verdict:
        job = Prompt("repairs/brief", violations=violations)
        return Problem(f"the brief is not met: {text.listing(violations)}", job) if violations else Pass()


class Checklist(_BriefGate):
    name = phase = "checklist"

    def applies(self, candidate: Candidate) -> bool:
        return has_boxes(candidate.team)

    async def judge(self, candidate: Candidate) -> Verdict:
        team, work = candidate.team, candidate.work
        path, file = _tracked(team), boxes_file(team)
        # On a resume, the user may have edited it.
        before = work.trees.text(work.trees.entry(work.start.tree, path)) if path else team.brief.text
        after = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
        return self.verdict(checklist.violations(before, after))


class SpecCoverage(_BriefGate):
    name = phase = "spec_coverage"

    def applies(self, candidate: Candidate) -> bool:
        return bool((promised := specs.promise(candidate.brief.text)) and promised.ids)

    async def judge(self, candidate: Candidate) -> Verdict:
        trees, tree, promised = candidate.work.trees, candidate.work.tree, specs.promise(candidate.brief.text)
        assert promised
        paths = trees.holding(tree, ["covers:"], "--ignore-case")
        tests = (p for p in paths if not p.endswith(".md") and (is_test_code(p) or p.endswith(".rs")))
        return self.verdict(specs.uncovered(promised, (trees.text(trees.entry(tree, p)) for p in tests)))


def has_boxes(team: Team) -> bool:
    return team.brief.from_file and bool(checklist.boxes(team.brief.text))


def boxes_file(team: Team) -> Path:
    """Where the builder ticks its boxes: in the project's own file, or else in a copy."""
    if path := _tracked(team):
        return team.work.workspace.top / path
    copy = team.work.handoff / "brief.md"
    if not copy.exists():
        write_private(copy, team.brief.text)
    return copy


def _tracked(team: Team) -> str | None:
    """None for a brief that git cannot see: one outside the project, or an ignored one."""
    work = team.work
    path = team.brief.path and work.repo.tree_path(team.brief.path)
    entry = work.trees.entry(work.start.tree, path) if path else None
    return path if entry and entry.is_file else None
