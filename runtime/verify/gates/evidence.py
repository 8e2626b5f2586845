"""The tests notice the new code. What they do not is shown to the builder once, and then to the reviewer."""

import hashlib
import re
from contextlib import nullcontext

from runtime.agents.reports import ProveOutput
from runtime.base import text
from runtime.config.templates import Prompt
from runtime.suite.paths import is_test_code
from runtime.trace import events
from runtime.trace.evidence import Evidence, matters
from runtime.verify.evidence.change import Change
from runtime.verify.evidence.measure import measure, unmeasured
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Question, Verdict
from runtime.verify.gates.suite import is_compound
from runtime.verify.record import Measured
from runtime.verify.views import View

# What agents write in `untested` in place of leaving it empty.
_NO_EXCUSE = re.compile(
    r"(?i)\W*(?:(?:none|n/?a|nothing|empty|null|no|false)\s*(?:$|[^\w\s])|$"
    r"|(?:no|nothing)\b[\w ]*\buntested\b[\w ]*\W*$"
    r"|(?:all|everything)\b[\w ]*\b(?:tested|covered)(?: by [\w ]*)?\W*$)"
)


class Proven(Gate):
    name = stage = "evidence"
    repair, report = "prove", ProveOutput

    def applies(self, candidate: Candidate) -> bool:
        return candidate.team.settings.evidence.enabled and bool(candidate.work.changes())

    def key(self, candidate: Candidate) -> str:
        """Only the last evidence is kept, so work that returns to an earlier state is measured again."""
        return subject(candidate) if of(candidate) else ""

    def is_due_at_landing(self, candidate: Candidate) -> bool:
        return bool((last := candidate.record.evidence) and last.only_on)

    async def judge(self, candidate: Candidate) -> Verdict:
        record, work, views = candidate.record, candidate.work, candidate.views
        if not (found := of(candidate)):
            waits = await _needs_uncommitted(candidate)
            view = views.main if waits else views.commit or views.main
            found = await _measure(candidate, view)
            said = {"tree": work.tree, "lines": found.summary}
            found = found.carried(work.repo, view.after, work.tree)  # the branch may have moved
            only_on = candidate.head if waits else None
            record.evidence = Measured(subject=subject(candidate), found=found, only_on=only_on)
            candidate.log.emit(events.Measured.model_validate({"name": self.name, **said, **dict(found)}))
        places = found.having("unproven")
        may_ask = _may_ask(candidate) and not candidate.is_landing
        if places and may_ask and not _excuse(candidate) and self.name not in record.told:
            record.told.add(self.name)
            reason = f"no test notices {text.listing([*dict.fromkeys(place.where for place in places)], 3)}"
            reason += "".join(f"; {note}" for note in found.notes[:2])
            return Problem(reason, Prompt("repairs/evidence", places=places, notes=found.notes))
        fact = candidate.team.words(_facts(candidate, found)).strip() if places else found.label
        return Pass(fact, is_quiet=found.verdict != "proven")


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
            reason = f"the reviewer refused the untested code: {text.listing(objections)}"
            return Problem(reason, Prompt("repairs/review", objections=objections), may_wait=True)

        return Question(
            candidate.log.next_name("evidence_review"),
            "Review what no test shows",
            subject(candidate),
            Prompt("reviews/unproven"),
            refused,
            unreviewed=Pass("the roster has no reviewer", is_quiet=True),
            is_routine=True,
        )


def of(candidate: Candidate) -> Evidence | None:
    """For the work as it is now."""
    last = candidate.record.evidence
    stands = last and last.subject == subject(candidate) and last.only_on in (None, candidate.head)
    return last.found if last and stands else None


def subject(candidate: Candidate) -> str:
    """Documents may be added after the evidence is in."""
    work = candidate.work
    code = {path: change for path, change in work.changes().items() if matters(work.repo, path)}
    return hashlib.sha256(ascii(code).encode()).hexdigest()


def _due(candidate: Candidate) -> dict[str, str]:
    """The commands that can notice the change, by the name of their gate."""
    commands = {"test": candidate.checks.private.commands.get("test", ""), "proof": candidate.job.proof}
    names = candidate.record.required.difference(candidate.log.skipped)
    return {name: each for name, each in commands.items() if each and name in names}


async def _needs_uncommitted(candidate: Candidate) -> bool:
    """Then there is no green commit to measure until the user has committed more."""
    views = candidate.views
    if not (commit := views.commit):
        return not views.proposal
    for name, command in _due(candidate).items():
        result = await commit.checks.known(commit.after, name, command, about=commit.about)
        if not (result.passed or name in candidate.record.passed.get(views.key, {})):  # it may be tolerated
            return True
    return False


async def _measure(candidate: Candidate, view: View) -> Evidence:
    checks, repo, views, due = candidate.checks.private, candidate.work.repo, candidate.views, _due(candidate)
    change = Change(repo, view.before, view.after, checks.commands.get("test", ""))
    if not (due and change.pieces):
        return unmeasured(checks, change, "no test was run")
    log, about = candidate.log, "Find out what the tests notice"
    async with nullcontext() if candidate.is_landing else log.phase(log.next_name(Proven.name), about):
        green = [await checks.known(view.after, *each, about="with the change") for each in due.items()]
        # A proof that is only a part of the suite would have each mutant tried twice.
        if green[1:] and green[1].cases and green[1].having("passed") <= green[0].having("passed"):
            green = green if is_compound(green[1].command) else green[:1]
        found = await measure(checks, change, green, candidate.team.settings.evidence.minutes * 60)
        if checks.preparation.builders(checks.commands):  # or the next agent would find a mutant's build
            with checks.off_the_record():
                async with checks.checked_out(views.main.after):
                    pass
    left_out = [path for path in views.uncommitted if is_test_code(repo.in_project(path))]
    if left_out and view is views.commit and found.verdict == "unproven":
        found.notes.append(f"what is not committed in {repo.listing(left_out, 3)} does not count")
    return found


def _may_ask(candidate: Candidate) -> bool:
    """Light and untested workflows only label their work."""
    record, is_tested = candidate.record, "test" not in candidate.log.skipped
    has_agents = candidate.team.state.author is not None
    return has_agents and is_tested and "test" in record.required and record.repairs is None


def is_excuse(untested: str) -> bool:
    return not _NO_EXCUSE.match(untested)


def _excuse(candidate: Candidate) -> str:
    said = (report.get("untested", "") for report in reversed(candidate.team.state.finished.values()))
    return next((each for each in said if is_excuse(each)), "")


def _facts(candidate: Candidate, found: Evidence) -> Prompt:
    excuse = _excuse(candidate) or candidate.record.answers.get(Proven.name, "")
    return Prompt("reviews/evidence", places=found.having("unproven"), notes=found.notes, excuse=excuse)
