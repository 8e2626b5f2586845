import pytest

from tests.runtime.workflows.qa import shop
from tests.runtime.workflows.qa.shop import ADDS, FITS, FOLDER, TOO_WIDE, author
from tests.support import tasks
from tests.support.project import APPROVE, put, report
from tests.support.real_engines import loopback_only
from tests.support.tasks import by_task, landed_tasks
from tests.support.tools import need

REFUSE = report(approved=False, blocking=["The button hides the price, and shows hush_hush_42"])
CLOSERS = ("builder", "reviewer", "validator", "documenter")


def set_up(box, css=FITS, agents=("builder", "reviewer"), video="off", status="done", real=False):
    for program in ("node", "chromium", "playwright") if real else ("node",):
        need(program)
    box.roster(list(agents), checks=box.checks, qa={"video": video}, stop={"attempt_cap": 1})
    box.write({**tasks.milestones("M1"), **tasks.files({1: {"milestone": "M1", "status": status}})})
    box.write({"index.html": shop.PAGE, "shop.css": css, **({} if real else shop.STAND_IN)})
    box.env |= {} if real else {"IMP_BROWSER": "true"}
    box.commit().agent(author=author(), audit=APPROVE)


def qa(box, *args, scope="M1", outcome="goal_met"):
    return box.run(*args, workflow="qa", request=scope, outcome=outcome)["outcome_reason"]


@pytest.mark.slow
def test_chromium_catches_a_layout_fault_and_passes_once_it_is_mended(box):
    need("ffmpeg")
    set_up(box, TOO_WIDE, video="retain-on-failure", real=True)
    before = box.everything()
    with loopback_only():
        reason = qa(box, outcome="verification_failed")
        assert "608px of content in a window of 360px, because of div#shelf.wide" in reason
        assert box.everything() == before and box.calls == ["author"]
        kept = f"imp/data/sessions/{box.id}/qa"
        red = box.read(f"{kept}/report.md")
        assert f"{kept}/report.md" in reason and "- Status: failed" in red
        assert "| cart.qa.mjs › adds to the cart | **failed** | passed | passed |" in red
        videos = sorted((box.root / kept).glob("*.webm"))
        assert [video.name for video in videos] == [
            "01-360px-the-page.webm",
            "04-360px-adds-to-the-cart.webm",
        ]
        assert videos[0].read_bytes().startswith(b"\x1a\x45\xdf\xa3") and f"{kept}/{videos[0].name}" in red
        assert (box.root / kept / "01-360px-the-page.png").read_bytes().startswith(b"\x89PNG")

        box.write({"shop.css": FITS})
        box.roster(checks=box.checks, qa={"video": "off"})
        box.commit().agent(
            audit='file=$(grep -o "imp/[^`]*360px[^`]*png" "$PROMPT" | head -1); test -s $file &&' + APPROVE
        )
        reason = box.attempt("resume", box.id)["outcome_reason"]
    green = f"ai-docs/qa/M1-{box.id}.md"
    assert reason == f"Browser QA of M1 passed: 6 passed. The report is {green}."
    assert box.calls == ["author", "audit_1"] and box.landed() == {*shop.suite(), green}
    assert "- Status: passed" in box.read(green) and not list((box.root / kept).glob("*.webm"))


@pytest.mark.confined
def test_chromium_runs_in_each_sandbox(box):
    set_up(box, real=True)
    with loopback_only():
        assert "6 passed" in qa(box)


def test_qa_has_the_design_systems_references_and_signs_in_as_a_test_user(box):
    set_up(box)
    users = "| Role | Email | Password |\n|---|---|---|\n| admin | a@example.com | `TEST_USER_PASSWORD` |\n"
    cli, signs_in = "node_modules/@playwright/test/cli.js", "if (!process.env.TEST_USER_PASSWORD) throw 1;"
    box.write({"ai-docs/test-credentials.md": users, cli: signs_in + shop.STAND_IN[cli]})
    box.write({".env": "TEST_USER_PASSWORD=hush_hush_42\n"})
    qa(box.commit())
    written, audited = box.prompt("author"), box.prompt("audit_1")
    assert "a@example.com" in written and "hush_hush_42" not in written + audited
    for words in ("<mark>", "# Fields with a meaning", "## Date picker"):
        assert words in written and words in audited


def test_what_cannot_be_tested_is_refused_before_any_agent(box):
    set_up(box)
    assert "The plan has M1, task 01" in box.imp("run", "qa", "M2", code=2).stderr
    assert "cannot be skipped" in qa(box, "--skip", "e2e", outcome="failed")
    box.env["IMP_BROWSER"] = "no-such-browser"
    assert "IMP_BROWSER names no program" in qa(box, outcome="failed")
    box.write({".gitignore": "e2e/\n"})
    assert "git ignores" in qa(box, outcome="failed") and box.calls == []


def test_the_builder_may_change_neither_the_product_nor_the_verdict_of_its_checks(box):
    box.checks = {"test": "true", "typecheck": "! grep -rq untyped ai-docs"}
    set_up(box, TOO_WIDE)
    steps = [put({"shop.css": FITS}), ":", author(ADDS + "// untyped"), author()]
    box.agent(
        author="case $TRY in\n" + "".join(f"{n}) {step};;\n" for n, step in enumerate(steps, 1)) + "esac"
    )
    assert "Horizontal overflow" in qa(box, outcome="verification_failed")
    said = ("You may not change shop.css", "has no test file", "break the project's typecheck")
    assert all(words in box.prompt("author", number) for number, words in enumerate(said, 2))


