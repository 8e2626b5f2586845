"""The old tests are as strict as they were, and pass on the new code."""

import hashlib

from runtime.base import text
from runtime.config.templates import Prompt
from runtime.suite.files import TestFiles
from runtime.verify.gate import Candidate, Gate, Pass, Problem, Question, Verdict
from runtime.verify.gates import weakening
from runtime.verify.gates.old_tests import completed, not_passing, old_tests, owed_by, passing_only_with_help
from runtime.verify.gates.tests import Tests, tolerated_in
from runtime.verify.reruns.groups import changes_code_and_tests, due_groups
from runtime.verify.reruns.postponing import postpones
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import groups_of
from runtime.verify.views import View

NOT_KEPT = "the old tests were weakened, or do not pass as they were"


class TestsKept(Gate):
    name, stage, phase = "testsKept", "test", "test"
    description = Tests.description

    def applies(self, candidate: Candidate) -> bool:
        return "test" in candidate.checks.at_start

    def is_due_at_landing(self, candidate: Candidate) -> bool:
        return candidate.owes_old_suite

    def key(self, candidate: Candidate) -> str:
        view = candidate.views.main
        return f"{view.before}..{view.after}" if candidate.owes_old_suite else candidate.work.tree

    async def judge(self, candidate: Candidate) -> Verdict:
        view, record, tree = candidate.views.main, candidate.record, candidate.work.tree
        files = candidate.test_files(view.before, view.after)
        if candidate.owes_old_suite and tree == record.accepted:
            return await _still_kept(candidate, files)
        start, new = await view.then("test"), await _with_the_work(view)
        due = _due_now(candidate, files, start, new)
        old = await old_tests(view, files, start, new, due, tolerated := await tolerated_in(view))
        found = weakening.differences(start, old, new, files, tolerated)
        if old:  # the reviewer should not have to guess at the tests that it never reached
            whole = await completed(view, files, old, owed := owed_by(old, start, new))
            record.old_failures[tree] = not_passing(whole, owed) - new.failures
            found = [*weakening.failures(whole.failures - old.failures - tolerated), *found]
        found += await _hidden_by_user(candidate, new)
        if not (found := list(dict.fromkeys([*found, *_lost_in_merge(candidate, view.after)]))):
            return Pass("the tests of the start ask as much as they did, and pass")
        named = "; ".join(found[:2])
        named += f"; and {len(found) - 2} more" * (len(found) > 2)

        def refused(objections: list[str]) -> Problem:
            job = Prompt("repairs/tests_kept", differences=found, objections=objections)
            why = text.headline(objections[0], 200).rstrip(".")
            return Problem(f"{NOT_KEPT} ({named}). Not approved: {why}", job, details=found)

        return Question(
            candidate.log.next_name("test_review"),
            "Judge the effect on the old tests",
            hashlib.sha256(ascii([found, files.tests, files.settings]).encode()).hexdigest(),
            Prompt("reviews/tests", differences=found),
            refused,
            unreviewed=refused(["The roster has no `reviewer` who could approve that."]),
            approved=f"The reviewer approved the effect on the old tests: {named}.",
            doubt=f"{NOT_KEPT} ({'; '.join(found)})",
        )


async def _with_the_work(view: View) -> CheckResult:
    return await view.checks.known(view.after, "test", about="with the work")


def _due_now(candidate: Candidate, files: TestFiles, start: CheckResult, new: CheckResult) -> set[str] | None:
    """The groups of old tests to run again, apart from those that it puts down for the landing."""
    view = candidate.views.main
    if not (changes_code_and_tests(view, files) and (due := due_groups(view, files, start, new))):
        return None
    ahead = view.checks.old_ahead.get(view.after)
    unrun = due.untouched - groups_of((ahead and ahead.cases) or ())
    if is_postponed := bool(unrun) and postpones(candidate):
        candidate.record.postponed.add(candidate.work.tree)
    return due.now(is_postponed)


async def _still_kept(candidate: Candidate, files: TestFiles) -> Pass | Problem:
    """The work's edits to the tests have been judged, but not the tests that it postponed or never saw."""
    view, tree, record = candidate.views.main, candidate.work.tree, candidate.record
    new, excused = await _with_the_work(view), record.old_failures.get(tree, set())
    if found := await passing_only_with_help(view, files, new, excused, is_thorough=tree in record.postponed):
        named = text.listing(sorted(found), 3)
        return Problem(f"old tests pass only with the run's changes to the tests: {named}")
    return Pass("the branch's tests pass as they were")


async def _hidden_by_user(candidate: Candidate, new: CheckResult) -> list[str]:
    """Among the committed tests that the user's uncommitted work skips or deletes."""
    if not (commit := candidate.views.commit):
        return []
    alone = await _with_the_work(commit)
    if not (unseen := alone.having("passed") - new.having("passed")):
        return []
    files = candidate.test_files(commit.before, commit.after)
    found = unseen & await passing_only_with_help(commit, files, alone, set())
    return [
        f"{case}, as it is committed, passes only with the run's changes to the tests"
        for case in sorted(found)
    ]


def _lost_in_merge(candidate: Candidate, after: str) -> list[str]:
    """Where a file of tests is in conflict, the start has only their side of it."""
    if not (join := candidate.record.join):
        return []
    ancestor, ours, theirs = map(candidate.work.trees.of, join[:3])
    by_them = weakening.lost_assertions(candidate.test_files(ancestor, theirs))
    return [
        each for each in weakening.lost_assertions(candidate.test_files(ours, after)) if each not in by_them
    ]
