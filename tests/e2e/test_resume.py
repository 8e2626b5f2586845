"""Resume, verdicts, questions and steering."""

import os
import shutil
import signal

import pytest

from tests.support.project import APPROVE, report, wait_for

SDLC = [
    "request",
    "setup",
    "baseline",
    "plan",
    "build",
    "test_1",
    "fix_1",
    "test_2",
    "review",
    "document",
    "test_3",
    "commit",
]


@pytest.mark.parametrize("phase", SDLC)
@pytest.mark.slow
def test_killed_at_any_phase_a_resume_ends_in_the_same_tree(box, phase):
    box.agent(
        plan="echo plan > plan.md",
        build="echo BUG > new.txt",
        fix="echo mended > new.txt",
        review=APPROVE,
        document="echo docs > docs.md",
    )
    box.id, runner = "one", box.start("run", "sdlc", "Add sub", "--fda-id", "one")
    for line in runner.stdout:
        if f"▸ {phase} " in line:
            runner.kill()
            break
    assert runner.wait() == -signal.SIGKILL
    paid = [event["name"] for event in box.events("phase_end") if event["name"] in box.calls]
    assert [(row["status"], row["outcome"]) for row in box.json("runs")] == [("fail", "aborted")]

    box.attempt("resume", "one")
    assert (box.commits, box.landed(), box.read("new.txt")) == (
        2,
        {"plan.md", "new.txt", "docs.md"},
        "mended\n",
    )
    assert all(box.calls.count(name) == 1 for name in paid) and box.git("status", "--porcelain") == ""


@pytest.mark.parametrize("step", ["read-tree -m -i", "update-ref"])
@pytest.mark.parametrize("command", ["resume", "land"])
def test_killed_between_the_writes_of_a_landing_it_lands_once(box, step, command):
    """A git that kills its caller once, after the step."""
    git = f'{shutil.which("git")} "$@"; code=$?\n'
    git += f'case "$*" in *"{step}"*) mkdir "$OUT/once" && kill -9 $PPID;; esac\nexit $code'
    box.write({"../out/bin/git": f"#!/bin/sh\n{git}\n"})
    (box.out / "bin/git").chmod(0o755)
    box.env["PATH"] = f"{box.out / 'bin'}{os.pathsep}{box.env['PATH']}"
    box.agent(build="echo new > new.txt; echo more >> b.txt")
    box.imp("run", "build_test", "Add sub", "--fda-id", "one", code=-signal.SIGKILL)
    row = box.attempt(command, "one")
    assert (box.commits, box.read("b.txt"), box.git("status", "--porcelain")) == (2, "b\nmore\n", "")
    assert row["commit_sha"] == box.git("rev-parse", "HEAD") and box.landed() == {"new.txt", "b.txt"}


def test_an_interrupted_phases_writes_are_kept_and_judged_even_after_its_workspace_was_reused(box):
    box.agent(build="echo half > half.txt; echo mine > imp/fia.config.yaml; pause")
    runner = box.start("run", "build_test", "Add sub", "--fda-id", "one")
    box.paused()
    runner.kill()
    runner.communicate()
    wait_for(lambda: box.json("gc")["workspaces"])
    box.agent(build="echo rest > rest.txt")
    box.attempt("resume", "one")
    assert box.landed() == {"half.txt", "rest.txt"} and box.refusals() == {"permissions"}


def test_a_resume_takes_in_the_users_fix_and_pays_for_nothing(box):
    box.roster(checks={"test": "test ! -e new.txt || test -e needed.txt"})
    box.commit()
    box.run("--llm", "command:mine", outcome="no_progress")
    assert "unchanged" in box.imp("resume", box.id, code=1).stderr
    box.write({"needed.txt": "x"})
    box.commit("Mine")
    box.attempt("resume", box.id)
    assert (box.calls, box.landed()) == (["build", "fix_1"], {"new.txt"})
    assert box.notes().count("--llm command:mine") == 2
    assert "accepted" in box.imp("resume", box.id, code=1).stderr


def test_where_both_changed_a_line_the_builder_redoes_its_part(box):
    box.agent(
        build="echo theirs > b.txt; user 'echo mine > b.txt; git commit -qam mine'",
        **{"continue": "echo theirs >> b.txt"},
    )
    box.run(outcome="not_landed")
    box.attempt("resume", box.id)
    assert "+theirs" in box.prompt("continue_1") and box.read("b.txt") == "mine\ntheirs\n"
    assert box.git("branch", "--list", "imp/*") == ""


