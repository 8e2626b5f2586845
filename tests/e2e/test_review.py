"""The reviewer gets the facts, and only a clear approval counts."""

import json
import shlex

from tests.support.project import APPROVE, put, report

BLOCKER = {"severity": "blocker", "file": "new.txt", "line": 1, "problem": "It repeats b.txt"}
REFUSE = report(approved=False, findings=[BLOCKER])
PLAN = 'NOTES=$(ls -d imp/data/sessions/*/context_handoff); echo "Step one: the file" > $NOTES/plan.md\n'
PLAN += 'report "{\\"status\\": \\"success\\", \\"artifacts\\": [\\"$NOTES/plan.md\\"]}"'


def test_the_reviewer_gets_the_plan_the_results_and_the_source_first(box):
    box.roster(checks={**box.checks, "lint": "true"})
    locks = "seq 100000 118000 | tee a-lock.json > b.lock"
    box.commit().agent(
        plan=PLAN, build=f"{locks}\n{put({'z/source.py': 'def wanted(): ...'})}", review=APPROVE
    )
    box.run(workflow="sdlc")
    prompt = box.prompt("review")
    assert "Step one: the file" in prompt and "lint: `true` passes" in prompt and "3 files changed" in prompt
    assert prompt.index("+def wanted") < prompt.index("+100000") and len(prompt) < 20_000


def test_the_reviewer_is_told_that_the_tests_were_skipped(box):
    box.agent(build="echo BUG > new.txt", review=APPROVE)
    box.run("--skip", "test", workflow="sdlc")
    assert "test: NOT RUN: the user skipped it" in box.prompt("review")


def test_the_reviewer_reads_an_answer_that_comes_without_an_edit(box):
    scenes = {"review_2": APPROVE, "review": REFUSE, "revise": report(summary="b.txt holds another text")}
    box.agent(build="echo new > new.txt", **scenes)
    box.run(workflow="sdlc")
    assert "new.txt:1: It repeats b.txt" in box.prompt("revise_1")
    assert "b.txt holds another text" in box.prompt("review_2") and "It repeats" in box.prompt("review_2")


def test_a_reviewer_that_is_not_convinced_ends_the_run(box):
    box.agent(build="echo new > new.txt", review=REFUSE, revise=report(summary="It is fine"))
    assert "It repeats b.txt" in box.run(workflow="sdlc", outcome="verification_failed")["outcome_reason"]
    assert box.calls == ["plan", "build", "review", "revise_1", "review_2"]


def test_a_quoted_approval_is_never_one(box):
    refusal, approval = (json.dumps({"status": "success", "approved": each}) for each in (False, True))
    both = shlex.quote(f"{refusal}\nOnce that is mended I would answer:\n```json\n{approval}\n```")
    box.agent(build="echo new > new.txt", review=f"report {both}")
    box.run(workflow="sdlc", outcome="failed")
    assert "give one verdict" in box.prompt("review", 2) and box.commits == 1
