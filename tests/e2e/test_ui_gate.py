from runtime.base.assets import ASSETS
from tests.support.project import APPROVE, put, report

REFUSE = report(approved=False, blocking=["alert() in App.tsx"])
BUILD = "echo 'alert(1)' > App.tsx; echo x > App.test.tsx; echo server > new.txt"


def test_violations_get_a_repair_which_is_verified_and_tested_and_paid_for_once(box):
    box.write({"ai-docs/ui/patterns.md": "OUR RULE\n"})
    box.commit().agent(
        build=BUILD + "; echo BENT > ai-docs/ui/patterns.md",
        ui_check=REFUSE,
        fix_ui="echo toast > App.tsx; echo BUG > new.txt",
        ui_verify=APPROVE,
        fix="echo ok > new.txt",
        review=f"if [ -e more ]; then {APPROVE}\nelse {REFUSE}\nfi",
        revise="touch more",
    )
    box.run("--skip", "plan,document", workflow="sdlc")
    assert " ".join(box.calls) == "build ui_check fix_ui_1 fix_1 ui_verify review revise_1 review_2"
    audit, again = box.prompt("ui_check"), box.prompt("ui_verify")
    assert "OUR RULE" in audit and "+alert(1)" in audit
    assert not [word for word in ("BENT", "App.test", "+server") if word in audit]
    assert "# Fields with a meaning" in audit and "<mark>" in audit and "## Date picker" not in audit
    assert "alert() in App.tsx" in again and "OUR RULE" not in again


def test_violations_that_survive_end_the_run_and_a_resume_repairs_again(box):
    box.roster(checks=box.checks, stop={"attempt_cap": 1})
    box.agent(build=BUILD, ui_check=REFUSE, fix_ui="echo 1 >> App.tsx", ui_verify_2=APPROVE, ui_verify=REFUSE)
    assert "alert()" in box.run(outcome="blocked_by_gate")["outcome_reason"] and box.commits == 1
    box.attempt("resume", box.id, "--retry-unchanged")
    assert box.calls[4:] == ["fix_ui_2", "ui_verify_2"]


def test_it_stands_down_for_another_surface_and_says_if_nobody_can_audit(box):
    box.agent(build='echo "$FIA_FDA_RUN" > App.tsx')
    box.run(request="Add it\nSurface: api, build")
    box.roster(["builder"], checks=box.checks)
    assert "no UI audit was made of App.tsx" in box.run(request="Add it\nSurface: api, UI")["outcome_reason"]
    assert box.calls == ["build", "build"]


def test_a_component_needs_its_row_and_its_card_and_is_then_audited_against_its_contract(box):
    registry, page = "ai-docs/components/registry.md", "app/ui-components/page.tsx"
    names = (registry, page, "components/ui/button.tsx")  # without Field's file, which is an older fault
    files = {name: (ASSETS / "starter" / name).read_text() for name in names}
    row = (
        "| Date picker | forms | custom | `components/ui/dates.tsx` | — | — | installed | default | A day |\n"
    )
    box.write(files)
    box.commit().agent(
        build="echo dates > components/ui/dates.tsx",
        fix_ui_2=f"echo '<DatePicker />' >> {page}",
        fix_ui=put({registry: files[registry].replace("| Field ", f"{row}| Field ")}),
        ui_check=APPROVE,
    )
    box.run()
    assert box.calls == ["build", "fix_ui_1", "fix_ui_2", "ui_check"]
    assert "dates.tsx lies among the shared" in box.prompt("fix_ui_1") and "Field" not in box.prompt(
        "fix_ui_1"
    )
    assert f"Date picker has no card in {page}" in box.prompt("fix_ui_2")
    assert "## Date picker" in box.prompt("ui_check")


def test_a_kit_without_its_page_is_refused_even_with_no_reviewer(box):
    files = ("ai-docs/components/registry.md", "components/ui/button.tsx", "components/ui/field.tsx")
    kit = {name: (ASSETS / "starter" / name).read_text().replace("Page:", "No") for name in files}
    box.roster(["builder"], checks=box.checks, stop={"attempt_cap": 1})
    box.agent(build=put(kit), fix_ui="echo more >> b.txt")
    ended = box.run(request="Build the kit\nKind: kit", outcome="blocked_by_gate")
    assert "the kit has no page of components" in ended["outcome_reason"]