def test_a_verdict_names_what_is_missing_and_is_used_once(box):
    box.agent(build="echo BUG > new.txt", **{"continue": "echo mended > new.txt"})
    box.run(workflow="plan_build_test", outcome="no_progress")
    assert "plan, build, fix_1" in box.imp("verdict", box.id, "--redo", "review", code=1).stderr
    box.imp("verdict", box.id, "--missing", "the empty state", "--redo", "plan")
    box.attempt("resume", box.id)
    assert box.calls == ["plan", "build", "fix_1", "plan", "continue_1"]
    assert "the empty state" in box.prompt("continue_1") and box.json("verdict", box.id) is None


def test_verdicts_and_resumes_are_capped(box):
    box.agent(build="echo x > new.txt; rm imp/fia.config.yaml")
    box.run(outcome="blocked_by_gate")
    for _ in range(4):
        box.imp("verdict", box.id, "--missing", "more")
    assert "limit" in box.imp("verdict", box.id, "--missing", "more", code=1).stderr
    for _ in range(8):
        box.attempt("resume", box.id, "--retry-unchanged", outcome="blocked_by_gate")
    assert "limit" in box.imp("resume", box.id, "--retry-unchanged", code=1).stderr


def test_a_resume_gives_a_rejected_reviews_findings_to_the_builder(box):
    box.agent(build="echo new > new.txt", review=report(approved=False, blocking=["say hello"]))
    box.run(workflow="sdlc", outcome="verification_failed")
    box.agent(revise="echo hello > new.txt", review=APPROVE)
    box.imp("verdict", box.id, "--redo", "revise_1")
    box.attempt("resume", box.id)
    assert "say hello" in box.prompt("revise_2") and box.calls[4:] == ["revise_2", "review_2", "document"]


def test_a_blocked_agents_question_is_shown_and_its_answer_goes_on(box):
    asks = report(status="blocked", summary="Commas or tabs?")
    box.agent(build=f'echo half > half.txt; if [ "$TRY" = 1 ]; then {asks}\nfi')
    assert box.run(outcome="blocked")["outcome_reason"] == "Commas or tabs?"
    assert "--answer" in box.imp("resume", box.id, code=1).stderr
    box.attempt("resume", box.id, "--answer", "Tabs, please")
    assert "Commas or tabs?\nAnswer: Tabs, please" in box.prompt("build", 2) and box.landed() == {"half.txt"}


def test_steering_reaches_the_next_prompt_and_a_live_run_is_not_resumed(box):
    box.agent(plan="pause", build="echo new > new.txt")
    runner = box.start("run", "plan_build_test", "Add sub", "--fda-id", "one")
    box.paused()
    box.imp("steer", "one", "Use tabs")
    assert "still running" in box.imp("resume", "one", code=1).stderr
    box.go()
    assert "Use tabs" in runner.communicate()[0]
    assert "Use tabs" in box.prompt("build") and "Use tabs" not in box.prompt("plan")
    box.imp("steer", "one", "Too late", code=1)


@pytest.mark.parametrize("during", ["build", "test", "review"])
def test_nothing_lands_before_the_builder_has_read_a_steer(box, during):
    waits = 'touch "$OUT/paused"; until [ -e "$OUT/go" ]; do sleep 0.05; done'
    follows = 'if grep -q "Use tabs" "$PROMPT"; then echo tabs > new.txt; fi'
    scenes = {"build": f"echo new > new.txt; {follows}", "test": "true", "review": APPROVE}
    scenes[during] = (
        f"[ ! -e new.txt ] || {{ {waits}; }}; {scenes[during]}"
        if during == "test"
        else f"pause; {scenes[during].strip()}"
    )
    box.roster(checks={"test": scenes.pop("test")})
    box.commit().agent(**scenes, steer=follows)
    workflow = ["sdlc", "--skip", "plan", "--skip", "document"] if during == "review" else ["build_test"]
    runner = box.start("run", workflow[0], "Add it", *workflow[1:], "--fda-id", "one")
    box.paused()
    box.imp("steer", "one", "Use tabs")
    box.go()
    assert "The builder has read: Use tabs" in runner.communicate()[0]
    assert box.git("show", "HEAD:new.txt") == "tabs" and (during == "build" or "steer_1" in box.calls)


def test_work_that_waits_is_not_landed_over_a_steer(box):
    box.agent(build="echo new > new.txt", steer="echo tabs > new.txt")
    box.run("--no-land", outcome="not_landed")
    box.imp("steer", box.id, "Use tabs")
    refused = box.imp("land", box.id, code=1)
    assert "your last steer" in refused.stdout + refused.stderr
    box.attempt("resume", box.id, outcome="not_landed")
    box.imp("land", box.id)
    assert box.git("show", "HEAD:new.txt") == "tabs"
