"""`imp goal PRD`, and a milestone's second opinion."""

import os
import pty
import subprocess

import pytest

from tests.support import tasks
from tests.support.project import IMP, report, wait_for
from tests.support.tasks import by_task, landed_tasks, statuses

pytestmark = pytest.mark.slow

PLAN = tasks.write({1: {}})


@pytest.fixture
def prd(box):
    box.write({"PRD.md": "# Tally\n\nAdd up expenses.\n"})
    box.roster(["planner", "builder"], checks=box.checks)
    box.agent(map=PLAN, build=by_task())
    return box.commit()


def test_a_slip_is_never_a_prompt_and_the_plan_waits_until_it_is_approved(prd):
    for slip in ["PDR.md"], ["PRD"], ["status"], ["my prd.md"], ["PRD.md --yes"], [""], ["PRD.md", "--yse"]:
        assert prd.imp("goal", *slip, code=None).returncode
    assert "no workflow `sdcl`" in prd.imp("goal", "PRD.md", "--workflow", "sdcl", code=2).stderr
    prd.imp("goal", "PRD.md", "--status", code=2)
    assert not prd.calls

    done = prd.imp("goal", "PRD.md", "--workflow", "build_test", code=1)
    assert "test -e t1.txt" in done.stdout and "imp goal --yes" in done.stderr and statuses(prd) == {}
    waiting = prd.json("goal", "PRD.md", "--workflow", "build_test", code=1)
    assert not waiting["ok"] and waiting["plan"]["waiting_branch"] and waiting == prd.json("goal", "--status")
    assert prd.json("goal", "--yes", "--jobs", "1")["ok"] and landed_tasks(prd) == [1]
    assert "No task was left to build" in prd.imp("goal", "PRD.md").stdout and prd.calls == ["map", "build"]


def test_killed_while_it_plans_it_goes_on_in_the_background(prd):
    prd.agent(map=f'[ "$TRY" = 1 ] && {{ {PLAN}; pause; }}', build=by_task())
    runner = prd.start("goal", "add up expenses", "--light")
    prd.paused()
    assert "at work on that already" in prd.imp("goal", "add up expenses", code=1).stderr
    runner.kill()
    runner.communicate()
    assert prd.json("goal", "add up expenses", "--yes", "--detach")["goal"] == "planning"
    wait_for(lambda: (found := prd.json("goal", "--status"))["ok"] and not found["running"])
    assert landed_tasks(prd) == [1] and [each["fda_name"] for each in prd.json("runs")].count("fda_map") == 1


def test_a_terminal_is_asked(prd):
    ours, theirs = pty.openpty()
    argv = [IMP, "goal", "PRD.md", "--workflow", "build_test"]
    with subprocess.Popen(
        argv, cwd=prd.root, env=prd.env, stdin=theirs, stdout=theirs, stderr=theirs
    ) as runner:
        os.close(theirs)
        seen = b""
        while b"Approve this plan, and build it?" not in seen:
            seen += os.read(ours, 4096)
        assert prd.calls == ["map"]
        os.write(ours, b"y\n")
        while b"1 done" not in seen:
            seen += os.read(ours, 4096)
    os.close(ours)
    assert runner.returncode == 0 and landed_tasks(prd) == [1]


def test_an_unsure_validator_hands_over_to_another_model_and_two_unsure_ones_to_the_user(box):
    other = {"command": ["env", "MODEL=other", *box.script["command"]]}
    box.roster({"builder": {}, "validator": {}, "scout": other}, checks=box.checks)
    box.write(tasks.files({1: {"milestone": "M1"}}) | tasks.milestones("M1"))
    unsure = report(passed=True, sure=False, summary="No printer to try")
    failing = report(passed=False, failures=[{"what": "It crashes", "proof": "test -e t2.txt"}])
    box.commit().agent(
        build=by_task(),
        validate=unsure,
        second_opinion=f'echo "$MODEL" >> "$OUT/models"\nif [ ! -e t2.txt ]; then {failing}\n'
        f'elif grep -q "It prints" "$PROMPT"; then {report(passed=True)}\nelse {unsure}\nfi',
    )
    found = box.json("goal", code=1)
    (held,) = found["blocked"]
    assert landed_tasks(box) == [1, 2] and "No printer to try" in box.prompt("second_opinion")
    assert "could not tell whether M1" in held["reason"] and "done" not in box.read("ai-docs/milestones.md")
    box.attempt("reply", held["runs"][-1], "It prints")
    assert "Status: done" in box.read("ai-docs/milestones.md")
    assert (box.out / "models").read_text().split() == ["other"] * 3
