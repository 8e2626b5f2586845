"""Each workflow through the real command."""

import pytest

from tests.support.project import APPROVE, put, report, wait_for


def states(box):
    return [(phase["name"], phase["state"]) for phase in box.json("phases", box.id)]


def test_a_red_test_is_repaired_and_one_commit_lands(calc, stack):
    wrong = {**stack.honest(), stack.code: stack.base + stack.sub.replace("a - b", "b - a")}
    calc.agent(build=put(wrong) + report(commit_message="Add sub\n\nFor refunds."), fix=put(stack.honest()))
    row = calc.run()

    assert (calc.commits, row["commit_sha"]) == (2, calc.git("rev-parse", "HEAD"))
    assert calc.landed() == {stack.code, stack.tests}
    assert calc.git("log", "-1", "--format=%an%n%B").startswith("Tester\nAdd sub\n\nFor refunds.")
    assert calc.git("status", "--porcelain") == ""
    assert states(calc)[3:] == [
        *[("build", "success"), ("test_1", "fail"), ("fix_1", "success"), ("test_2", "success")],
        ("commit", "success"),
    ]
    assert "test_sub" in calc.prompt("fix_1")
    assert "a - b" in calc.imp("diff", calc.id[:5]).stdout
    assert [file["path"] for file in calc.json("diff", calc.id, "--phase", "fix_1")["files"]] == [stack.code]


def test_sdlc_plans_builds_reviews_and_documents_in_one_commit(box):
    box.agent(
        plan='echo steps > "imp/data/sessions/$FIA_FDA_RUN/context_handoff/plan.md"'
        + report(summary="THE PLAN"),
        build='cat imp/data/sessions/*/context_handoff/plan.md > new.txt; echo "$FIA_AGENT" >> new.txt',
        review=APPROVE,
        document="echo docs > README.md" + report(document_path="README.md"),
    )
    row = box.run(workflow="sdlc")

    assert (row["fda_name"], box.calls) == ("fda_sdlc", ["plan", "build", "review", "document"])
    assert "THE PLAN" in box.prompt("build") and "+builder" in box.prompt("review")
    assert (box.commits, box.landed(), box.read("new.txt")) == (
        2,
        {"new.txt", "README.md"},
        "steps\nbuilder\n",
    )


def test_a_rejected_review_goes_back_to_the_builder(box):
    refuse = report(approved=False, blocking=["say hello"])
    box.agent(
        build="echo new > new.txt",
        review=f"if grep -q hello new.txt; then {APPROVE}\nelse {refuse}\nfi",
        revise="echo hello >> new.txt",
    )
    box.run(workflow="sdlc")
    assert box.calls == ["plan", "build", "review", "revise_1", "review_2", "document"]
    assert "say hello" in box.prompt("revise_1") and ("review", "fail") in states(box)


@pytest.mark.parametrize("verdict", [{"approved": False}, {}, {"approved": True, "status": "fail"}])
def test_only_an_explicit_approval_lands(box, verdict):
    box.agent(build="echo new > new.txt", review=report(**verdict))
    box.run(workflow="sdlc", outcome="verification_failed")
    assert box.commits == 1 and "document" not in box.calls


def test_documents_that_break_the_suite_do_not_land(box):
    box.agent(build="echo new > new.txt", review=APPROVE, document="echo BUG > docs.txt")
    box.run(workflow="sdlc", outcome="no_progress")
    assert box.commits == 1


@pytest.mark.parametrize(
    ("workflow", "phase"),
    [("build", "build"), ("plan", "plan"), ("document", "document"), ("prompt", "prompt")],
)
def test_an_untested_workflow_lands_and_says_that_it_is_untested(box, workflow, phase):
    box.agent(**{phase: "echo text > new.md"})
    row = box.run(workflow=workflow)
    assert box.landed() == {"new.md"} and "runs no tests" in row["outcome_reason"]


@pytest.mark.parametrize("workflow", ["build", "plan", "document", "build_test", "plan_build_test"])
def test_a_run_that_changed_nothing_is_not_done(box, workflow):
    box.agent()
    box.run(workflow=workflow, outcome="blocked_by_gate")
    assert box.commits == 1


def test_the_scout_answers_and_changes_nothing(box):
    findings = [{"file": "a.txt", "note": "right here"}]
    box.agent(scout='[ "$TRY" = 1 ] && echo x > b.txt' + report(summary="It is in a.", findings=findings))
    before = box.everything()
    shown = box.imp("run", "scout", "Where is it?").stdout
    assert "It is in a." in shown and "a.txt: right here" in shown
    assert box.everything() == before


