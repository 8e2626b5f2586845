"""The tests notice the new code. What they do not is shown to the builder once, and then to the reviewer."""

import hashlib
from contextlib import nullcontext

from runtime.base import text
from runtime.config.templates import Prompt
from runtime.suite import paths
from runtime.trace import events
from runtime.trace.evidence import Evidence
from runtime.verify.evidence.change import Change
from runtime.verify.evidence.measure import measure, unmeasured
from runtime.verify.gate import Candidate, Gate, Measured, Pass, Problem, Question, Verdict


class Proven(Gate):
    name = stage = "evidence"
    repair = "prove"

    def applies(self, candidate: Candidate) -> bool:
        return candidate.team.settings.evidence.enabled and bool(candidate.work.changes())

    def key(self, candidate: Candidate) -> str:
        return subject(candidate)

    async def judge(self, candidate: Candidate) -> Verdict:
        record = candidate.record
        if not (found := of(candidate)):
            found = await _measure(candidate)
            record.evidence = Measured(subject=subject(candidate), found=found)
            said = {"tree": candidate.work.tree, "lines": found.summary}
            candidate.log.emit(events.Measured.model_validate({"name": self.name, **said, **dict(found)}))
        places = found.having("unproven")
        may_ask = _may_ask(candidate) and not candidate.is_landing
        if places and may_ask and not _excuse(candidate) and self.name not in record.told:
            record.told.add(self.name)
            reason = f"no test notices {text.listing([place.where for place in places], 3)}"
            reason += "".join(f"; {note}" for note in found.notes[:2])
            return Problem(reason, Prompt("repairs/evidence", places=places, notes=found.notes))
        return Pass(candidate.team.words(_facts(candidate, found)).strip() if places else found.label)


class Unproven(Gate):
    """A review that the workflow has anyway gets the places among its facts."""

    name, stage = "unproven", "review"
    repair, outcome = "revise", "verification_failed"

    def applies(self, candidate: Candidate) -> bool:
        found = of(candidate) if Proven().applies(candidate) else None
        is_open = found and found.having("unproven") and "review" not in candidate.record.required
        return bool(is_open) and _may_ask(candidate)

    def key(self, candidate: Candidate) -> str:
        return subject(candidate)

    async def judge(self, candidate: Candidate) -> Verdict:
        def refused(objections: list[str]) -> Problem:
            reason = f"the reviewer did not approve what no test shows: {text.listing(objections)}"
            return Problem(reason, Prompt("repairs/review", objections=objections), may_wait=True)

        return Question(
            candidate.log.next_name("evidence_review"),
            "Review what no test shows",
            subject(candidate),
            Prompt("reviews/unproven"),
            refused,
            unreviewed=Pass("the roster has no reviewer"),
            is_routine=True,
        )


def of(candidate: Candidate) -> Evidence | None:
    """For the work as it is now."""
    last = candidate.record.evidence
    return last.found if last and last.subject == subject(candidate) else None


def subject(candidate: Candidate) -> str:
    """Documents may be added after the evidence is in."""
    work = candidate.work
    code = {
        path: change
        for path, change in work.changes().items()
        if not path.lower().endswith((".md", ".rst")) or paths.is_test_code(work.repo.in_project(path))
    }
    return hashlib.sha256(ascii(code).encode()).hexdigest()


async def _measure(candidate: Candidate) -> Evidence:
    checks, view, record = candidate.checks.private, candidate.views.main, candidate.record
    commands = {"test": checks.commands.get("test", ""), "proof": candidate.job.proof}
    change = Change(candidate.work.repo, view.before, view.after, commands["test"])
    due = {name: each for name, each in commands.items() if each and name in record.required}
    due = {name: each for name, each in due.items() if name not in candidate.log.skipped}
    if not (due and change.pieces):
        return unmeasured(checks, change, "no test was run")
    log, about = candidate.log, "Find out what the tests notice"
    async with nullcontext() if candidate.is_landing else log.phase(log.next_name(Proven.name), about):
        green = [await checks.known(view.after, name, each) for name, each in due.items()]
        return await measure(checks, change, green, candidate.team.settings.evidence.minutes * 60)


def _may_ask(candidate: Candidate) -> bool:
    """Light and untested workflows only label their work."""
    record, is_tested = candidate.record, "test" not in candidate.log.skipped
    has_agents = candidate.team.state.author is not None
    return has_agents and is_tested and "test" in record.required and record.repairs is None


def _excuse(candidate: Candidate) -> str:
    said = (report.get("untested", "") for report in reversed(candidate.team.state.finished.values()))
    return next((each for each in said if each.strip(" .").lower() not in ("", "none", "n/a", "nothing")), "")


def _facts(candidate: Candidate, found: Evidence) -> Prompt:
    excuse = _excuse(candidate) or candidate.record.answers.get(Proven.name, "")
    return Prompt("reviews/evidence", places=found.having("unproven"), notes=found.notes, excuse=excuse)