def test_tests_that_are_wrong_go_back_and_the_reviewer_sees_what_became_of_them(box):
    set_up(box)
    folder = "ai-docs/qa/.browser/e2e/task-01"
    scenes = {"mend_1": author("WRONG", folder), "mend_2": author(ADDS, folder)}
    box.agent(author=author("BROKEN", folder), audit=APPROVE, **scenes)
    qa(box, scope="1")
    assert "SyntaxError" in box.prompt("mend_1") and "no such button" in box.prompt("mend_2")
    assert "\n-WRONG" in box.prompt("audit_1") and "Part 1" in box.prompt("audit_1")
    qa(box, "--skip", "author", "--skip", "audit", "--in-place", scope=tasks.path(1))
    assert len(box.calls) == 4 and "It was skipped" in box.read(f"ai-docs/qa/task-01-{box.id}.md")


def test_a_refused_audit_lands_nothing_and_a_verdict_has_the_tests_extended(box):
    set_up(box)
    box.write({".env": "API_TOKEN=hush_hush_42\n"})
    box.agent(author=author(), audit_1=REFUSE, audit=APPROVE, **{"continue": author(ADDS + "// more")})
    assert "hides the price" in qa(box, outcome="verification_failed") and box.commits == 2
    red = box.read(f"imp/data/sessions/{box.id}/qa/report.md")
    assert "Blocking: The button hides the price" in red and "hush" not in red
    box.imp("verdict", box.id, "--missing", "Test the price")
    box.attempt("resume", box.id)
    assert box.calls == ["author", "audit_1", "continue_1", "audit_2"]
    assert "Test the price" in box.prompt("continue_1") and "// more" in box.read(f"{FOLDER}/cart.qa.mjs")


def goal(box, code=0, **scenes):
    first = put({"shop.css": TOO_WIDE, "t1.txt": ""})
    usual = {
        "author": author(),
        "audit": APPROVE,
        "validate": report(passed=True),
        "build": by_task(t1=first),
    }
    box.agent(ui_check=APPROVE, **{**usual, **scenes})
    found = box.json("goal", "--workflow", "build_test", code=code)
    assert box.git("status", "--porcelain") == "" and box.json("status")["problems"] == []
    return found


def calls(box):
    return [name for name in box.calls if not name.startswith("ui_check")]


def is_done(box):
    return "Status: done" in box.read("ai-docs/milestones.md")


def test_a_goal_repairs_what_qa_finds_and_proves_the_repair_in_the_browser(box):
    set_up(box, agents=CLOSERS, status="pending")
    idle = 'cp ai-docs/milestones.md "$OUT"; ' + author(ADDS + "// altered")
    goal(box, build=by_task(idle, t1=put({"shop.css": TOO_WIDE, "t1.txt": ""})), fix=put({"shop.css": FITS}))
    assert calls(box) == ["build", "validate", "author", "build", "fix_1", "audit_1", "document"]
    assert "Horizontal overflow" in box.prompt("build.t2") and "Horizontal overflow" in box.prompt("fix_1")
    assert "\n+// altered" in box.prompt("audit_1")
    assert "Status: pending" in (box.out / "milestones.md").read_text() and is_done(box)
    assert landed_tasks(box) == [1, 2] and len(list(box.root.glob("ai-docs/qa/M1-*.md"))) == 2


def test_qa_rounds_are_bounded_and_the_next_goal_takes_the_milestone_up_again(box):
    set_up(box, status="pending")
    build = by_task(t1="echo >> shop.css; touch t1.txt")
    found = goal(box, code=1, build=build, audit=REFUSE, proof_review=APPROVE)
    assert [item["key"] for item in found["failed"]] == ["04", "M1"] and not is_done(box)
    assert box.calls.count("audit_1") == 3 and box.calls.count("author") == 1
    box.write(
        {
            path.relative_to(box.root): path.read_text().replace("pending", "done")
            for path in box.root.glob("ai-docs/todos/**/*.md")
        }
    )
    box.commit()
    assert [item["key"] for item in goal(box)["done"]] == ["M1"] and is_done(box)


def test_a_milestone_whose_qa_gave_no_verdict_does_not_stay_done(box):
    set_up(box, agents=CLOSERS, status="pending")
    found = goal(box, code=1, author=author() + report(status="fail", summary="The app does not start"))
    assert "The app does not start" in found["failed"][0]["reason"] and not is_done(box)
    assert "document" not in box.calls and not (box.root / FOLDER).exists()


@pytest.mark.parametrize("changed", ["shop.css", "b.txt"])
def test_a_goal_says_where_qa_was_due_and_could_not_run(box, changed):
    set_up(box, agents=CLOSERS, status="pending")
    box.env["IMP_BROWSER"] = "no-such-browser"
    found = goal(box, build=f"echo >> {changed}; touch t1.txt")
    assert ("no browser QA: IMP_BROWSER" in found["done"][1]["title"]) == (changed == "shop.css")
    assert calls(box) == ["build", "validate", "document"] and is_done(box)


def test_a_task_that_the_user_adds_meanwhile_is_not_taken_for_a_repair(box):
    set_up(box, agents=("builder", "validator"), status="pending")
    box.write({"../out/task": tasks.text(7)})
    adds = f"user 'cp \"$OUT/task\" {tasks.path(7)}'" + report(passed=True)
    box.agent(build=by_task(), validate=adds)
    assert [item["key"] for item in box.json("goal", "--limit", "1")["done"]] == ["01", "M1"]
