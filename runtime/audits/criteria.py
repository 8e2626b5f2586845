"""The criteria of `imp health` that are not checks of `imp launch-check` too."""

import re
from collections.abc import Iterable

from runtime.audits.checks import Check, check
from runtime.audits.facts import Facts
from runtime.audits.findings import Evidence, Finding, failed, passed, unknown
from runtime.audits.launch.report import blockers
from runtime.base import text
from runtime.plan.page import Page
from runtime.plan.values import DECISIONS, DOCS, INBOX, INDEX, SPECS, TASKS
from runtime.trace.rows import RunRow
from runtime.trace.words import of_run

ENOUGH_ACCEPTED = 0.7
FEWEST_WORDS = 30  # of a PRD

_PRD = f"{DOCS}/PRD.md"
_FIRST_RUN = "imp run build_test 'WHAT TO DO'"


@check()
def prd_written(facts: Facts) -> Finding:
    if not (found := facts.documents(_PRD, f"{DOCS}/PRD-as-built.md")):
        return unknown("There is no PRD.", f"Say in {_PRD} what is to be built.", "/idea")
    faults = []
    for path, document in found.items():
        page = Page(document)
        blanks = [at for at, line in enumerate(page.prose, 1) if re.search(r"(?<!`)\{\{[^{}]*\}\}", line)]
        said = sum(len(line.split()) for line in page.without_headings)
        if not blanks and said >= FEWEST_WORDS:
            return passed(f"{path} says what is to be built.")
        faults += [Evidence("A placeholder", path, number) for number in blanks]
        faults += [Evidence(f"Only {text.count(said, 'word')}", path)] * (said < FEWEST_WORDS)
    return failed("The PRD is not filled in.", "Say who it is for, and what it must do.", "/idea", faults)


@check()
def specs_defined(facts: Facts) -> Finding:
    if not (specs := facts.plan(SPECS).specs):
        return unknown("There is no spec.", "Write one for the next feature.", "/spec")
    if drafts := [Evidence(spec.title, spec.file) for spec in specs if spec.status == "draft"]:
        summary = f"{len(drafts)} of {text.count(len(specs), 'spec')} still in draft."
        return failed(summary, "Settle their requirements.", "/spec", drafts)
    return passed(f"{text.count(len(specs), 'spec')}, and none is a draft.")


@check()
def traceability(facts: Facts) -> Finding:
    specs = [spec for spec in facts.plan(SPECS).specs if spec.status != "draft" and spec.traces]
    if not specs:
        return unknown("No settled spec lists requirements.", "Give each spec its requirements.", "/spec")
    if open_ones := [spec for spec in specs if spec.uncovered]:
        return failed(
            f"{text.count(sum(len(spec.uncovered) for spec in open_ones), 'requirement')} with no test.",
            "Name a test for each in the spec's table of traceability.",
            "/spec",
            (Evidence(text.listing(spec.uncovered), spec.file) for spec in open_ones),
        )
    return passed("Every requirement names its test.")


@check()
def task_index(facts: Facts) -> Finding:
    plan = facts.plan()
    if plan.problems:
        evidence = (Evidence(each.message, each.file, each.line) for each in plan.problems)
        summary = f"The plan's files have {text.count(len(plan.problems), 'problem')}."
        return failed(summary, "Mend each.", "imp status", evidence)
    if not plan.tasks:
        return unknown("There are no tasks.", "Break the PRD into tasks.", "imp map")
    return passed(f"{text.count(len(plan.tasks), 'task')}, and the plan reads without a problem.")


@check()
def tasks_verifiable(facts: Facts) -> Finding | None:
    plan = facts.plan(TASKS, INDEX)
    if vague := [
        task for task in plan.tasks.values() if not (task.criteria or task.proof or task.status == "done")
    ]:
        return failed(
            f"{text.count(len(vague), 'open task')} with no criteria and no proof.",
            "Say in each how to tell that it is done.",
            "imp tui --tab work",
            (Evidence(task.title, *plan.place(task.number)) for task in vague),
        )
    return passed("Each open task says how to tell that it is done.") if plan.tasks else None