def test_prompt_takes_any_agent_and_one_without_changes_commits_nothing(box):
    box.agent(prompt='echo "$FIA_AGENT" > "$OUT/who"')
    assert box.run("--agent", "reviewer", workflow="prompt")["commit_sha"] is None
    assert (box.out / "who").read_text() == "reviewer\n"


def test_quality_runs_every_check_and_needs_no_engine(box):
    missing = {"builder": {"command": ["no-such-agent"]}}
    box.roster(missing, checks={"lint": "echo style; exit 3", "test": True, "build": "touch built"})
    row = box.attempt("run", "quality", outcome="verification_failed")
    assert "lint" in row["outcome_reason"] and len(box.events("tool_call")) == 4  # lint twice
    box.roster(missing, checks={"lint": True})
    box.attempt("run", "quality")
    assert not (box.root / "built").exists()


def test_the_repair_loop_ends_at_its_cap_or_when_it_stalls(box):
    box.agent(build="echo BUG > new.txt", fix="echo BUG >> new.txt")
    box.run(outcome="attempt_cap")
    assert box.calls == ["build", "fix_1", "fix_2", "fix_3"]
    box.agent(build="echo BUG > new.txt")
    box.run(outcome="no_progress")
    assert box.calls[4:] == ["build", "fix_1"] and box.git("status", "--porcelain") == ""


def test_a_bad_report_is_asked_for_again_twice(box):
    box.agent(build='echo new > new.txt; [ "$TRY" = 3 ] || report "All done!"')
    box.run()
    assert "no JSON object" in box.prompt("build", 2) and "Add sub" in box.prompt("build", 2)
    box.agent(build='echo newer > new.txt; report "Which format do you want?"')
    row = box.run(outcome="failed")
    assert len(box.calls) == 6 and "Which format do you want?" in row["outcome_reason"]


def test_the_task_and_the_report_format_survive_any_template(box):
    box.write({"s.md": "SYSTEM {{context_handoff_dir}}", "u.md": "Nothing useful."})
    box.roster({"builder": {"prompt_engineering": {"system": "s.md", "user": "u.md"}}}, checks=box.checks)
    box.run(request="Keep {{previous_envelope}} and $(touch pwned) as text")
    prompt = box.prompt("build")
    assert "SYSTEM /" in prompt and "Keep {{previous_envelope}} and $(touch pwned)" in prompt
    assert '"changed_files"' in prompt and box.landed() == {"new.txt"}


def test_a_200_kb_brief_and_a_huge_test_log_reach_the_agent(box):
    box.write({"brief.md": "# Big\n\n" + "word " * 41_000 + "THE END"})
    box.roster(checks={"test": "! grep BUG *.txt || { yes filler | head -c 1500000; echo LAST; exit 1; }"})
    box.agent(build="echo BUG > new.txt", fix="echo ok > new.txt")
    box.run(request="brief.md")
    prompt = box.prompt("fix_1")
    assert "THE END" in prompt and "LAST" in prompt and "characters cut" in prompt and len(prompt) < 300_000


def test_a_50_mb_line_from_an_engine_is_read(box):
    box.agent(build="echo new > new.txt; exec 1>&3; head -c 50000000 /dev/zero | tr '\\0' x")
    script = box.out / "agent.sh"
    script.write_text("exec 3>&1\n" + script.read_text())
    box.run()
    assert (box.root / "imp/data/sessions" / box.id / "builder/raw_output.jsonl").stat().st_size > 50_000_000


def test_detach_returns_the_id_of_a_live_run(box):
    box.agent(build="pause; echo new > new.txt")
    box.id = box.imp("run", "build_test", "Add sub", "--detach").stdout.strip()
    assert [(row["fda_id"], row["status"]) for row in box.json("runs")] == [(box.id, "running")]
    following = box.start("tail", box.id, "-f")
    box.go()
    assert "✓ done" in following.communicate()[0]
    assert wait_for(lambda: box.commits == 2)


def test_commands_work_from_a_subfolder(box):
    box.write({"docs/brief.md": "\ufeff# From a brief\r\n\r\nMore.\r\n"})
    box.imp("run", "build_test", "brief.md", cwd=box.root / "docs")
    assert box.git("log", "-1", "--format=%s") == "From a brief"
    assert "From a brief" in box.imp("runs", cwd=box.root / "docs").stdout


def test_outside_text_cannot_steer_the_terminal(box):
    box.agent(build="echo new > new.txt" + report(summary="\x1b]0;title\x07\x1b[2J[bold]hi"))
    shown = box.imp("run", "build_test", "clear \x1b[2J it", "--fda-id", "one").stdout
    shown += "".join(box.imp(*args).stdout for args in (["runs"], ["tail", "one"], ["phases", "one"]))
    assert "\x1b" not in shown and "[bold]hi" in shown