@check()
def runs_accepted(facts: Facts) -> Finding:
    if not (runs := facts.lately):
        return unknown("No run has ended yet.", "Hand an agent some work.", _FIRST_RUN)
    refused = [each.id for each in runs if not each.is_accepted]
    summary = f"{len(runs) - len(refused)} of the last {text.count(len(runs), 'run')} accepted."
    if 1 - len(refused) / len(runs) >= ENOUGH_ACCEPTED - 1e-9:
        return passed(summary)
    return failed(
        summary, "See what they have in common.", "imp evolve --since 30d", run_evidence(facts.runs(refused))
    )


@check()
def runs_settled(facts: Facts) -> Finding | None:
    if not facts.played:
        return None
    waiting = [each.id for each in facts.played if each.is_waiting]
    cut_off = [each.id for each in facts.lately if each.outcome == "aborted" and not each.is_waiting]
    if (waiting or cut_off) and (loose := facts.runs([*waiting, *cut_off])):
        run = loose[0]
        command = f"imp {'land' if run['outcome'] == 'not_landed' else 'resume'} {run['fda_id']}"
        summary = f"{text.count(len(loose), 'run')} cut off, asking, or not landed."
        return failed(summary, "Resume, land or discard each.", command, run_evidence(loose))
    return passed("No run was left hanging.")


def gate(name: str) -> Check:
    """Having the command proves nothing until a run has seen it pass."""

    def judge(facts: Facts) -> Finding | None:
        if name not in facts.commands:
            return None
        command = "imp run quality 'Run every check'"
        if not (runs := facts.checks):
            return unknown(f"No run has ended, so none has run {name}.", "Run the checks.", command)
        if proof := next((id for id, checks in runs.items() if checks.get(name)), None):
            return Finding("pass", f"{name} passed inside a run.", evidence=run_evidence(facts.runs([proof])))
        red = [id for id, checks in runs.items() if name in checks]
        summary = (
            f"{name} has {'never passed' if red else 'not run'} in the last {text.count(len(runs), 'run')}."
        )
        return failed(summary, "Run the checks, and mend what fails.", command, run_evidence(facts.runs(red)))

    return Check(f"{name}_gate", "warn", judge)


@check()
def launch_blockers(facts: Facts) -> Finding:
    in_the_way = blockers(facts)
    for status, verdict, said in (("fail", failed, "failed"), ("unknown", unknown, "could not be checked")):
        if found := [each for each in in_the_way if each.status == status]:
            summary = f"{text.count(len(found), 'launch blocker')} {said}."
            evidence = (next(iter(each.evidence), Evidence())._replace(text=each.summary) for each in found)
            return verdict(summary, "The launch check has each one's fix.", "imp launch-check", evidence)
    return passed("The launch check has no blocker.")


@check()
def decisions_closed(facts: Facts) -> Finding:
    if not (decisions := facts.plan(DECISIONS).decisions):
        return unknown("No decision is logged.", "Interviews log them as they go.", "/grill")
    if left := [each for each in decisions if each.status == "open"]:
        return failed(
            f"{len(left)} of {text.count(len(decisions), 'decision log')} still open.",
            "Finish the interview, or close its log.",
            f"imp decision close {left[0].number} --outcome 'WHAT WAS DECIDED'",
            (Evidence(each.topic, each.file) for each in left),
        )
    return passed(f"{text.count(len(decisions), 'decision log')}, and none is open.")


@check()
def inbox_drained(facts: Facts) -> Finding:
    if not (notes := facts.plan(INBOX).inbox):
        return unknown("No note was ever taken.", "Note ideas as they come.", "imp note 'THE IDEA'")
    if left := [Evidence(note.text, INBOX, note.line) for note in notes if not note.done]:
        summary = f"{len(left)} of {text.count(len(notes), 'note')} still in the inbox."
        return failed(summary, "Make a task of each, or tick it off.", "imp tui --tab plan", left)
    return passed("Every note has been dealt with.")


def run_evidence(runs: Iterable[RunRow]) -> list[Evidence]:
    return [Evidence(f"{of_run(run)}: {run['request'].lstrip('# ')}", run=run["fda_id"]) for run in runs]
